"""Drawing Gaussians on a lattice, and finding their centres again. Units are heatmap cells."""

import math
from typing import Literal

import torch
from torch import Tensor

from sepose.ops.devices import in_float64

Solver = Literal["least_squares", "newton"]

NEWTON_STEPS, MOST_NEWTON_STEPS = 5, 20  # without a tolerance, and with one
NEWTON_FLOOR = (
    0.01  # of the peak, about a Gaussian's height at 3σ: below it, the logarithm is noise
)
MAX_REFINEMENT = 1.5  # cells from the highest one; a fit that goes further has found no peak
SMOOTHING_RADIUS = 2
SMOOTHING_SIGMA = 0.8
_FLOOR = 1e-6  # of the peak: keeps the logarithm finite


def draw_gaussians(centres: Tensor, size: tuple[int, int], sigma: float, wrap: bool) -> Tensor:
    """Equation 5: (..., H, W) Gaussians of height 1 at (..., 2) centres, for `size` (W, H)."""
    profiles = []
    for centre, cells in zip(centres.unbind(-1), size, strict=True):
        distance = torch.arange(cells, device=centres.device) - centre[..., None]
        if wrap:
            distance = (distance + cells / 2) % cells - cells / 2
        # Far tails would be denormal numbers, on which a CPU is very slow.
        profiles.append(torch.exp(-(distance**2 / (2 * sigma**2)).clamp(max=40)))
    return profiles[1][..., :, None] * profiles[0][..., None, :]


