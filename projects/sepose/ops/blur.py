"""Blur pooling (Zhang, 2019): low-pass filter a map before a stride drops its pixels."""

from torch import Tensor, nn
from torch.nn import functional as F


def blur_and_halve(maps: Tensor) -> Tensor:
    """Filter (B, C, H, W) maps by [1, 2, 1] / 4 along each axis, and keep the even cells."""
    # Two box filters, since a depthwise conv's gradient is very slow in bfloat16 on a CPU.
    return F.avg_pool2d(F.avg_pool2d(F.pad(maps, (1, 1, 1, 1), "replicate"), 2, stride=1), 2)


class BlurThenConv2d(nn.Conv2d):
    """`nn.Conv2d` on the blurred and halved input."""

    def forward(self, maps: Tensor) -> Tensor:
        return super().forward(blur_and_halve(maps))


class BlurHalving(nn.Module):
    """`blur_and_halve` as a layer."""

    def forward(self, maps: Tensor) -> Tensor:
        return blur_and_halve(maps)
