"""ResNet with adaptive polyphase sampling and circular padding."""

import math
from typing import Any

import torch
from mmpose.models.backbones import ResNet
from mmpose.registry import MODELS
from torch import Tensor

from sepose.errors import InputError
from sepose.ops.circular import make_circular
from sepose.ops.polyphase import PhasedFeatures, align_to_strongest_phase, hann_weights


@MODELS.register_module()
class APSResNet(ResNet):
    """MMPose's `ResNet`, with the same arguments, parameters and key names, made equivariant.

    Each stride-2 block takes one phase from its input, so both of its branches share it.

    Args:
        taper: weigh each phase's energy toward the crop's middle, so that the pixels which a real
            shift brings in cannot outvote the person. Circular shifts are then no longer exact.
        **options: as for `ResNet`.
    """

    def __init__(self, depth: int, taper: bool = False, **options: Any) -> None:
        super().__init__(depth, **options)
        if not set(self.strides) <= {1, 2}:
            raise InputError(f"APSResNet's strides must be 1 or 2, not {self.strides}")
        self.total_stride = 4 * math.prod(self.strides)
        self.taper = taper
        make_circular(self)

    def forward(self, x: Tensor) -> tuple[PhasedFeatures, ...]:
        """(B, 3, H, W) crops to features and their phases, for each of `out_indices`."""
        height, width = x.shape[-2:]
        if height % self.total_stride or width % self.total_stride:
            raise InputError(
                f"the input size {width}×{height} is not a multiple of APSResNet's stride, "
                f"{self.total_stride}: change the codec's and TopdownAffine's input_size"
            )
        phases: list[Tensor] = []

        def aligned(maps: Tensor) -> Tensor:
            weights = hann_weights(maps, phases) if self.taper else None
            maps, phase = align_to_strongest_phase(maps, weights)
            phases.append(phase)
            return maps

        x = aligned(x)
        x = self.stem(x) if self.deep_stem else self.relu(self.norm1(self.conv1(x)))
        x = self.maxpool(aligned(x))
        outputs = []
        for index, (name, stride) in enumerate(zip(self.res_layers, self.strides, strict=True)):
            x = getattr(self, name)(aligned(x) if stride == 2 else x)
            if index in self.out_indices:
                outputs.append(PhasedFeatures(x, torch.stack(phases, 1)))
        return tuple(outputs)