def fit_gaussians(
    maps: Tensor,
    sigma: float,
    solver: Solver = "least_squares",
    wrap: bool = False,
    radius: int | None = None,
    tolerance: float | None = None,
) -> tuple[Tensor, Tensor]:
    """GDPE: the (..., 2) centres and (...) heights of the highest peaks of (..., H, W) maps.

    A map that is flat, nowhere positive or not finite gives its highest cell and a height of 0.
    `GDPEHeatmap` describes the options.
    """
    *leading, height, width = maps.shape
    maps = maps.reshape(-1, height, width).to(torch.promote_types(maps.dtype, torch.float32))
    # The row first, since a maximum that keeps its index is several times slower.
    top, row = maps.amax(2).max(1)
    column = maps.gather(1, row[:, None, None].expand(-1, 1, width))[:, 0].argmax(1)
    bottom = maps.flatten(1).amin(1)
    usable = (top > 0) & (top > bottom) & top.isfinite() & bottom.isfinite()
    peak = torch.stack([column, row], 1)

    radius = radius or max(1, round(sigma if solver == "least_squares" else 3 * sigma))
    radius = min(radius, (min(height, width) - 1) // 2)
    margin = SMOOTHING_RADIUS if solver == "least_squares" else 0
    columns, x_inside = _window(peak[:, 0], width, radius, margin, wrap)
    rows, y_inside = _window(peak[:, 1], height, radius, margin, wrap)
    cells = (rows % height)[:, :, None] * width + (columns % width)[:, None, :]
    patch = maps.flatten(1).gather(1, cells.flatten(1)).view(cells.shape)
    patch = torch.where(usable[:, None, None], patch, 1.0)
    x, y = (columns - peak[:, :1]).to(maps.dtype), (rows - peak[:, 1:]).to(maps.dtype)

    if solver == "newton":
        offset = _newton(patch, x, y, sigma, tolerance)
    else:
        patch = patch / torch.where(usable, top, 1.0)[:, None, None]
        # Any mix of a Gaussian's rows is a Gaussian in x with the same centre, and so for y.
        along_x = (patch * _emphasis(y, y_inside, sigma)[:, :, None]).sum(1)
        along_y = (patch * _emphasis(x, x_inside, sigma)[:, None, :]).sum(2)
        offset = torch.stack([_vertex(along_x, x, x_inside), _vertex(along_y, y, y_inside)], 1)
    offset = offset.nan_to_num().clamp(-MAX_REFINEMENT, MAX_REFINEMENT) * usable[:, None]
    return (peak + offset).view(*leading, 2), torch.where(usable, top, 0.0).view(leading)


def _window(peak: Tensor, size: int, radius: int, margin: int, wrap: bool) -> tuple[Tensor, Tensor]:
    """Cells around each peak along one axis, and which of them the map really has.

    Without `wrap`, the window moves inward until all but its `margin` is on the map.
    """
    middle = peak if wrap else peak.clamp(radius, size - 1 - radius)
    reach = radius + margin
    cells = middle[:, None] + torch.arange(-reach, reach + 1, device=peak.device)
    return cells, torch.ones_like(cells).bool() if wrap else (cells >= 0) & (cells < size)


def _emphasis(position: Tensor, inside: Tensor, sigma: float) -> Tensor:
    return torch.exp(-(position**2) / (2 * sigma**2)) * inside


def _vertex(profile: Tensor, position: Tensor, inside: Tensor) -> Tensor:
    """Fit a parabola to the logarithm of (N, P) profiles, and return where it peaks."""
    margin, length = SMOOTHING_RADIUS, profile.shape[1] - 2 * SMOOTHING_RADIUS
    taps = [math.exp(-(step**2) / (2 * SMOOTHING_SIGMA**2)) for step in range(-margin, margin + 1)]
    smoothed = sum(tap / sum(taps) * profile[:, i : i + length] for i, tap in enumerate(taps))
    # Smoothing over a border would drag the peak inward.
    values = torch.where(inside.all(1, keepdim=True), smoothed, profile[:, margin:-margin])
    values = (values / values.amax(1, keepdim=True).clamp(min=_FLOOR)).clamp(min=_FLOOR)
    x, values = in_float64(position[:, margin:-margin]), in_float64(values)
    log = values.log()

    # The logarithm magnifies the noise of a low value, and squared weights undo that.
    weight = values**2
    weight = weight / weight.sum(1, keepdim=True)

    def covariance(a: Tensor, b: Tensor) -> Tensor:
        return (weight * (a - (weight * a).sum(1, keepdim=True)) * b).sum(1)

    xx, xq, qq = covariance(x, x), covariance(x, x * x), covariance(x * x, x * x)
    xl, ql = covariance(x, log), covariance(x * x, log)
    slope, curvature = xl * qq - ql * xq, ql * xx - xl * xq  # both times the determinant
    return (slope / (-2 * curvature).clamp(min=1e-30)).to(profile.dtype).to(profile.device)


def _newton(patch: Tensor, x: Tensor, y: Tensor, sigma: float, tolerance: float | None) -> Tensor:
    """Minimise equation 9, which assumes a height of 1 and a width of `sigma`."""
    counted = patch > NEWTON_FLOOR * patch.amax((1, 2), keepdim=True)
    squared_distance = -2 * sigma**2 * torch.where(counted, patch, 1.0).log()
    centre = patch.new_zeros(patch.shape[0], 2)
    moving = torch.ones_like(centre[:, :1])
    for _ in range(NEWTON_STEPS if tolerance is None else MOST_NEWTON_STEPS):
        dx = (x - centre[:, :1])[:, None, :] * counted
        dy = (y - centre[:, 1:])[:, :, None] * counted
        residual = squared_distance - dx**2 - dy**2
        gx, gy = (residual * dx).sum((1, 2)), (residual * dy).sum((1, 2))
        hxx, hyy = (2 * dx**2 - residual).sum((1, 2)), (2 * dy**2 - residual).sum((1, 2))
        hxy = (2 * dx * dy).sum((1, 2))
        step = torch.stack([hyy * gx - hxy * gy, hxx * gy - hxy * gx], 1)
        step = (step / (hxx * hyy - hxy**2)[:, None]).nan_to_num(0, 0, 0)
        centre = centre - step * moving
        if tolerance is not None:  # equation 10, as a mask, so that the device need not wait
            moving = moving * (step.abs().sum(1, keepdim=True) >= tolerance)
    return centre
