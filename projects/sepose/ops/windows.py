"""Weighing and placing peaks under Gaussian windows, on (..., H, W) maps. Units are cells."""

import torch
from torch import Tensor


def highest_cell(maps: Tensor) -> Tensor:
    """(..., 2) x and y."""
    return torch.stack([maps.amax(-2).argmax(-1), maps.amax(-1).argmax(-1)], -1).to(maps)


def blurred(maps: Tensor, sigma: float) -> Tensor:
    rows, columns = _cells(maps)
    return bell(rows, rows, sigma) @ maps @ bell(columns, columns, sigma)


def window(maps: Tensor, centres: Tensor, sigma: float) -> Tensor:
    """Gaussians of height 1 at (..., 2) centres, on the maps' cells."""
    rows, columns = _cells(maps)
    down, across = bell(rows, centres[..., 1], sigma), bell(columns, centres[..., 0], sigma)
    return down[..., None] * across[..., None, :]


def mass_near(maps: Tensor, centres: Tensor, sigma: float) -> Tensor:
    """The sum of each map under its `window`."""
    return _moments(maps, centres, sigma)[..., 0, 0]


def centroid_near(maps: Tensor, centres: Tensor, sigma: float) -> Tensor:
    """The (..., 2) centroid of each map under its `window`, which is one step of mean shift."""
    moments = _moments(maps, centres, sigma)
    return centres + torch.stack([moments[..., 0, 1], moments[..., 1, 0]], -1) / moments[..., 0, :1]


def centroid(maps: Tensor) -> Tensor:
    rows, columns = _cells(maps)
    across, down = maps.sum(-2), maps.sum(-1)
    return torch.stack([across @ columns, down @ rows], -1) / across.sum(-1, keepdim=True)


def _moments(maps: Tensor, centres: Tensor, sigma: float) -> Tensor:
    """(..., 2, 2): entry i, j sums y^i x^j under the window, from its centre."""

    def weights(cells: Tensor, centre: Tensor) -> Tensor:
        near = bell(cells, centre, sigma)
        return torch.stack([near, near * (cells - centre[..., None])], -1)

    rows, columns = _cells(maps)
    return (
        weights(rows, centres[..., 1]).transpose(-1, -2) @ maps @ weights(columns, centres[..., 0])
    )


def _cells(maps: Tensor) -> list[Tensor]:
    return [torch.arange(int(n), device=maps.device, dtype=maps.dtype) for n in maps.shape[-2:]]


def bell(cells: Tensor, centres: Tensor, sigma: float) -> Tensor:
    """(..., N) Gaussians of height 1 at each of the centres, along N `cells`."""
    # Far tails would be denormal numbers, on which a CPU is very slow.
    return torch.exp(-((cells - centres[..., None]).square() / (2 * sigma**2)).clamp(max=20))
