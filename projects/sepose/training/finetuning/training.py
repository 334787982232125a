"""Training in a staging folder, with scores on the held-back people before and after."""

import contextlib
import io
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.config import Config
from mmengine.dataset import BaseDataset, pseudo_collate
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmpose.registry import DATASETS
from tabulate import tabulate
from tqdm import tqdm

from sepose.errors import BAD_CONFIG, InputError, blaming
from sepose.evaluation.accuracy import correct_joints, pck
from sepose.evaluation.disturbances import list_disturbances
from sepose.evaluation.measure import measure_equivariance
from sepose.loading.data_paths import move_data_root
from sepose.loading.models import load_model
from sepose.training.finetuning.recipe import WEIGHTS
from sepose.training.finetuning.transfer import Transfer
from sepose.training.jobs import train

_EE_PEOPLE = 50
_ROWS = {
    "old_joints": "PCK, joints that it had",
    "new_joints": "PCK, new joints",
    "ee": "Median window EE, in pixels",
}


class _Progress(Hook):
    def before_train(self, runner: Runner) -> None:
        self.bar = tqdm(desc="Training", total=runner.max_iters, unit="step", mininterval=2)

    def after_train_iter(self, runner: Runner, *_: Any, **__: Any) -> None:
        self.bar.update()

    def after_train(self, runner: Runner) -> None:
        self.bar.close()


def train_and_score(
    cfg: Config, weights: dict, transfer: Transfer, folder: Path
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
        before = _score(model, held, transfer)
        model.load_state_dict(train(cfg, hooks=[_Progress()]).model.state_dict())
    state = {name: tensor.cpu() for name, tensor in model.state_dict().items()}
    if not all(tensor.isfinite().all() for tensor in state.values()):
        raise InputError(f"{cfg.filename}: training diverged. Try --no-train-backbone")
    torch.save(
        {"state_dict": state, "meta": {"dataset_meta": model.dataset_meta}}, folder / WEIGHTS
    )
    return before, _score(model, held, transfer)


@torch.no_grad()
def _score(model: Any, dataset: BaseDataset, transfer: Transfer) -> dict:
    """PCK at a tenth of the box, which is None where nothing is labelled, and EE."""
    samples = [
        model.test_step(pseudo_collate([dataset[index]]))[0].to_dict()
        for index in tqdm(range(len(dataset)), "Testing", mininterval=2, delay=2)
    ]
    correct = correct_joints(samples)

    def accuracy(joints: Any) -> float | None:
        return None if np.isnan(correct[:, joints]).all() else pck(correct[:, joints])

    (shift,) = list_disturbances(["window"], [1])
    people = measure_equivariance(model, dataset, [shift], range(min(len(dataset), _EE_PEOPLE)))
    return {
        "old_joints": accuracy(~transfer.is_new),
        "new_joints": accuracy(transfer.is_new),
        "ee": float(np.nanmedian([errors[shift] for errors in people])),
        "joints": {joint: accuracy([place]) for place, joint in enumerate(transfer.skeleton)},
    }


def comparison(before: dict, after: dict, transfer: Transfer) -> str:
    """A table of the two results of `train_and_score`."""
    rows = [(title, before[key], after[key]) for key, title in _ROWS.items()]
    new = np.array(transfer.skeleton)[transfer.is_new]
    rows[2:2] = [(f"- {joint}", before["joints"][joint], after["joints"][joint]) for joint in new]
    measured = [row for row in rows if row[1] is not None]
    return tabulate(measured, ["Held back", "Before", "After"], floatfmt=".1f")
