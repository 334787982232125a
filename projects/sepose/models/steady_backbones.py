"""MMPose's backbones, low-pass filtered wherever they change resolution."""

from typing import Any

import torch
from mmpose.models.backbones import HRNet, ResNet
from mmpose.registry import MODELS
from torch import Tensor, nn
from torch.nn import functional as F

from sepose.errors import InputError
from sepose.nn.layers import BlurPool, blur_input


@MODELS.register_module()
class BlurResNet(ResNet):
    """MMPose's `ResNet`, with the same arguments, parameters and key names, anti-aliased.

    This is the paper's LPF baseline. Every halving but the first conv's runs at stride 1, and is
    blurred after its activation.
    """

    def __init__(self, depth: int, **options: Any) -> None:
        super().__init__(depth, **options)
        if not set(self.strides) <= {1, 2} or self.avg_down:
            raise InputError("BlurResNet needs strides of 1 or 2, and avg_down=False")
        halve = BlurPool(self.stem_channels, 2, taps=3, replicate=True)
        self.maxpool = nn.Sequential(nn.MaxPool2d(3, stride=1, padding=1), halve)
        for conv in _remove_strides(self):
            blur_input(conv, 2, taps=3, replicate=True)


@MODELS.register_module()
class SteadyResNet(ResNet):
    """MMPose's `ResNet`, with the same arguments, parameters and key names, anti-aliased.

    Each halving runs at stride 1, and is blurred after its activation. The first conv, for which
    that would cost too much, runs at two diagonal phases. Frozen stages still update their norm
    statistics, which the blur changes.
    """

    def __init__(self, depth: int, **options: Any) -> None:
        super().__init__(depth, **options)
        if not set(self.strides) <= {1, 2} or self.avg_down or self.deep_stem:
            raise InputError("SteadyResNet needs strides of 1 or 2, and no avg_down or deep_stem")
        self.maxpool = nn.MaxPool2d(3, stride=1, padding=1)
        self.halve = BlurPool(self.stem_channels, 2)
        for conv in _remove_strides(self):
            blur_input(conv, 2)
        self.to(memory_format=torch.channels_last)  # depthwise convs are far faster so

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        phases = torch.cat([x, F.pad(x[..., 1:, 1:], (0, 1, 0, 1), "replicate")])
        phases = phases.contiguous(memory_format=torch.channels_last)
        first, second = self.maxpool(self.relu(self.norm1(self.conv1(phases)))).chunk(2)
        x = self.halve((first + second) / 2)
        levels = []
        for name in self.res_layers:
            x = getattr(self, name)(x)
            levels.append(x)
        return tuple(level for index, level in enumerate(levels) if index in self.out_indices)

    def _freeze_stages(self) -> None:
        super()._freeze_stages()
        for module in self.modules():
            module.training = self.training


@MODELS.register_module()
class SteadyHRNet(HRNet):
    """MMPose's `HRNet`, with the same arguments, parameters and key names, anti-aliased.

    Each strided conv but the first reads blurred maps, and upsampling is bilinear.
    """

    def __init__(self, extra: dict, **options: Any) -> None:
        upsample = {"mode": "bilinear", "align_corners": False}
        super().__init__({**extra, "upsample": upsample}, **options)
        for layer in list(self.modules()):
            if isinstance(layer, nn.Conv2d) and layer.stride == (2, 2) and layer is not self.conv1:
                blur_input(layer, 1)

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        return super().forward(x.contiguous(memory_format=torch.channels_last))


def _remove_strides(resnet: ResNet) -> list[nn.Conv2d]:
    """Run every stage at stride 1. Returns the convs whose input must now be halved instead."""
    halving = []
    for name, stride in zip(resnet.res_layers, resnet.strides, strict=True):
        if stride == 1:
            continue
        block = getattr(resnet, name)[0]
        convs = [layer for layer in block.children() if isinstance(layer, nn.Conv2d)]
        strided = next(index for index, conv in enumerate(convs) if conv.stride == (2, 2))
        convs[strided].stride = block.downsample[0].stride = (1, 1)
        halving += [convs[strided + 1], block.downsample[0]]
    return halving
