"""One position from several estimates of it."""

import numpy as np

_STEPS = 20


def consensus(points: np.ndarray, weights: np.ndarray, radius: float) -> np.ndarray:
    """The weighted (..., D) centre of (N, ..., D) points, by Huber's loss on their distances.

    Points within `radius` of it are averaged. Those further off pull only as hard as they would
    from there, so one that has jumped to a rival peak cannot drag the rest along.
    """
    weights = np.maximum(weights, 1e-6)[..., None]
    pull = weights
    for _ in range(_STEPS):
        centre = (pull * points).sum(0) / pull.sum(0)
        distance = np.linalg.norm(points - centre, axis=-1, keepdims=True)
        pull = weights / np.maximum(distance, radius)
    return centre
