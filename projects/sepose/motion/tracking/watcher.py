"""Cheap signs, in a small copy of each frame, that a detection is worth its time."""

from collections.abc import Iterable

import cv2
import numpy as np

from sepose.motion.tracking import boxes

_WIDTH = 480
_CHANGE = 20  # grey levels, above a codec's noise
_LEAST_PIXELS = 8  # of the small copy: a third of somebody who is 100 px tall in a 4K frame
_LEAST_SHARE = 1 / 12  # of a person's height squared: a third of them again
_HALO = 0.15  # of a box's side, for hair, clothes and shadow
_GLANCE = (32, 18)
_BLANK = 1  # grey levels of spread
_CUT_CHANGE, _CUT_LIKENESS, _CUT_SURPRISE = 15, 0.6, 2.5


class Watcher:
    """Notices hard cuts, and whatever has moved outside the people who are followed."""

    def __init__(self) -> None:
        self._glance: np.ndarray | None = None
        self._last_change = 0.0

    def see(self, image: np.ndarray) -> bool:
        """Take the next frame. True if it starts a new shot, as the first one does."""
        if self._glance is not None:
            self._renew()
        self._step = max(1, round(max(image.shape[:2]) / _WIDTH))
        size = tuple(max(1, n // self._step) for n in image.shape[1::-1])
        self._small = cv2.blur(cv2.cvtColor(cv2.resize(image, size), cv2.COLOR_BGR2GRAY), (3, 3))
        before = self._glance
        self._glance = cv2.resize(self._small, _GLANCE, interpolation=cv2.INTER_AREA)
        if before is None or self._shape != image.shape:
            self._shape: tuple[int, ...] = image.shape
            self.reset()
            return True
        if self._glance.std() < _BLANK:  # a dropped frame or a fade; what follows may be a cut
            self._glance = before
            return False
        last, self._last_change = self._last_change, cv2.absdiff(before, self._glance).mean()
        # A quick pan changes much in every frame, and a flash leaves the picture's layout alone.
        if self._last_change < max(_CUT_CHANGE, _CUT_SURPRISE * last):
            return False
        flat = before.std() < _BLANK
        return flat or np.corrcoef(before.ravel(), self._glance.ravel())[0, 1] < _CUT_LIKENESS

    def explain(self, people: Iterable[np.ndarray]) -> None:
        """Whatever has changed in these boxes, in this frame or the next, is nobody new."""
        for box in people:
            reach = box + _HALO * boxes.side(box) * np.array([-1, -1, 1, 1])
            left, top, right, bottom = (reach / self._step).clip(0).astype(int)
            self._covered[top : bottom + 1, left : right + 1] = True

    def movement(self, least_side: float) -> np.ndarray:
        """(N, 2) places in the frame that have changed since the last `reset`, unexplained.

        A patch is ignored if it is too small to be much of somebody `least_side` tall.
        """
        least = max(_LEAST_PIXELS, _LEAST_SHARE * (least_side / self._step) ** 2)
        explained = self._covered | self._was_covered
        changed = (cv2.absdiff(self._small, self._reference) > _CHANGE) & ~explained
        if np.count_nonzero(changed) < least:
            return np.empty((0, 2))
        _, _, stats, centres = cv2.connectedComponentsWithStats(changed.view(np.uint8))
        return centres[1:][stats[1:, cv2.CC_STAT_AREA] >= least] * self._step

    def reset(self) -> None:
        self._reference = self._small
        self._covered, self._was_covered = np.zeros((2, *self._small.shape), bool)

    def _renew(self) -> None:
        """Watch again the ground that people have left, as somebody may follow in their path."""
        self._reference = np.where(self._covered | self._was_covered, self._small, self._reference)
        self._covered, self._was_covered = np.zeros_like(self._covered), self._covered
