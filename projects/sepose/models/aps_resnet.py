"""ResNet with adaptive polyphase sampling and circular padding."""

import copy
import math
from typing import Any, Literal, get_args

import torch
from mmpose.models.backbones import ResNet
from mmpose.registry import MODELS
from torch import Tensor

from sepose.errors import InputError, require_choice
from sepose.nn import APSDown, make_circular
from sepose.ops.circular import roll
from sepose.ops.polyphase import PhasedFeatures

PhaseSource = Literal["input", "output"]


@MODELS.register_module()
class APSResNet(ResNet):
    """MMPose's `ResNet`, with the same arguments, parameters and key names, made equivariant.

    Each stride-2 block takes one phase, which both of its branches share.

    Args:
        taper: weigh each phase's energy toward the crop's middle, so that the pixels which a real
            shift brings in cannot outvote the person. Circular shifts are then no longer exact.
        phase_from: 'output' runs each strided layer without its stride first, and judges the
            phases of that, as APS does. 'input' spares that pass.
        **options: as for `ResNet`.
    """

    def __init__(
        self, depth: int, taper: bool = False, phase_from: PhaseSource = "input", **options: Any
    ) -> None:
        super().__init__(depth, **options)
        if not set(self.strides) <= {1, 2}:
            raise InputError(f"APSResNet's strides must be 1 or 2, not {self.strides}")
        self.total_stride = 4 * math.prod(self.strides)
        require_choice("APSResNet's phase_from", phase_from, get_args(PhaseSource))
        self.phase_from = phase_from
        for part in self.children():
            make_circular(part).to(memory_format=torch.channels_last)  # as a gather gives maps
        self.down = APSDown(taper)

    def forward(self, x: Tensor) -> tuple[PhasedFeatures, ...]:
        """(B, 3, H, W) crops to features and their phases, for each of `out_indices`."""
        height, width = x.shape[-2:]
        if height % self.total_stride or width % self.total_stride:
            raise InputError(
                f"the input size {width}×{height} is not a multiple of APSResNet's stride, "
                f"{self.total_stride}: change the codec's and TopdownAffine's input_size"
            )
        phases: list[Tensor] = []
        stem = (
            [layer for layer in self.stem.modules() if not list(layer.children())]
            if self.deep_stem
            else [self.conv1, self.norm1, self.relu]
        )
        x = self._through([*stem, self.maxpool], x, phases)
        outputs = []
        for index, (name, stride) in enumerate(zip(self.res_layers, self.strides, strict=True)):
            first, *others = getattr(self, name)
            x = self._halving_block(first, x, phases) if stride == 2 else first(x)
            for block in others:
                x = block(x)
            if index in self.out_indices:
                outputs.append(PhasedFeatures(x, torch.stack(phases, 1)))
        return tuple(outputs)

    def _halving_block(self, block: Any, x: Tensor, phases: list[Tensor]) -> Tensor:
        if self.phase_from == "input":
            return block(self._aligned(x, x, phases))
        branch = [block.conv1, block.norm1, block.relu, block.conv2, block.norm2]
        if hasattr(block, "conv3"):
            branch += [block.relu, block.conv3, block.norm3]
        residual = self._through(branch, x, phases)
        return block.relu(residual + block.downsample(roll(x, -phases[-1])))

    def _through(self, layers: list[Any], x: Tensor, phases: list[Tensor]) -> Tensor:
        for layer in layers:
            if getattr(layer, "stride", 1) in (2, (2, 2)):
                judged = x if self.phase_from == "input" else _without_stride(layer, x)
                x = self._aligned(x, judged, phases)
            x = layer(x)
        return x

    def _aligned(self, x: Tensor, judged: Tensor, phases: list[Tensor]) -> Tensor:
        """Move `x` so that a stride keeps `judged`'s strongest phase, and add that to `phases`."""
        phases.append(self.down.choose(judged, phases))
        return roll(x, -phases[-1])


@torch.no_grad()
def _without_stride(layer: Any, x: Tensor) -> Tensor:
    dense = copy.copy(layer)
    dense.stride = (1, 1)
    return dense(x)
