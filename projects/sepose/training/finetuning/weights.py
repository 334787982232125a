"""Carrying a model's weights over to another skeleton."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmengine.config import Config
from mmpose.registry import MODELS
from torch import Tensor

from sepose.errors import InputError

_COUNTS = ("out_channels", "num_joints", "num_keypoints")


def resized_head(cfg: Config, old: int, new: int) -> dict:
    """The settings of a head of `old` joints that give it `new` ones."""
    head = cfg.model.head.get("pose_cfg", cfg.model.head)
    # Some heads have several maps for each joint.
    counts = {key: head[key] // old * new for key in _COUNTS if head.get(key) in (old, 3 * old)}
    if not counts:
        raise InputError(f"{cfg.filename}: its head has no {' or '.join(_COUNTS[:2])} of {old}")
    return {"pose_cfg": counts} if "pose_cfg" in cfg.model.head else counts


def joint_axes(model: Any, count: int) -> dict[str, list[int]]:
    """The axes of the head's tensors that run over its `count` joints, found by adding one."""
    wider = Config({"head": copy.deepcopy(model.cfg.model.head)})
    wider.merge_from_dict({"head": resized_head(model.cfg, count, count + 1)})
    shapes = {name: t.shape for name, t in MODELS.build(wider.head).state_dict().items()}
    axes = {
        f"head.{name}": np.flatnonzero(np.not_equal(tensor.shape, shapes[name])).tolist()
        for name, tensor in model.head.state_dict().items()
    }
    return {name: own for name, own in axes.items() if own}


def transplanted(
    state: dict[str, Tensor], axes: dict[str, list[int]], count: int, sources: Sequence[int]
) -> dict[str, Tensor]:
    """Weights for a model whose joint j answers as joint `sources[j]` of `count` did."""
    state = copy.copy(state)
    for name, own in axes.items():
        for axis in own:
            by_joint = state[name].cpu().unflatten(axis, (count, -1))
            state[name] = by_joint.index_select(axis, torch.tensor(sources)).flatten(axis, axis + 1)
    return state


def nearest_joints(predicted: np.ndarray, labels: np.ndarray, sides: np.ndarray) -> list[int]:
    """For each joint of (N, K, 3) labels, the usually nearest of (N, J, 2) predicted ones."""
    nearest = []
    for joint in labels.swapaxes(0, 1):
        gaps = np.linalg.norm(predicted - joint[:, None, :2], axis=-1) / sides[:, None]
        nearest.append(int(gaps[joint[:, 2] > 0].clip(max=0.5).sum(0).argmin()))
    return nearest


def usual_size(tensors: Sequence[Tensor]) -> float:
    """The root mean square of a typical one among the kernels and matrices of `tensors`."""
    return float(np.median([t.square().mean().sqrt().item() for t in tensors if t.dim() > 1]))
