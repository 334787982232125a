"""Choosing among a map's peaks by where its joint is expected. Units are heatmap cells."""

import torch
from torch import Tensor
from torch.nn import functional as F

RIVAL_SHARE = 0.4  # a far peak counts for this share of its height


def keep_expected_peak(maps: Tensor, expected: Tensor, radius: float) -> Tensor:
    """(B, K, H, W) maps with one peak left on each, favouring any near (B, K, 2) `expected`.

    The expectation only chooses the peak, and never moves it, so it adds no lag. Where it is NaN,
    the highest peak stays.
    """
    is_peak = maps == F.max_pool2d(maps, 3, stride=1, padding=1)
    nearness = torch.exp(-_squared_distances(maps, expected) / (2 * radius**2)).nan_to_num(1.0)
    merit = maps * is_peak * (RIVAL_SHARE + (1 - RIVAL_SHARE) * nearness)
    chosen = merit.flatten(2).argmax(-1, keepdim=True)
    height = maps.flatten(2).gather(-1, chosen)[..., None].clamp(min=0)
    width = maps.shape[-1]
    cell = torch.cat([chosen % width, chosen // width], -1)
    # A ceiling much wider than a peak leaves the chosen one as it is, and flattens the others.
    ceiling = height * torch.exp(-(_squared_distances(maps, cell) / (2 * radius**2)).clamp(max=20))
    return torch.minimum(maps, ceiling)


def _squared_distances(maps: Tensor, points: Tensor) -> Tensor:
    rows, columns = (torch.arange(n, device=maps.device) for n in maps.shape[-2:])
    across, down = (columns - points[..., :1]) ** 2, (rows - points[..., 1:]) ** 2
    return across[..., None, :] + down[..., :, None]
