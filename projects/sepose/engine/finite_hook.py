"""Stopping a run that has diverged, before it overwrites a good checkpoint."""

from typing import Any, NoReturn

import torch
from mmengine.dist import all_reduce
from mmengine.hooks import Hook
from mmengine.runner import Runner

from sepose.engine.runner import latest_checkpoint
from sepose.errors import InputError


class FiniteHook(Hook):
    """Stops every process at a loss that is not finite, and saves no such weights."""

    priority = "HIGHEST"

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        if "loss" not in (outputs or {}):
            return
        loss = outputs["loss"].detach().float().clone()
        all_reduce(loss)
        if not loss.isfinite():
            _stop(runner, f"the loss is {loss.item()}")

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        # A step can spoil the weights while its own loss is still finite.
        for name, values in checkpoint["state_dict"].items():
            if isinstance(values, torch.Tensor) and values.isnan().any():
                _stop(runner, f"{name} is nan")


def _stop(runner: Runner, fault: str) -> NoReturn:
    kept = latest_checkpoint(runner.work_dir)
    saved = f"The last good checkpoint is {kept}" if kept else "Nothing has been saved"
    raise InputError(
        f"{runner.cfg.filename}: training stopped at iteration {runner.iter + 1}, since {fault}. "
        f"Try a lower learning rate. {saved}"
    )
