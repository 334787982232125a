"""The trunk of Google's BlazePose (Bazarevsky and others, 2020), in two sizes."""

from itertools import chain, repeat
from typing import NamedTuple

import torch
from mmengine.model import BaseModule
from mmpose.registry import MODELS
from torch import Tensor, nn

from sepose.errors import require_choice


class _Size(NamedTuple):
    stem: int  # channels
    stages: tuple[tuple[int, int, int, int], ...]  # channels, kernel size, stride and blocks
    narrow_blocks: int  # the first ones, which expand less


_SIZES = {
    "full": _Size(
        16, ((24, 3, 2, 2), (32, 5, 2, 2), (64, 3, 2, 3), (88, 5, 1, 3), (144, 5, 2, 4)), 1
    ),
    "heavy": _Size(
        24, ((32, 3, 2, 4), (56, 5, 2, 4), (112, 3, 2, 6), (160, 5, 1, 6), (272, 5, 2, 8)), 2
    ),
}
_LEVELS = (0, 1, 3)  # the last stages at strides 4, 8 and 16
_NARROW_EXPANSION, _EXPANSION = 4, 6


def pointwise(in_channels: int, out_channels: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(in_channels, out_channels, 1), nn.ReLU6(inplace=True))


def depthwise(channels: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(channels, channels, size, stride, size // 2, groups=channels)
    return nn.Sequential(conv, nn.ReLU6(inplace=True))


class InvertedResidual(nn.Module):
    """MobileNetV2's block, with its norm layers folded into the convs."""

    def __init__(
        self, in_channels: int, out_channels: int, size: int, stride: int, expansion: int
    ) -> None:
        super().__init__()
        wide = in_channels * expansion
        self.expand = pointwise(in_channels, wide)
        self.mix = depthwise(wide, size, stride)
        self.project = nn.Conv2d(wide, out_channels, 1)
        self.has_shortcut = in_channels == out_channels

    def forward(self, maps: Tensor) -> Tensor:
        change = self.project(self.mix(self.expand(maps)))
        return maps + change if self.has_shortcut else change


@MODELS.register_module()
class BlazeNet(BaseModule):
    """From RGB crops in 0 to 1, four levels at strides 4 to 32.

    It has no norm layers, so it can be fine-tuned but is hard to train from random weights.

    Args:
        frozen_stages: how many of the five stages do not learn. From 0, the stem does not either.
        frozen_depthwise: only the 1×1 convs learn. They hold most of the weights, and a step on a
            CPU is a fifth cheaper.
        size: 'full' gives levels of 24, 32, 88 and 864 channels, and 'heavy' of 32, 56, 160 and
            1,632.
    """

    def __init__(
        self,
        frozen_stages: int = -1,
        frozen_depthwise: bool = False,
        init_cfg: dict | None = None,
        size: str = "full",
    ) -> None:
        super().__init__(init_cfg)
        require_choice("BlazeNet's size", size, _SIZES)
        width, stages, narrow_blocks = _SIZES[size]
        self.stem = nn.Sequential(
            nn.Conv2d(3, 24, 3, 2, 1),
            nn.ReLU6(inplace=True),
            depthwise(24),
            nn.Conv2d(24, width, 1),
        )
        self.stages = nn.ModuleList()
        expansions = chain([_NARROW_EXPANSION] * narrow_blocks, repeat(_EXPANSION))
        for channels, kernel, stride, count in stages:
            blocks = nn.Sequential()
            for step in [stride] + [1] * (count - 1):
                blocks.append(InvertedResidual(width, channels, kernel, step, next(expansions)))
                width = channels
            self.stages.append(blocks)
        wide = _EXPANSION * width
        self.top = nn.Sequential(pointwise(width, wide), depthwise(wide))
        for part in [self.stem, *self.stages][: frozen_stages + 1]:
            part.requires_grad_(False)
        for conv in self.modules():
            if frozen_depthwise and isinstance(conv, nn.Conv2d) and conv.groups > 1:
                conv.requires_grad_(False)
        self.to(memory_format=torch.channels_last)  # depthwise convs are far faster so

    def forward(self, crops: Tensor) -> tuple[Tensor, ...]:
        maps, levels = self.stem(crops.contiguous(memory_format=torch.channels_last)), []
        for stage in self.stages:
            maps = stage(maps)
            levels.append(maps)
        return (*(levels[index] for index in _LEVELS), self.top(maps))
