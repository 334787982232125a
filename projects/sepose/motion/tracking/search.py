"""Searching the frames of one clip for people, with whichever detector suits each."""

import math
import warnings
from collections.abc import Callable, Iterable, Sequence

import cv2
import numpy as np

from sepose.errors import InputError
from sepose.motion.tracking import boxes
from sepose.motion.tracking.finder import Crop, Finder
from sepose.motion.tracking.settings import TrackerSettings

MAX_PEOPLE = 100
_SAME_BOX = 0.75  # IoU
# Somebody under both this many pixels and this share of the largest person is background.
_TINY, _BACKGROUND = 75, 1 / 3
_LARGEST_WHOLE = 2000  # pixels a side; past it, somebody 100 px tall is lost in the shrinking
_TILE = np.array([1500, 900])
_MOST_TILES = 4  # along each axis; they grow instead
_SHARED = 0.2  # of a tile's shorter side, so that a small person lies whole in one


class Search:
    """Runs a detector. A `Finder` gives way to its detector of crowds while several are in view."""

    def __init__(self, detect: Callable, tuned: TrackerSettings, still: bool = False) -> None:
        self._detect, self._tuned, self._still = detect, tuned, still
        self._crowd: Callable | None = None
        self._crowded_at, self._unaided = -math.inf, False

    def __call__(
        self, image: np.ndarray, time: float, places: np.ndarray | None, followed: Sequence[Crop]
    ) -> np.ndarray:
        """(N, 5) boxes and scores, the largest first. A `Finder` adds each body's axis.

        Args:
            places: (M, 2) pixels. Only the tiles that hold one are searched, or for None, all.
            followed: the crops of those who are known to be in view.
        """
        least = self._tuned.person_score / 2
        if not isinstance(self._detect, Finder):
            return _foreground(tiled(self._detect, image, least, places))
        if self._crowd is None:
            people = self._detect.find(image, places, followed)
            found = _foreground([person for person in people if person[4] >= least])
            # A photo has no later frame in which to find those whom the small detector doubts.
            alone = len(people) == 1 and people[0][4] >= self._tuned.person_score
            crowded = not alone if self._still else self._are_several(found)
            self._crowd = self._called_in(self._detect) if crowded else None
            if self._crowd is None:
                return found
            self._crowded_at = time
        found = _foreground(tiled(self._crowd, image, least, places))
        if self._are_several(found):
            self._crowded_at = time
        elif time - self._crowded_at > self._tuned.max_gap:  # so nobody is merely hidden
            self._crowd = None
        return found

    def _are_several(self, found: np.ndarray) -> bool:
        return np.count_nonzero(found[:, 4] >= self._tuned.person_score) > 1

    def _called_in(self, finder: Finder) -> Callable | None:
        if isinstance(finder.for_crowds, InputError):
            if not self._unaided:
                warnings.warn(
                    f"several people {'may be' if self._still else 'are'} in view, but the "
                    "detector for crowds is not available, "
                    "so some may be missed or mistaken for each other. The cause was "
                    f"{finder.for_crowds}",
                    stacklevel=1,
                )
            self._unaided = True
            return None
        return finder.for_crowds


def tiled(
    detect: Callable, image: np.ndarray, least_score: float, places: np.ndarray | None
) -> list[np.ndarray]:
    """Each box and score in a frame, and in the tiles of a large one, where people may be small."""
    found, size = _boxes(detect, image, least_score), np.array(image.shape[1::-1])
    if size.max() <= _LARGEST_WHOLE:
        return found
    extent = _TILE if size[0] >= size[1] else _TILE[::-1]
    extent = np.minimum(np.maximum(extent, size // (_MOST_TILES - 1)), size)
    for tile in boxes.tiles(size, extent, _SHARED * extent.min()):
        if places is not None and not boxes.holds(tile, places):
            continue
        inner = np.concatenate([tile[:2] > 0, tile[2:] < size])
        cut_out = np.ascontiguousarray(image[tile[1] : tile[3], tile[0] : tile[2]])
        for box in _boxes(detect, cut_out, least_score):
            box[:4] += np.tile(tile[:2], 2)
            severed = (inner & (np.abs(box[:4] - tile) < 0.01 * boxes.side(tile))).any()
            known = [other for other in found if boxes.overlap(box, other) > 0.5]
            if not severed and all(other[4] < box[4] for other in known):
                found = [o for o in found if boxes.overlap(box, o) <= 0.5] + [box]
    return found


def least_side(people: Iterable[np.ndarray]) -> float:
    """The side of the smallest box that is no background figure beside these."""
    return min(_TINY, _BACKGROUND * max(map(boxes.side, people), default=0))


def _foreground(found: list[np.ndarray]) -> np.ndarray:
    least = least_side(found)
    found = [box for box in found if boxes.side(box) >= least]
    if len(found) > MAX_PEOPLE:
        warnings.warn(f"only the {MAX_PEOPLE} largest people are followed", stacklevel=1)
    found.sort(key=lambda box: -boxes.size(box).prod())
    return np.array(found[:MAX_PEOPLE]) if found else np.empty((0, 5))


def _boxes(detect: Callable, image: np.ndarray, least_score: float) -> list[np.ndarray]:
    found = np.array(detect(image), float).reshape(-1, 5)
    found = found[(found[:, 2:4] - found[:, :2] >= 1).all(1) & (found[:, 4] >= least_score)]
    corners_and_sizes = np.hstack([found[:, :2], found[:, 2:4] - found[:, :2]]).tolist()
    kept = cv2.dnn.NMSBoxes(corners_and_sizes, (found[:, 4] + 1).tolist(), 0, _SAME_BOX)
    return [found[index] for index in kept]
