"""How well a model does on the people who were held back."""

from typing import Any

import numpy as np
import torch
from mmengine.dataset import BaseDataset, pseudo_collate
from tabulate import tabulate
from tqdm import tqdm

from sepose.evaluation.accuracy import correct_joints, pck
from sepose.evaluation.disturbances import list_disturbances
from sepose.evaluation.measure import measure_equivariance
from sepose.training.finetuning.skeleton import Skeleton

_EE_PEOPLE = 50
_ROWS = {
    "old_joints": "PCK, joints that it had",
    "new_joints": "PCK, new joints",
    "ee": "Median window EE, in pixels",
}


@torch.no_grad()
def score(model: Any, dataset: BaseDataset, skeleton: Skeleton) -> dict:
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
        "old_joints": accuracy(~skeleton.is_new),
        "new_joints": accuracy(skeleton.is_new),
        "ee": float(np.nanmedian([errors[shift] for errors in people])),
        "joints": {joint: accuracy([place]) for place, joint in enumerate(skeleton.joints)},
    }


def comparison(before: dict, after: dict, skeleton: Skeleton) -> str:
    """A table of two results of `score`."""
    rows = [(title, before[key], after[key]) for key, title in _ROWS.items()]
    new = np.array(skeleton.joints)[skeleton.is_new]
    rows[2:2] = [(f"- {joint}", before["joints"][joint], after["joints"][joint]) for joint in new]
    measured = [row for row in rows if row[1] is not None]
    return tabulate(measured, ["Held back", "Before", "After"], floatfmt=".1f")
