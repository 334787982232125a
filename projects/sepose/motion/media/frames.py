"""What every kind of source is read as: frames of one size, within a limit."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from sepose.errors import InputError

SLACK = 1e-6  # seconds, for rounding
MAX_PIXELS = 120_000_000
MAX_SIDE = 30_000
LIMIT = f"the limit is {MAX_PIXELS // 10**6} megapixels and {MAX_SIDE} pixels a side"
_SAME_SHAPE = 0.02  # encoders round each side, so a smaller copy's shape is a little off


class Frame(NamedTuple):
    number: int  # from 0, in the whole source
    time: float  # seconds from the source's first frame
    image: np.ndarray  # upright BGR, in square pixels, and of the first frame's size


class Glimpse(NamedTuple):
    """A frame that was skipped to, so that its number is not known."""

    time: float
    image: np.ndarray


@dataclass(frozen=True)
class Footage:
    """Frames that can be read once. `count` is a header's claim, fit only for a progress bar."""

    frames: Iterator[Frame]
    fps: float
    count: int | None
    still: bool = False


def require_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise InputError(f"{path}: it is {width}×{height}, and {LIMIT}")


class OneSize:
    """Scales each frame of a clip to its first one's size. Another shape gets black bars."""

    def __init__(self, path: Path) -> None:
        self._path, self._warned = path, False
        self._size: tuple[int, ...] = ()

    def __call__(self, image: np.ndarray) -> np.ndarray:
        size = image.shape[1::-1]
        self._size = self._size or size
        if size == self._size:
            return image
        if not self._warned:
            self._warned = True
            warnings.warn(
                f"{self._path}: its frames change from {self._size[0]}×{self._size[1]} to "
                f"{size[0]}×{size[1]}. All are scaled to fit the first",
                stacklevel=1,
            )
        scales = np.divide(self._size, size)
        if scales.max() > scales.min() * (1 + _SAME_SHAPE):
            scales[:] = scales.min()
        fitted = np.maximum(1, np.round(scales * size)).astype(int)
        kernel = cv2.INTER_AREA if scales.min() < 1 else cv2.INTER_CUBIC
        image = cv2.resize(image, fitted.tolist(), interpolation=kernel)
        bars = [(gap // 2, gap - gap // 2) for gap in (self._size - fitted)[::-1]]
        return np.pad(image, (*bars, (0, 0)))
