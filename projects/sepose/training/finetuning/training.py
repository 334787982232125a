"""Training in a staging folder, with scores before and after."""

import contextlib
import io
from pathlib import Path
from typing import Any

import torch
from mmengine.config import Config
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmpose.registry import DATASETS
from tqdm import tqdm

from sepose.errors import BAD_CONFIG, InputError, blaming
from sepose.loading.data_paths import move_data_root
from sepose.loading.models import load_model
from sepose.training.finetuning.recipe import WEIGHTS
from sepose.training.finetuning.scoring import score
from sepose.training.finetuning.skeleton import Skeleton
from sepose.training.jobs import train


class _Progress(Hook):
    def before_train(self, runner: Runner) -> None:
        self.bar = tqdm(desc="Training", total=runner.max_iters, unit="step", mininterval=2)

    def after_train_iter(self, runner: Runner, *_: Any, **__: Any) -> None:
        self.bar.update()

    def after_train(self, runner: Runner) -> None:
        self.bar.close()


def train_and_score(
    cfg: Config, weights: dict, skeleton: Skeleton, folder: Path
) -> tuple[dict, dict]:
    """Score `weights`, train on from them, and score the result, which is left in `folder`."""
    move_data_root(cfg, folder)
    cfg.work_dir, cfg.load_from = str(folder / "training"), str(folder / WEIGHTS)
    cfg.log_level, cfg.default_hooks.checkpoint = "ERROR", None
    if cfg.get("visualizer"):  # later runs in this process inherit it, when `folder` has gone
        cfg.visualizer.vis_backends = None
    cfg.randomness = {"seed": 0}
    cfg.val_cfg = cfg.val_dataloader = cfg.val_evaluator = None
    torch.save(weights, cfg.load_from)
    model = load_model(cfg, cfg.load_from)
    with contextlib.redirect_stdout(io.StringIO()):  # COCO's reader prints
        with blaming(cfg.filename, "cannot load the held-back people", BAD_CONFIG):
            held = DATASETS.build(cfg.test_dataloader.dataset)
        before = score(model, held, skeleton)
        model.load_state_dict(train(cfg, hooks=[_Progress()]).model.state_dict())
    state = {name: tensor.cpu() for name, tensor in model.state_dict().items()}
    if not all(tensor.isfinite().all() for tensor in state.values()):
        raise InputError(f"{cfg.filename}: training diverged. Try --no-train-backbone")
    torch.save(
        {"state_dict": state, "meta": {"dataset_meta": model.dataset_meta}}, folder / WEIGHTS
    )
    return before, score(model, held, skeleton)
