"""Handing a loaded model's network to a faster runtime. Decoding stays in PyTorch."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from mmpose.models import heads
from torch import Tensor, nn

from sepose.deploy.runtimes import BATCH, open_session, trace
from sepose.errors import InputError, blaming
from sepose.models import SSPHead, SteadyHead

# Their `predict` reaches their layers through `forward` alone.
_PLAIN_HEADS = (
    *(heads.HeatmapHead, heads.RegressionHead, heads.RTMCCHead, heads.RTMWHead, heads.SimCCHead),
    SteadyHead,
)


class _Network(nn.Module):
    def __init__(self, model: Any, head_step: str) -> None:
        super().__init__()
        self.model, self.head_step = model, head_step

    def forward(self, crops: Tensor) -> Any:
        return getattr(self.model.head, self.head_step)(self.model.extract_feat(crops))


def accelerate_pose(model: Any, input_size: Sequence[int], runtime: str) -> None:
    """From now on, the model only predicts, and only on crops of `input_size`."""
    if not isinstance(model.head, _PLAIN_HEADS):
        raise InputError(f"{model.cfg.filename}: {runtime} cannot run {type(model.head).__name__}")
    step = "sampled_maps" if isinstance(model.head, SSPHead) else "forward"
    example = torch.zeros(2, 3, int(input_size[1]), int(input_size[0]))
    with blaming(model.cfg.filename, f"{runtime} cannot run it"):
        run = _compiled(_Network(model, step), example, BATCH, runtime)
        run(example[:1])  # a layer may have fixed the batch's size in the trace
    model.extract_feat = run
    setattr(model.head, step, lambda outputs: outputs[0] if len(outputs) == 1 else outputs)


def accelerate_detector(model: Any, runtime: str) -> None:
    """Only a plain ResNet backbone moves: its trace holds for images of any size."""
    backbone: Any = getattr(model, "backbone", None)
    if type(backbone).__name__ == "ResNet" and backbone.dcn is None and not backbone.plugins:
        axes = {**BATCH, 2: "height", 3: "width"}
        backbone.forward = _compiled(backbone, torch.zeros(1, 3, 64, 64), axes, runtime)


def _compiled(
    network: nn.Module, example: Tensor, free_axes: Mapping[int, str], runtime: str
) -> Callable[[Tensor], tuple[Tensor, ...]]:
    session = open_session(trace(network, example, ["images"], free_axes), runtime)
    return lambda images: tuple(map(torch.from_numpy, session(images.contiguous().numpy())))
