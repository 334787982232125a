"""Boxes that are turned to fit a pose. A turn is in degrees, clockwise on screen."""

from collections.abc import Sequence

import numpy as np


def rotation(turn: float) -> np.ndarray:
    """The matrix whose columns are a turned box's own x and y axes."""
    cos, sin = np.cos(np.radians(turn)), np.sin(np.radians(turn))
    return np.array([[cos, -sin], [sin, cos]])


def turned_box(points: np.ndarray, turn: float) -> np.ndarray:
    """The x1, y1, x2, y2 that bound (N, 2) points, once turned about the box's centre."""
    own = points @ rotation(turn)
    middle, extent = rotation(turn) @ (own.min(0) + own.max(0)) / 2, np.ptp(own, axis=0)
    return np.concatenate([middle - extent / 2, middle + extent / 2])


def trunk(points: np.ndarray, joints: Sequence[str]) -> np.ndarray:
    """The vector from the middle of the hips to that of the shoulders, among (K, 2) points."""
    shoulders, hips = (
        points[[joints.index(f"{side}_{part}") for side in ("left", "right")]].mean(0)
        for part in ("shoulder", "hip")
    )
    return shoulders - hips


def box_of_axis(axis: np.ndarray) -> tuple[np.ndarray, float]:
    """The square and its turn that are centred on one of (2, 2) points, with the other on top."""
    middle, top = axis
    reach = max(float(np.hypot(*(top - middle))), 1)
    return np.concatenate([middle - reach, middle + reach]), turn_of(top - middle)


def turn_of(up: np.ndarray) -> float:
    """The turn of a box whose top lies in the direction `up`."""
    return float(np.degrees(np.arctan2(up[0], -up[1])))
