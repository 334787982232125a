"""Maps whose opposite edges meet: windows, shifts, and which copy of a joint is meant."""

from collections.abc import Sequence
from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional as F

Kernel = Literal["bilinear", "cubic"]

SEAM_MARGIN = 1 / 24  # of the side: no target lies outside the crop, so only a small error does
CONFIDENT = 0.5  # of the person's best score


def window(
    maps: Tensor,
    first: Sequence[int],
    size: Sequence[int],
    origin: Tensor | None = None,
    wrap: bool = True,
) -> Tensor:
    """A part of (B, C, H, W) maps that may overhang them, in one channels-last gather.

    Args:
        first: its first row and column, in torch's order.
        size: its rows and columns.
        origin: (B, 2) integers, an (x, y) that each sample adds to `first`.
        wrap: what lies beyond an edge is the opposite side. Otherwise, it is that edge again.
    """
    batch, channels, height, width = maps.shape
    rows, columns = (
        torch.arange(start, start + count, device=maps.device)[None]
        for start, count in zip(first, size, strict=True)
    )
    if origin is not None:
        rows, columns = rows + origin[:, 1:], columns + origin[:, :1]
    if wrap:
        rows, columns = rows % height, columns % width
    else:
        rows, columns = rows.clamp(0, int(height) - 1), columns.clamp(0, int(width) - 1)
    first_row = torch.arange(batch, device=maps.device)[:, None] * height
    index = (first_row + rows)[:, :, None] * width + columns[:, None, :]
    pixels = maps.permute(0, 2, 3, 1).reshape(-1, channels).index_select(0, index.flatten())
    return pixels.view(*index.shape, channels).permute(0, 3, 1, 2)


def roll(maps: Tensor, shift: Tensor) -> Tensor:
    """Move each of (B, C, H, W) maps right and down by its own (B, 2) whole cells."""
    return window(maps, (0, 0), maps.shape[2:], -shift)


def subpixel_roll(maps: Tensor, shift: Tensor, kernel: Kernel) -> Tensor:
    """`roll` by (B, 2) fractions of a cell. Differentiable in `maps`.

    'bilinear' is the paper's SSP. 'cubic' (Catmull-Rom) keeps a peak's height and width too.
    """
    whole = shift.ceil()
    maps = roll(maps, whole.long())
    for axis, dim in enumerate((3, 2)):
        t = (whole - shift)[:, axis, None, None, None].to(maps.dtype)
        if kernel == "bilinear":
            taps = {0: 1 - t, 1: t}
        else:
            taps = {
                -1: -t * (1 - t) ** 2 / 2,
                0: 1 + t * t * (3 * t - 5) / 2,
                1: t * (1 + 4 * t - 3 * t * t) / 2,
                2: t * t * (t - 1) / 2,
            }
        moved = torch.zeros_like(maps)
        for step, weight in taps.items():
            moved = moved.addcmul(weight, maps.roll(-step, dim))
        maps = moved
    return maps


def centre_peaks(maps: Tensor) -> tuple[Tensor, Tensor]:
    """Roll each of (B, K, H, W) maps until its peak is in the middle, far from the seam.

    Returns the rolled maps, and the (B, K, 2) shifts that were applied.
    """
    batch, joints, height, width = maps.shape
    peak = maps.flatten(2).argmax(-1)
    shift = torch.stack([width // 2 - peak % width, height // 2 - peak // width], -1)
    rolled = roll(maps.reshape(-1, 1, height, width), shift.view(-1, 2))
    return rolled.reshape(batch, joints, height, width), shift


def fold(maps: Tensor, dim: int, start: int, period: int) -> Tensor:
    """Keep `period` cells of `dim` from `start`, adding what overhangs each end to the other."""
    overhang = int(maps.shape[dim]) - start - period
    if overhang < 0 or start + overhang > period:  # sparse or tiny maps: sum whole periods
        before = -start % period
        after = -(before + int(maps.shape[dim])) % period
        whole = F.pad(maps.movedim(dim, -1), (before, after))
        return whole.unflatten(-1, (-1, period)).sum(-2).movedim(-1, dim)
    parts = [start, overhang, period - start - overhang, start, overhang]
    lead, head, middle, tail, trail = maps.split(parts, dim)
    return torch.cat([head + trail, middle, tail + lead], dim)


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
