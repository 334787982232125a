"""Holding parts of a model still, which keeps a few labels from spoiling what it knows."""

from collections.abc import Sequence
from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmpose.registry import HOOKS
from torch import nn

from sepose.engine.runner import bare_model


@HOOKS.register_module()
class FreezeHook(Hook):
    """Keeps every norm layer's statistics, and all the weights of `parts`, such as 'backbone'."""

    def __init__(self, parts: Sequence[str] = ()) -> None:
        self.parts = parts

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        model = bare_model(runner)  # at each step, since MMEngine calls `train` after validating
        for part in map(model.get_submodule, self.parts):
            part.requires_grad_(False).eval()
        for layer in model.modules():
            if isinstance(layer, nn.modules.batchnorm._BatchNorm):
                layer.eval()
