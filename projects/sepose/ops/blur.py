"""Blur pooling (Zhang, 2019): low-pass filter a map before a stride drops its pixels."""

from torch import Tensor, nn
from torch.nn import functional as F


def blur_and_halve(maps: Tensor) -> Tensor:
    """Filter (B, C, H, W) maps by [1, 2, 1] / 4 along each axis, and keep the even cells."""
    channels = maps.shape[1]
    taps = maps.new_tensor([0.25, 0.5, 0.25])
    kernel = taps.outer(taps).expand(channels, 1, 3, 3)
    return F.conv2d(F.pad(maps, (1, 1, 1, 1), "replicate"), kernel, stride=2, groups=channels)


class BlurThenConv2d(nn.Conv2d):
    """`nn.Conv2d` on the blurred and halved input."""

    def forward(self, maps: Tensor) -> Tensor:
        return super().forward(blur_and_halve(maps))


class BlurHalving(nn.Module):
    """`blur_and_halve` as a layer."""

    def forward(self, maps: Tensor) -> Tensor:
        return blur_and_halve(maps)
