"""What a user knows of a clip, as they would type it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sepose.errors import InputError, blaming, require_choice

ACTIVITIES = ("walk", "run", "jump", "repetitions")
HEIGHTS = (0.4, 2.8)  # metres
_NUMBER = r"(\d+(?:\.\d*)?|\.\d+)"
_FEET = r"(?:ft\.?|foot|feet|['\u2019\u2032])"
_INCHES = r"""(?:in\.?|inch(?:es)?|["\u201d\u2033]|['\u2019]{2})"""
_UNITS = {"m|met(?:er|re)s?|": 1, "cm": 0.01, "mm": 0.001, _FEET: 0.3048, _INCHES: 0.0254}


def metres(length: str | float, flag: str) -> float:
    """From 1.75, '1,75', '175 cm', '1m75' or 5'9". A bare number is in metres."""
    if not isinstance(length, str):
        return float(length)
    text = re.sub(r"(?<=\d),(?=\d)", ".", length.strip().lower())
    text = re.sub(r"^(\d) ?m ?(\d\d)$", r"\1.\2", text)
    if both := re.fullmatch(rf"(\d+)\s*{_FEET}[\s-]*{_NUMBER}\s*{_INCHES}?", text):
        return round((12 * int(both[1]) + float(both[2])) * 0.0254, 6)
    for unit, size in _UNITS.items():
        if one := re.fullmatch(rf"{_NUMBER}\s*(?:{unit})", text):
            return round(float(one[1]) * size, 6)
    raise InputError(f"{flag} needs a length such as 1.75, 175cm or 5ft9, not {length!r}")


@dataclass(frozen=True)
class Options:
    """The flags of `sepose analyse`, with every length in metres."""

    activity: str | None = None
    height: float | None = None  # of the main person
    ruler: Sequence[float] | None = None  # x1, y1, x2, y2 and the metres between those pixels
    person: int | None = None
    capture_fps: float | None = None
    shared_height: bool | None = None  # whether `height` was given for a whole batch

    @classmethod
    def of(
        cls, height: str | float | None = None, ruler: Sequence | None = None, **others: Any
    ) -> "Options":
        """The same, from lengths in any unit."""
        if ruler is not None:
            with blaming(
                "--ruler", "it needs two points' pixels and a length", (ValueError, TypeError)
            ):
                x1, y1, x2, y2, length = ruler
                ruler = [*map(float, (x1, y1, x2, y2)), metres(length, "--ruler")]
        return cls(
            height=None if height is None else metres(height, "--height"), ruler=ruler, **others
        )

    def __post_init__(self) -> None:
        if self.activity is not None:
            require_choice("--activity", self.activity, ACTIVITIES)
        if self.height is not None and not HEIGHTS[0] <= self.height <= HEIGHTS[1]:
            raise InputError(
                f"--height is in metres, such as 1.75, or has a unit, such as 175cm or 5ft9. "
                f"Nobody is {self.height:g} m tall"
            )
        if self.ruler and not (self._ruler_pixels >= 1 and 0 < self.ruler_scale < math.inf):
            raise InputError("--ruler needs two different points, and a distance above 0")
        if self.capture_fps is not None and not 0 < self.capture_fps < math.inf:
            raise InputError(f"--capture-fps must be above 0, not {self.capture_fps:g}")

    @property
    def _ruler_pixels(self) -> float:
        return math.dist(self.ruler[:2], self.ruler[2:4]) if self.ruler else math.nan

    @property
    def ruler_scale(self) -> float:
        return self.ruler[4] / self._ruler_pixels if self.ruler else math.nan
