"""For a model that cannot be one graph: its layers go to a faster runtime, and the rest stays."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from mmpose.models import heads
from torch import Tensor, nn

from sepose.deploy.tracing import BATCH, trace
from sepose.errors import BAD_CONFIG, InputError, blaming
from sepose.models import APSPoseEstimator, BlazeHead, BlazePoseHead, SSPHead, SteadyHead
from sepose.motion.inference.runtimes import open_session

# The one method through which each head's `predict` reaches its layers. Subclasses come first.
_HEAD_STEPS = {
    SSPHead: "sampled_maps",
    SteadyHead: "logits",
    BlazePoseHead: "outputs",
    BlazeHead: "logits",
    **dict.fromkeys(
        (heads.HeatmapHead, heads.RegressionHead, heads.RTMCCHead, heads.RTMWHead, heads.SimCCHead),
        "forward",
    ),
}


class _Network(nn.Module):
    def __init__(self, model: Any, head_step: str) -> None:
        super().__init__()
        self.model, self.head_step = model, head_step

    def forward(self, crops: Tensor) -> Any:
        return getattr(self.model.head, self.head_step)(self.model.extract_feat(crops))


class _Converted(nn.Module):
    def __init__(
        self, network: nn.Module, example: Tensor, free_axes: Mapping[int, str], runtime: str
    ) -> None:
        super().__init__()
        self.session = open_session(trace(network, {"images": example}, (), free_axes), runtime)

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        return tuple(map(torch.from_numpy, self.session(images.contiguous().numpy())))


def accelerated_pose(model: Any, input_size: Sequence[int], runtime: str) -> Any:
    """A stand-in for `model`, which only predicts, and only on crops of `input_size`."""
    step = next((name for kind, name in _HEAD_STEPS.items() if isinstance(model.head, kind)), None)
    if step is None or isinstance(model, APSPoseEstimator):
        raise InputError(f"{model.cfg.filename}: {runtime} cannot run {type(model.head).__name__}")
    seeded = torch.Generator().manual_seed(0)
    probe = torch.randn(3, 3, int(input_size[1]), int(input_size[0]), generator=seeded)
    with blaming(model.cfg.filename, f"{runtime} cannot run it", BAD_CONFIG):
        network = _Network(model, step)
        converted = _Converted(network, probe[:2], BATCH, runtime)
        found = converted(probe)[0]  # another batch size, which a layer may have fixed in the trace
        if runtime != "openvino-bfloat16":  # whose rounding can rightly flip a phase
            _require_same(found, network, probe)
    head = copy.copy(model.head)  # what is left of it takes the converted layers' outputs
    setattr(head, step, lambda outputs: outputs[0] if len(outputs) == 1 else outputs)
    return _with_parts(model, backbone=converted, neck=None, head=head)


def accelerated_detector(model: Any, runtime: str) -> Any:
    """Only a plain ResNet backbone moves: its trace holds for images of any size."""
    backbone: Any = getattr(model, "backbone", None)
    if type(backbone).__name__ != "ResNet" or backbone.dcn is not None or backbone.plugins:
        return model
    axes = {**BATCH, 2: "height", 3: "width"}
    converted = _Converted(backbone, torch.zeros(1, 3, 64, 64), axes, runtime)
    return _with_parts(model, backbone=converted)


def _with_parts(model: nn.Module, **parts: nn.Module | None) -> nn.Module:
    twin = copy.copy(model)
    twin._modules = {**model._modules, **parts}
    return twin


@torch.no_grad()
def _require_same(found: Tensor, network: nn.Module, probe: Tensor) -> None:
    outputs = network(probe)
    expected = (outputs if isinstance(outputs, Tensor) else outputs[0]).flatten(1)
    if not ((found.flatten(1) - expected).norm(dim=1) / expected.norm(dim=1)).median() < 1e-3:
        raise ValueError("its results differ from PyTorch's")
