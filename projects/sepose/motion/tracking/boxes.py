"""The geometry of (x1, y1, x2, y2) boxes."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

FLESH = 0.05  # of a pose's side, by which a body reaches past its joints


def centre(box: np.ndarray) -> np.ndarray:
    return (box[:2] + box[2:4]) / 2


def size(box: np.ndarray) -> np.ndarray:
    return box[2:4] - box[:2]


def side(box: np.ndarray) -> float:
    """The longer side, which is the unit of a person's distances."""
    return max(float(size(box).max()), 1.0)


def around(middle: np.ndarray, extent: np.ndarray | float) -> np.ndarray:
    return np.concatenate([middle - extent / 2, middle + extent / 2])


def bounding(points: np.ndarray) -> np.ndarray:
    return np.concatenate([points.min(0), points.max(0)])


def of_body(joints: np.ndarray, frame_size: Sequence[int]) -> np.ndarray:
    """The box that a detector would draw round somebody's (N, 2) joints."""
    extent = bounding(joints)
    grown = extent + FLESH * side(extent) * np.array([-1, -1 / 2, 1, 1 / 2])
    return grown.clip(0, np.tile(frame_size, 2))


def holds(box: np.ndarray, points: np.ndarray) -> bool:
    """Whether any of (N, 2) points lies in it."""
    return bool(((points >= box[:2]) & (points < box[2:4])).all(1).any())


def tiles(size: np.ndarray, tile: np.ndarray, shared: float) -> list[np.ndarray]:
    """Boxes of one size that cover a frame, and overlap by at least `shared` pixels."""
    starts = (
        np.linspace(0, whole - part, math.ceil((whole - shared) / (part - shared))).astype(int)
        if whole > part
        else [(whole - part) // 2]
        for whole, part in zip(size, tile, strict=True)
    )
    return [np.concatenate([corner, corner + tile]) for corner in itertools.product(*starts)]


def nesting(first: np.ndarray, second: np.ndarray) -> float:
    """The share of the smaller box that lies in the other."""
    return _shared(first, second) / max(min(size(first).prod(), size(second).prod()), 1e-9)


def overlap(first: np.ndarray, second: np.ndarray) -> float:
    """Intersection over union."""
    shared = _shared(first, second)
    return shared / max(size(first).prod() + size(second).prod() - shared, 1e-9)


def _shared(first: np.ndarray, second: np.ndarray) -> float:
    sides = np.minimum(first[2:4], second[2:4]) - np.maximum(first[:2], second[:2])
    return float(sides.clip(0).prod())
