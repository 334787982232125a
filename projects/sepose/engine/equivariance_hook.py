"""The hook that measures EE."""

from pathlib import Path
from typing import Any

from mmengine.dist import get_dist_info
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmpose.models import TopdownPoseEstimator
from mmpose.registry import DATASETS, HOOKS
from tqdm import tqdm

from sepose.engine.runner import bare_model
from sepose.errors import InputError
from sepose.evaluation.equivariance_error import EquivarianceError
from sepose.evaluation.fixed_pose import FixedPose
from sepose.evaluation.measure import input_size_of, measure_equivariance
from sepose.loading.codec_configs import warn_of_codec_disagreement


@HOOKS.register_module()
class EquivarianceHook(Hook):
    """Adds EE to the test metrics of any top-down model.

    Validation gets EE only if `val_evaluator` lists an `EquivarianceError`.

    Args:
        **options: of `EquivarianceError`, used unless `test_evaluator` lists its own.
    """

    priority = "LOW"  # after EMAHook has swapped its weights in

    def __init__(self, **options: Any) -> None:
        self.metric = EquivarianceError(**options)

    def before_run(self, runner: Runner) -> None:
        warn_of_codec_disagreement(runner.cfg)  # MMPose's own scripts run none of our checks

    def before_test_epoch(self, runner: Runner) -> None:
        metrics = runner.test_loop.evaluator.metrics
        if not any(isinstance(metric, EquivarianceError) for metric in metrics):
            metrics.append(self.metric)
        _measure(runner, "test")

    def before_val_epoch(self, runner: Runner) -> None:
        _measure(runner, "val")


def _measure(runner: Runner, phase: str) -> None:
    loop = getattr(runner, f"{phase}_loop")
    for metric in loop.evaluator.metrics:
        if not isinstance(metric, EquivarianceError):
            continue
        model = bare_model(runner)
        if not isinstance(model, TopdownPoseEstimator):
            raise InputError(f"EE needs a top-down model, not a {type(model).__name__}")
        loader, dataset = loop.dataloader, loop.dataloader.dataset
        if getattr(dataset, "bbox_file", None):  # a detector's boxes carry no labels
            dataset = DATASETS.build(
                {**runner.cfg[f"{phase}_dataloader"].dataset, "bbox_file": None}
            )
        rank, processes = get_dist_info()
        people = range(rank, len(dataset), processes)
        errors = measure_equivariance(
            model.eval(),
            dataset,
            metric.disturbances,
            people,
            metric.seed,
            loader.batch_size or 1,
            loader.num_workers,
        )
        progress = tqdm(errors, "EE", len(people), unit="person", mininterval=2, disable=rank > 0)
        measured, everyone = list(progress), range(len(dataset))
        fixed = FixedPose(dataset, input_size_of(dataset))
        metric.receive(
            measured,
            len(dataset),
            Path(runner.log_dir, "ee_curve.png"),
            fixed.errors(metric.disturbances, everyone, metric.seed),
        )
