"""A wide low-pass filter, and convs that read through it."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_TAPS = (1.0, 4.0, 6.0, 4.0, 1.0)


class BinomialBlur(nn.Module):
    """Filter (B, C, H, W) maps by [1, 4, 6, 4, 1] / 16 along each axis, at the given stride."""

    kernel: Tensor

    def __init__(self, channels: int, stride: int) -> None:
        super().__init__()
        taps = torch.tensor(_TAPS) / sum(_TAPS)
        kernel = torch.outer(taps, taps).repeat(channels, 1, 1, 1)
        self.register_buffer("kernel", kernel, persistent=False)
        self.channels, self.stride = channels, stride

    def forward(self, maps: Tensor) -> Tensor:
        # A depthwise conv's gradient is very slow in bfloat16 on a CPU.
        with torch.autocast("cpu", enabled=False):
            maps = maps.to(self.kernel.dtype)
            return F.conv2d(maps, self.kernel, None, self.stride, 2, groups=self.channels)


class _BlurredConv2d(nn.Conv2d):
    blur: BinomialBlur

    def forward(self, maps: Tensor) -> Tensor:
        return super().forward(self.blur(maps))


def blur_input(conv: nn.Conv2d, stride: int) -> None:
    """Make `conv` read its input through a `BinomialBlur`. Its weights keep their names."""
    conv.__class__ = _BlurredConv2d
    conv.blur = BinomialBlur(conv.in_channels, stride)
