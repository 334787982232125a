"""Handing a loaded model's network to a faster runtime. Decoding stays in PyTorch."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from mmpose.models import heads
from torch import Tensor, nn

from sepose.backends.runtimes import BATCH, open_session, trace
from sepose.errors import InputError, blaming
from sepose.models import SSPHead, SteadyHead

# The one method through which each head's `predict` reaches its layers. Subclasses come first.
_HEAD_STEPS = {
    SSPHead: "sampled_maps",
    SteadyHead: "logits",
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


def accelerate_pose(model: Any, input_size: Sequence[int], runtime: str) -> None:
    """From now on, the model only predicts, and only on crops of `input_size`."""
    step = next((name for kind, name in _HEAD_STEPS.items() if isinstance(model.head, kind)), None)
    if step is None:
        raise InputError(f"{model.cfg.filename}: {runtime} cannot run {type(model.head).__name__}")
    seeded = torch.Generator().manual_seed(0)
    probe = torch.randn(3, 3, int(input_size[1]), int(input_size[0]), generator=seeded)
    with blaming(model.cfg.filename, f"{runtime} cannot run it", Exception):
        network = _Network(model, step)
        run = _compiled(network, probe[:2], BATCH, runtime)
        found = run(probe)[0]  # another batch size, which a layer may have fixed in the trace
        if runtime != "openvino-bfloat16":  # whose rounding can rightly flip a phase
            _require_same(found, network, probe)
    model.extract_feat = run
    setattr(model.head, step, lambda outputs: outputs[0] if len(outputs) == 1 else outputs)


def accelerate_detector(model: Any, runtime: str) -> None:
    """Only a plain ResNet backbone moves: its trace holds for images of any size."""
    backbone: Any = getattr(model, "backbone", None)
    if type(backbone).__name__ == "ResNet" and backbone.dcn is None and not backbone.plugins:
        # Boxes are held still anyway, so rounding does them no harm.
        runtime = "openvino-bfloat16" if runtime == "openvino" else runtime
        axes = {**BATCH, 2: "height", 3: "width"}
        backbone.forward = _compiled(backbone, torch.zeros(1, 3, 64, 64), axes, runtime)


@torch.no_grad()
def _require_same(found: Tensor, network: nn.Module, probe: Tensor) -> None:
    outputs = network(probe)
    expected = (outputs if isinstance(outputs, Tensor) else outputs[0]).flatten(1)
    if not ((found.flatten(1) - expected).norm(dim=1) / expected.norm(dim=1)).median() < 1e-3:
        raise ValueError("its results differ from PyTorch's")


def _compiled(
    network: nn.Module, example: Tensor, free_axes: Mapping[int, str], runtime: str
) -> Callable[[Tensor], tuple[Tensor, ...]]:
    session = open_session(trace(network, example, ["images"], free_axes), runtime)
    return lambda images: tuple(map(torch.from_numpy, session(images.contiguous().numpy())))
