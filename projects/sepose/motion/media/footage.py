"""What every kind of source is read as."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

SLACK = 1e-6  # seconds, for rounding


class Frame(NamedTuple):
    number: int  # from 0, in the whole source
    time: float  # seconds from the source's first frame
    image: np.ndarray  # upright BGR, in square pixels, and of the first frame's size


@dataclass(frozen=True)
class Footage:
    """Frames that can be read once. `count` is a header's claim, fit only for a progress bar."""

    frames: Iterator[Frame]
    fps: float
    count: int | None
    still: bool = False
