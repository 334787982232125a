"""Running a detector on a frame, and on tiles of a large one, where people may be small."""

import itertools
import math
import warnings
from collections.abc import Callable, Iterable

import cv2
import numpy as np

from sepose.motion.tracking import boxes

MAX_PEOPLE = 100
_SAME_BOX = 0.75  # IoU
# Somebody under both this many pixels and this share of the largest person is background.
_TINY, _BACKGROUND = 75, 1 / 3
_LARGEST_WHOLE = 2000  # pixels a side; past it, somebody 100 px tall is lost in the shrinking
_TILE = np.array([1500, 900])
_MOST_TILES = 4  # along each axis; they grow instead
_SHARED = 0.2  # of a tile's shorter side, so that a small person lies whole in one


def search(
    detect: Callable, image: np.ndarray, least_score: float, places: np.ndarray | None
) -> np.ndarray:
    """(N, 5) boxes and scores, the largest first.

    Of the tiles, only those are searched that hold one of (M, 2) `places`. None means all.
    """
    found = _boxes(detect, image, least_score)
    size = np.array(image.shape[1::-1])
    for tile in _tiles(size):
        if places is not None and not ((places >= tile[:2]) & (places < tile[2:])).all(1).any():
            continue
        inner = np.concatenate([tile[:2] > 0, tile[2:] < size])
        cut_out = np.ascontiguousarray(image[tile[1] : tile[3], tile[0] : tile[2]])
        for box in _boxes(detect, cut_out, least_score):
            box[:4] += np.tile(tile[:2], 2)
            severed = (inner & (np.abs(box[:4] - tile) < 0.01 * boxes.side(tile))).any()
            known = [other for other in found if boxes.overlap(box, other) > 0.5]
            if not severed and all(other[4] < box[4] for other in known):
                found = [o for o in found if boxes.overlap(box, o) <= 0.5] + [box]
    least = least_side(found)
    found = [box for box in found if boxes.side(box) >= least]
    if len(found) > MAX_PEOPLE:
        warnings.warn(f"only the {MAX_PEOPLE} largest people are followed", stacklevel=1)
    found.sort(key=lambda box: -boxes.size(box).prod())
    return np.reshape(found[:MAX_PEOPLE], (-1, 5))


def least_side(people: Iterable[np.ndarray]) -> float:
    """The side of the smallest box that is no background figure beside these."""
    return min(_TINY, _BACKGROUND * max(map(boxes.side, people), default=0))


def _boxes(detect: Callable, image: np.ndarray, least_score: float) -> list[np.ndarray]:
    found = np.array(detect(image), float).reshape(-1, 5)
    found = found[(found[:, 2:4] - found[:, :2] >= 1).all(1) & (found[:, 4] >= least_score)]
    corners_and_sizes = np.hstack([found[:, :2], found[:, 2:4] - found[:, :2]]).tolist()
    kept = cv2.dnn.NMSBoxes(corners_and_sizes, (found[:, 4] + 1).tolist(), 0, _SAME_BOX)
    return [found[index] for index in kept]


def _tiles(size: np.ndarray) -> list[np.ndarray]:
    if size.max() <= _LARGEST_WHOLE:
        return []
    tile = _TILE if size[0] >= size[1] else _TILE[::-1]
    tile = np.minimum(np.maximum(tile, size // (_MOST_TILES - 1)), size)
    shared = _SHARED * tile.min()
    starts = (
        np.linspace(0, whole - part, math.ceil((whole - shared) / (part - shared))).astype(int)
        for whole, part in zip(size, tile, strict=True)
    )
    return [np.concatenate([corner, corner + tile]) for corner in itertools.product(*starts)]
