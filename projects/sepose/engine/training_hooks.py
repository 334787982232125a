"""Hooks that keep training from spoiling a model."""

import os
from collections.abc import Sequence
from typing import Any, NoReturn

import torch
from mmengine.dist import all_reduce
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmpose.registry import HOOKS
from torch import nn

from sepose.engine.runner import bare_model, latest_checkpoint
from sepose.errors import InputError

MOST_OVERFLOWS = 20  # steps in a row


class FiniteHook(Hook):
    """Stops every process at a loss that is not finite, and saves no such weights.

    In float16, the loss scaler skips a step that overflows, so only a run of those is a fault.
    """

    priority = "HIGHEST"

    def before_train(self, runner: Runner) -> None:
        self._not_ours = None if runner.iter else _stamp(runner)  # left by an earlier run
        self._overflows = 0

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        if "loss" not in (outputs or {}):
            return
        loss = outputs["loss"].detach().float().clone()
        all_reduce(loss)
        self._overflows = 0 if loss.isfinite() else self._overflows + 1
        scaler = getattr(runner.optim_wrapper, "loss_scaler", None)
        if self._overflows > (MOST_OVERFLOWS if scaler and scaler.is_enabled() else 0):
            self._stop(runner, f"the loss is {loss.item()}")

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        # A step can spoil the weights while its own loss is still finite.
        for name, values in checkpoint["state_dict"].items():
            if isinstance(values, torch.Tensor) and values.isnan().any():
                self._stop(runner, f"{name} is nan")

    def _stop(self, runner: Runner, fault: str) -> NoReturn:
        advice = "Nothing has been saved. Try a lower learning rate"
        if (latest := _stamp(runner)) and latest != self._not_ours:
            advice = (
                "Try a lower learning rate from the last checkpoint, but without --resume, which "
                f"restores the rate: --cfg-options load_from={latest[0]}"
            )
        raise InputError(
            f"{runner.cfg.filename}: training stopped at iteration {runner.iter + 1}, "
            f"since {fault}. {advice}"
        )


def _stamp(runner: Runner) -> tuple[str, float] | None:
    path = latest_checkpoint(runner.work_dir)
    return (path, os.path.getmtime(path) if os.path.isfile(path) else 0) if path else None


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
