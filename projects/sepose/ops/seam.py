"""Choosing between the copies of a joint on a map that wraps around."""

import torch
from torch import Tensor

SEAM_MARGIN = 1 / 12  # of the side; the stock box padding leaves 1/10 of it empty
CONFIDENT = 0.5  # of the person's best score


def nearest_copies(keypoints: Tensor, scores: Tensor, period: Tensor) -> Tensor:
    """Move each joint near the seam by a period, if that puts it nearer a confident joint.

    Args:
        keypoints: (B, K, 2), each within about one period of the origin.
        scores: (B, K).
        period: (2,), the map's width and height.
    """
    near_seam = (keypoints - period / 2).abs() > period * (0.5 - SEAM_MARGIN)
    # A joint near the seam may itself be the wrong copy, so it guides only if no other can.
    top, best = scores.max(1, keepdim=True)
    guides = (scores > 0) & (scores >= CONFIDENT * top) & ~near_seam.any(-1)
    is_best = torch.arange(scores.shape[1], device=scores.device) == best
    guides = guides | (is_best & ~guides.any(1, keepdim=True))

    across = torch.where(keypoints < period / 2, period, -period) * near_seam
    moves = keypoints.new_tensor([[0, 0], [1, 0], [0, 1], [1, 1]])
    copies = keypoints[:, :, None] + across[:, :, None] * moves  # (B, K, 4, 2)
    distance = ((copies[:, :, :, None] - keypoints[:, None, None]) ** 2).sum(-1)
    choice = distance.masked_fill(~guides[:, None, None], torch.inf).amin(-1).argmin(-1)
    return keypoints + across * moves[choice]
