"""Blur pooling (Zhang, 2019): low-pass filter a map before a stride drops its pixels."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class BinomialBlur(nn.Module):
    """Filter (B, C, H, W) maps along each axis, at the given stride.

    Args:
        taps: 5 is [1, 4, 6, 4, 1] / 16, and 3 is [1, 2, 1] / 4.
        replicate: pad with the border's values, not with zeros.
    """

    kernel: Tensor

    def __init__(self, channels: int, stride: int, taps: int = 5, replicate: bool = False) -> None:
        super().__init__()
        row = torch.tensor([math.comb(taps - 1, k) for k in range(taps)]) / 2 ** (taps - 1)
        kernel = torch.outer(row, row).repeat(channels, 1, 1, 1)
        self.register_buffer("kernel", kernel, persistent=False)
        self.channels, self.stride, self.margin = channels, stride, taps // 2
        self.replicate = replicate

    def forward(self, maps: Tensor) -> Tensor:
        # A depthwise conv's gradient is very slow in bfloat16 on a CPU.
        with torch.autocast("cpu", enabled=False):
            maps, zeros = maps.to(self.kernel.dtype), self.margin
            if self.replicate:
                maps, zeros = F.pad(maps, (self.margin,) * 4, "replicate"), 0
            return F.conv2d(maps, self.kernel, None, self.stride, zeros, groups=self.channels)


class _BlurredConv2d(nn.Conv2d):
    blur: BinomialBlur

    def forward(self, maps: Tensor) -> Tensor:
        return super().forward(self.blur(maps))


def blur_input(conv: nn.Conv2d, stride: int, taps: int = 5, replicate: bool = False) -> None:
    """Make `conv` read its input through a `BinomialBlur`. Its weights keep their names."""
    conv.__class__ = _BlurredConv2d
    conv.blur = BinomialBlur(conv.in_channels, stride, taps, replicate)
