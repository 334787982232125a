"""Maps whose opposite edges meet: padding, shifts, and layers that wrap."""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def wrapped_window(
    maps: Tensor, padding: tuple[int, int] = (0, 0), origin: Tensor | None = None
) -> Tensor:
    """Pad circularly and start each sample at its own origin, in one channels-last gather.

    Args:
        maps: (B, C, H, W).
        padding: rows and columns to add on each side, in torch's order.
        origin: (B, 2) integers, the (x, y) that becomes the first unpadded pixel.
    """
    if origin is None and not any(padding):
        return maps
    batch, channels, height, width = maps.shape
    rows = torch.arange(-padding[0], height + padding[0], device=maps.device)[None]
    columns = torch.arange(-padding[1], width + padding[1], device=maps.device)[None]
    if origin is not None:
        rows, columns = rows + origin[:, 1:], columns + origin[:, :1]
    first_row = torch.arange(batch, device=maps.device)[:, None] * height
    index = (first_row + rows % height)[:, :, None] * width + (columns % width)[:, None, :]
    pixels = maps.permute(0, 2, 3, 1).reshape(-1, channels).index_select(0, index.flatten())
    return pixels.view(*index.shape, channels).permute(0, 3, 1, 2)


def roll(maps: Tensor, shift: Tensor) -> Tensor:
    """Move each of (B, C, H, W) maps right and down by its own (B, 2) whole cells."""
    return wrapped_window(maps, origin=-shift)


def subpixel_roll(maps: Tensor, shift: Tensor, kernel: Literal["bilinear", "cubic"]) -> Tensor:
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


class CircularConv2d(nn.Conv2d):
    """`nn.Conv2d` with circular padding, which may be wider than the map."""

    def forward(self, maps: Tensor) -> Tensor:
        maps = wrapped_window(maps, (int(self.padding[0]), int(self.padding[1])))
        return F.conv2d(maps, self.weight, self.bias, self.stride, 0, self.dilation, self.groups)


class CircularConvTranspose2d(nn.ConvTranspose2d):
    """`nn.ConvTranspose2d` whose output, `stride` times the input's size, wraps around."""

    def forward(self, maps: Tensor, output_size: list[int] | None = None) -> Tensor:
        spread = F.conv_transpose2d(maps, self.weight, None, self.stride, groups=self.groups)
        for axis, dim in enumerate((2, 3)):
            size = maps.shape[dim] * self.stride[axis]
            spread = _fold(spread, dim, int(self.padding[axis]), size)
        return spread if self.bias is None else spread + self.bias[:, None, None]


def _fold(maps: Tensor, dim: int, start: int, size: int) -> Tensor:
    """Keep `size` cells from `start`, adding what overhangs each end to the other."""
    overhang = maps.shape[dim] - start - size
    before, head, middle, tail, after = maps.split(
        [start, overhang, size - start - overhang, start, overhang], dim
    )
    return torch.cat([head + after, middle, tail + before], dim)


class CircularMaxPool2d(nn.MaxPool2d):
    """`nn.MaxPool2d`, with one `padding` for both axes, that wraps around."""

    padding: int

    def forward(self, maps: Tensor) -> Tensor:
        maps = wrapped_window(maps, (self.padding, self.padding))
        return F.max_pool2d(maps, self.kernel_size, self.stride)


def make_circular(network: nn.Module) -> None:
    """Make every layer of `network` wrap around, keeping its parameters and their names."""
    for layer in network.modules():
        for stock, circular in (
            (nn.Conv2d, CircularConv2d),
            (nn.ConvTranspose2d, CircularConvTranspose2d),
            (nn.MaxPool2d, CircularMaxPool2d),
        ):
            if isinstance(layer, stock):
                layer.__class__ = circular
    for parameter in network.parameters():
        if parameter.ndim == 4:  # the layout of the maps, so that no conv has to reorder
            parameter.data = parameter.data.contiguous(memory_format=torch.channels_last)
