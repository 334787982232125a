"""ResNet with blur pooling: the paper's LPF baseline."""

from typing import Any

from mmpose.models.backbones import ResNet
from mmpose.registry import MODELS
from torch import nn

from sepose.errors import InputError
from sepose.ops.blur import BinomialBlur, blur_input


@MODELS.register_module()
class BlurResNet(ResNet):
    """MMPose's `ResNet`, with the same arguments, parameters and key names, anti-aliased.

    Every halving but the first conv's runs at stride 1, and is blurred after its activation.
    """

    def __init__(self, depth: int, **options: Any) -> None:
        super().__init__(depth, **options)
        if not set(self.strides) <= {1, 2} or self.avg_down:
            raise InputError("BlurResNet needs strides of 1 or 2, and avg_down=False")
        halve = BinomialBlur(self.stem_channels, 2, taps=3, replicate=True)
        self.maxpool = nn.Sequential(nn.MaxPool2d(3, stride=1, padding=1), halve)
        for conv in remove_strides(self):
            blur_input(conv, 2, taps=3, replicate=True)


def remove_strides(resnet: ResNet) -> list[nn.Conv2d]:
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
