"""The 2D stage, the 3D stage, and stopping early."""

import math
from typing import Any

import numpy as np
from mmengine.hooks import CheckpointHook, Hook
from mmengine.optim import LinearLR
from mmengine.runner import EpochBasedTrainLoop, Runner
from mmpose.registry import HOOKS

from sepose.engine.runner import bare_model
from sepose.errors import InputError

_VALIDATED_AT = "egostan_validated_at"


@HOOKS.register_module()
class EgoSTANScheduleHook(Hook):
    """Trains on the 2D loss alone at first, and on the 3D loss after that.

    Validation waits for the second stage. So, then, does all that reads it: early stopping, the
    choice of best checkpoint and `ReduceOnPlateauLR`. A resumed run takes its stage from the
    iteration, and its patience and last validation from the checkpoint's message hub.

    Args:
        iters_2d: the length of the first stage, in iterations. It overrides `samples_2d`.
        freeze_2d: in the second stage, train the lifter alone. BatchNorm's statistics freeze too.
        patience: stop after this many validations without a new best. None never stops.
        monitor: the validation metric to minimise.
        samples_2d: the length of the first stage, in samples seen by all the processes together.
            A `LinearLR` warm-up then keeps its length in samples too: its
            `end` is in batches of `auto_scale_lr.base_batch_size`.
        validations_per_epoch: in a loop that counts epochs. A stop still waits for an epoch's end.
    """

    priority = "LOWEST"  # it may validate in `before_train`, so the other hooks must be ready

    def __init__(
        self,
        iters_2d: int | None = None,
        freeze_2d: bool = False,
        patience: int | None = None,
        monitor: str = "MPJPE",
        samples_2d: int | None = None,
        validations_per_epoch: int = 1,
    ) -> None:
        if iters_2d is None and samples_2d is None:
            raise InputError("EgoSTANScheduleHook needs samples_2d or iters_2d")
        self.iters_2d, self.freeze_2d = iters_2d or 0, freeze_2d
        self.samples_2d = samples_2d if iters_2d is None else None
        if validations_per_epoch < 1:
            raise InputError(f"validations_per_epoch is 1 or more, not {validations_per_epoch}")
        self.patience, self.monitor = patience, monitor
        self.validations_per_epoch = validations_per_epoch

    def before_train(self, runner: Runner) -> None:
        loop = runner.train_loop
        if self.samples_2d is not None:
            self._count_in_samples(runner, self.samples_2d)
        by_epoch = isinstance(loop, EpochBasedTrainLoop)
        iters_per_step = len(loop.dataloader) if by_epoch else 1
        loop.val_begin = max(loop.val_begin, self.iters_2d // iters_per_step + 1)
        if runner.max_iters <= self.iters_2d:
            runner.logger.warning(
                f"This run has {runner.max_iters} iterations, and the first {self.iters_2d} are 2D "
                "only, so it will not learn 3D. Lower default_hooks.schedule.iters_2d, or "
                "samples_2d if that is unset."
            )
        step = runner.epoch if by_epoch else runner.iter
        due = step % loop.val_interval == 0 or runner.iter == runner.max_iters
        missed = runner.message_hub.get_info(_VALIDATED_AT) != runner.iter
        # A checkpoint is saved before the validation that follows it, which a resume would skip.
        if runner.val_loop is not None and step >= loop.val_begin and due and missed:
            runner.val_loop.run()
        self._stop_if_stalled(runner)

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        if self._validates_before(runner, batch_idx):
            _validate_within_epoch(runner)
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

    def before_test(self, runner: Runner) -> None:
        head = bare_model(runner).head
        if head.lifter:
            head.require_trained_lifter(runner.cfg.get("load_from") or runner.cfg.filename)

    def _validates_before(self, runner: Runner, batch_idx: int) -> bool:
        loop = runner.train_loop
        if runner.val_loop is None or not isinstance(loop, EpochBasedTrainLoop):
            return False
        interval = len(loop.dataloader) // self.validations_per_epoch
        due = batch_idx in (interval * n for n in range(1, self.validations_per_epoch))
        return due and batch_idx > 0 and runner.iter > self.iters_2d and not loop.stop_training

    def _count_in_samples(self, runner: Runner, samples: int) -> None:
        batch = runner.train_dataloader.batch_sampler.batch_size * runner.world_size
        self.iters_2d = math.ceil(samples / batch)
        if runner.iter:  # the checkpoint has restored the schedulers, already stretched
            return
        stretch = (runner.auto_scale_lr or {}).get("base_batch_size", batch) / batch
        for ramp in runner.param_schedulers or []:
            warms_up = isinstance(ramp, LinearLR) and ramp.start_factor < ramp.end_factor
            if warms_up and not ramp.by_epoch and ramp.begin == 0:
                ramp.end = max(math.ceil(ramp.end * stretch), 2)
                ramp.total_iters = ramp.end - 1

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


def _validate_within_epoch(runner: Runner) -> None:
    savers = {hook: hook.last_ckpt for hook in runner.hooks if isinstance(hook, CheckpointHook)}
    # A new best would replace the last epoch's checkpoint with a state that cannot be resumed.
    for saver in savers:
        saver.last_ckpt = None
    runner.val_loop.run()
    for saver, last in savers.items():
        saver.last_ckpt = last
    runner.model.train()
