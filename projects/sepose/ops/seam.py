"""Choosing between the copies of a joint on a map that wraps around."""

import torch
from torch import Tensor

SEAM_MARGIN = 1 / 24  # of the side: no target lies outside the crop, so only a small error does
CONFIDENT = 0.5  # of the person's best score


def plausible_copies(keypoints: Tensor, scores: Tensor, period: Tensor) -> Tensor:
    """Each joint's copy within the crop, unless that strands it at the border.

    On each axis, a joint crosses the seam only if that puts it nearer to every confident joint.
    The nearest one alone would mislead: across the seam, an ankle is often beside the head.

    Args:
        keypoints: (B, K, 2) pixels.
        scores: (B, K).
        period: (2,), the crop's width and height.
    """
    keypoints = keypoints - period * ((keypoints + 0.5) / period).floor()
    near_seam = (keypoints + 0.5 - period / 2).abs() > period * (0.5 - SEAM_MARGIN)
    # A joint near the seam may itself be the wrong copy, so it guides only if no other can.
    top, best = scores.max(1, keepdim=True)
    guides = ((scores > 0) & (scores >= CONFIDENT * top))[..., None] & ~near_seam
    is_best = torch.arange(scores.shape[1], device=scores.device) == best
    guides = guides | (is_best[..., None] & ~guides.any(1, keepdim=True))

    distance = (keypoints[:, :, None] - keypoints[:, None]).abs()
    stranded = distance.masked_fill(~guides[:, None], torch.inf).amin(2) > period / 2
    across = torch.where(keypoints < period / 2, period, -period)
    return keypoints + across * (near_seam & stranded)
