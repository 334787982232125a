"""Choosing between the copies of a joint on a map that wraps around."""

import numpy as np

SEAM_MARGIN = 1 / 12  # of the side; the stock box padding leaves 1/10 of it empty
CONFIDENT = 0.5  # of the person's best score


def nearest_copies(keypoints: np.ndarray, scores: np.ndarray, period: np.ndarray) -> np.ndarray:
    """Move each joint near the seam by a period, if that puts it nearer a confident joint.

    Args:
        keypoints: (B, K, 2), each within about one period of the origin.
        scores: (B, K).
        period: (2,), the map's width and height.
    """
    near_seam = np.abs(keypoints - period / 2) > period * (0.5 - SEAM_MARGIN)
    # A joint near the seam may itself be the wrong copy, so it guides only if no other can.
    confident = (scores > 0) & (scores >= CONFIDENT * scores.max(1, keepdims=True))
    guides = confident & ~near_seam.any(-1)
    unguided = ~guides.any(1)
    guides[unguided, scores.argmax(1)[unguided]] = True

    across = np.where(keypoints < period / 2, period, -period) * near_seam
    moves = np.array([[0, 0], [1, 0], [0, 1], [1, 1]], keypoints.dtype)
    copies = keypoints[:, :, None] + across[:, :, None] * moves  # (B, K, 4, 2)
    distance = np.linalg.norm(copies[:, :, :, None] - keypoints[:, None, None], axis=-1)
    choice = np.where(guides[:, None, None], distance, np.inf).min(-1).argmin(-1)
    return np.take_along_axis(copies, choice[:, :, None, None], 2)[:, :, 0]
