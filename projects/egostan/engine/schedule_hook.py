"""The 2D stage, the 3D stage, and stopping early."""

from typing import Any

import numpy as np
from mmengine.hooks import Hook
from mmengine.runner import EpochBasedTrainLoop, Runner
from mmpose.registry import HOOKS

from sepose.engine.runner import bare_model

_VALIDATED_AT = "egostan_validated_at"


@HOOKS.register_module()
class EgoSTANScheduleHook(Hook):
    """Trains on the 2D loss alone at first, and on the 3D loss after that.

    Validation waits for the second stage. So, then, does all that reads it: early stopping, the
    choice of best checkpoint and `ReduceOnPlateauLR`. A resumed run takes its stage from the
    iteration, and its patience and last validation from the checkpoint's message hub.

    Args:
        iters_2d: the length of the first stage.
        freeze_2d: in the second stage, train the lifter alone. BatchNorm's statistics freeze too.
        patience: stop after this many validations without a new best. None never stops.
        monitor: the validation metric to minimise.
    """

    priority = "LOWEST"  # it may validate in `before_train`, so the other hooks must be ready

    def __init__(
        self,
        iters_2d: int,
        freeze_2d: bool = False,
        patience: int | None = None,
        monitor: str = "MPJPE",
    ) -> None:
        self.iters_2d, self.freeze_2d = iters_2d, freeze_2d
        self.patience, self.monitor = patience, monitor

    def before_train(self, runner: Runner) -> None:
        loop = runner.train_loop
        by_epoch = isinstance(loop, EpochBasedTrainLoop)
        iters_per_step = len(loop.dataloader) if by_epoch else 1
        loop.val_begin = max(loop.val_begin, self.iters_2d // iters_per_step + 1)
        if runner.max_iters <= self.iters_2d:
            runner.logger.warning(
                f"This run has {runner.max_iters} iterations, and the first {self.iters_2d} are 2D "
                "only, so it will not learn 3D. Lower default_hooks.schedule.iters_2d."
            )
        step = runner.epoch if by_epoch else runner.iter
        due = step % loop.val_interval == 0 or runner.iter == runner.max_iters
        missed = runner.message_hub.get_info(_VALIDATED_AT) != runner.iter
        # A checkpoint is saved before the validation that follows it, which a resume would skip.
        if runner.val_loop is not None and step >= loop.val_begin and due and missed:
            runner.val_loop.run()
        self._stop_if_stalled(runner)

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        model, second_stage = bare_model(runner), runner.iter >= self.iters_2d
        frozen = second_stage and self.freeze_2d
        model.head.trains_2d, model.head.trains_3d = not frozen, second_stage
        if frozen:  # on every iteration, since the loop keeps switching training mode back on
            for part in (model.backbone, model.head.heatmap_layers):
                part.requires_grad_(False).eval()
        if runner.iter == self.iters_2d:
            runner.logger.info("The 2D stage is over. The 3D loss is on from here.")

    def before_val_epoch(self, runner: Runner) -> None:
        # A new best makes MMEngine save the last checkpoint again, with this validation in it.
        runner.message_hub.update_info(_VALIDATED_AT, runner.iter)

    def after_val_epoch(self, runner: Runner, metrics: dict | None = None) -> None:
        self._stop_if_stalled(runner)

    def _stop_if_stalled(self, runner: Runner) -> None:
        history = runner.message_hub.log_scalars.get(f"val/{self.monitor}")
        if self.patience is None or history is None:
            return
        errors = np.nan_to_num(history.data[0], nan=np.inf)
        if len(errors) - 1 - errors.argmin() >= self.patience:
            runner.logger.info(
                f"Stopping: no better {self.monitor} in {self.patience} validations."
            )
            runner.train_loop.stop_training = True
