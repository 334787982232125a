"""Adaptive polyphase sampling (APS): let the content choose which pixels a stride keeps."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from sepose.ops.devices import in_float64


class PhasedFeatures(NamedTuple):
    """Features, and where they were sampled.

    Attributes:
        features: (B, C, H, W).
        phases: (B, L, 2) zeros and ones, the (x, y) phase of each halving, finest first.
    """

    features: Tensor
    phases: Tensor


def strongest_phase(maps: Tensor, weights: Tensor | None = None) -> Tensor:
    """The (B, 2) phase of the stride-2 grid of (B, C, H, W) maps with the largest ℓ2 norm.

    Of phases that tie exactly, the first of (0, 0), (1, 0), (0, 1), (1, 1) wins. (B, H, W)
    `weights` scale each pixel's energy.
    """
    batch, _, height, width = maps.shape
    pixels = maps.detach().permute(0, 2, 3, 1).contiguous()
    # A shift reorders the pixels. In float64, the order of their sum cannot flip a choice.
    energy = (
        in_float64(torch.linalg.vector_norm(pixels, dim=-1, dtype=_at_least_float32(maps))) ** 2
    )
    if weights is not None:
        energy = energy * in_float64(weights)
    best = energy.view(batch, height // 2, 2, width // 2, 2).sum((1, 3)).flatten(1).argmax(1)
    return torch.stack([best % 2, best // 2], 1).to(maps.device)


def hann_weights(maps: Tensor, phases: Sequence[Tensor]) -> Tensor:
    """Weights for the cells of (B, C, H, W) maps: 1 at the crop's middle, and 0 at its border.

    They stay in place on the crop, wherever the (B, 2) `phases` so far have put the cells.
    """
    first_cell = torch.full((1, 2), 0.5, device=maps.device)  # its centre, in cells from the border
    for phase in phases:
        first_cell = (first_cell + phase) / 2
    across, down = (
        torch.sin((torch.arange(cells, device=maps.device) + start[:, None]) * torch.pi / cells)
        for cells, start in zip((maps.shape[3], maps.shape[2]), first_cell.unbind(1), strict=True)
    )
    return (down[:, :, None] * across[:, None, :]) ** 2


def phase_offset(phases: Tensor) -> Tensor:
    """The (B, 2) input pixel at which the first cell lies, after (B, L, 2) `phases`."""
    # Level by level, since OpenVINO 2026 miscomputes the negative of an integer `Tensor.sum`.
    steps = (phase * 2**level for level, phase in enumerate(phases.unbind(1)))
    return sum(steps, phases.new_zeros(phases.shape[0], 2))


def subpixel_offset(phases: Tensor) -> Tensor:
    """`phase_offset`, in cells of the maps that those phases have made."""
    return phase_offset(phases).float() / 2 ** int(phases.shape[1])


def _at_least_float32(maps: Tensor) -> torch.dtype:
    return torch.promote_types(maps.dtype, torch.float32)
