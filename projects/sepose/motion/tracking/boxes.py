"""The geometry of (x1, y1, x2, y2) boxes."""

import numpy as np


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
