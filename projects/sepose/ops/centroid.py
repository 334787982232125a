"""A peak's position that moves continuously with its map. Units are heatmap cells."""

import torch
from torch import Tensor

_FLOOR = 1e-20  # keeps the logarithm finite


def sharpened_centroids(maps: Tensor, sigma: float, sharpness: float) -> Tensor:
    """The (..., 2) centroids of (..., H, W) maps, smoothed by `sigma` and raised to `sharpness`.

    A clear peak gives its centre. As a rival grows to its height, the centroid slides across,
    where an argmax would jump.
    """
    rows, columns = (torch.arange(n, device=maps.device, dtype=maps.dtype) for n in maps.shape[-2:])
    smoothed = _smoothing(rows, sigma) @ maps.clamp(min=0) @ _smoothing(columns, sigma)
    weights = (sharpness * (smoothed + _FLOOR).log()).flatten(-2).softmax(-1).view_as(maps)
    return torch.stack([weights.sum(-2) @ columns, weights.sum(-1) @ rows], -1)


def _smoothing(cells: Tensor, sigma: float) -> Tensor:
    exponent = (cells[:, None] - cells) ** 2 / (2 * sigma**2)
    # Far tails would be denormal numbers, on which a CPU is very slow.
    return torch.exp(-exponent.clamp(max=20)) * (exponent < 20)
