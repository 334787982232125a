"""The geometry of (x1, y1, x2, y2) boxes."""

import numpy as np
import torch
from torchvision.ops import box_iou


def centre(box: np.ndarray) -> np.ndarray:
    return (box[:2] + box[2:4]) / 2


def size(box: np.ndarray) -> np.ndarray:
    return box[2:4] - box[:2]


def side(box: np.ndarray) -> float:
    """The longer side, which is the unit of a person's distances."""
    return max(float(size(box).max()), 1.0)


def around(middle: np.ndarray, extent: np.ndarray | float) -> np.ndarray:
    return np.concatenate([middle - extent / 2, middle + extent / 2])


def nesting(first: np.ndarray, second: np.ndarray) -> float:
    """The share of the smaller box that lies in the other."""
    shared = np.minimum(first[2:4], second[2:4]) - np.maximum(first[:2], second[:2])
    return float(shared.clip(0).prod() / min(size(first).prod(), size(second).prod()))


def overlaps(boxes: list[np.ndarray]) -> np.ndarray:
    """(N, N) IoU, with 0 for a box and itself."""
    corners = torch.from_numpy(np.reshape(boxes, (-1, 4)).astype(float))
    return box_iou(corners, corners).fill_diagonal_(0).numpy()
