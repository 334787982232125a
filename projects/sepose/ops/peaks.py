"""One position from a map with several peaks, or from several estimates. Units are cells."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from sepose.ops.windows import centroid

RIVAL_SHARE = 0.4  # a far peak counts for this share of its height

_FLOOR = 1e-20  # keeps the logarithm finite
_SHIFTS = 5  # of mean shift
_STEPS = 20  # toward a consensus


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


def keep_expected_peak(maps: Tensor, expected: Tensor, radius: float) -> Tensor:
    """(B, K, H, W) maps with one peak left on each, favouring any near (B, K, 2) `expected`.

    The expectation only chooses the peak, and never moves it, so it adds no lag. Where it is NaN,
    the highest peak stays.
    """
    is_peak = maps == F.max_pool2d(maps, 3, stride=1, padding=1)
    nearness = _bell(maps, expected, radius).nan_to_num(1.0)
    merit = maps * is_peak * (RIVAL_SHARE + (1 - RIVAL_SHARE) * nearness)
    chosen = merit.flatten(2).argmax(-1, keepdim=True)
    height = maps.flatten(2).gather(-1, chosen)[..., None].clamp(min=0)
    width = maps.shape[-1]
    cell = torch.cat([chosen % width, chosen // width], -1)
    # A ceiling much wider than a peak leaves the chosen one as it is, and flattens the others.
    bell = _bell(maps, _middle_of_peak(maps, cell, height, radius), radius)
    at_cell = bell.flatten(2).gather(-1, chosen)[..., None]
    return torch.minimum(maps, height * bell / at_cell)


def _middle_of_peak(maps: Tensor, cell: Tensor, height: Tensor, radius: float) -> Tensor:
    """Mean shift from `cell`. On a broad peak, the highest cell hops about with the noise."""
    mass = (maps / height.clamp(min=1e-9)).clamp(1e-3, 1) ** 4
    middle = cell.to(maps)
    for _ in range(_SHIFTS):
        middle = centroid(mass * _bell(maps, middle, radius / 2))
    return middle


def _bell(maps: Tensor, centres: Tensor, radius: float) -> Tensor:
    rows, columns = (torch.arange(n, device=maps.device) for n in maps.shape[-2:])
    across, down = (columns - centres[..., :1]) ** 2, (rows - centres[..., 1:]) ** 2
    squared = across[..., None, :] + down[..., :, None]
    return torch.exp(-(squared / (2 * radius**2)).clamp(max=20))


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
