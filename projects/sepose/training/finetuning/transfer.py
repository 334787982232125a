"""Carrying a model over to the labels' skeleton: its joints, its weights and what it knows."""

import copy
import inspect
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from mmengine.config import Config
from mmpose.apis import inference_topdown
from mmpose.registry import MODELS
from torch import Tensor
from tqdm import tqdm

from sepose.errors import InputError
from sepose.models import BlazeHead, BlazePoseHead
from sepose.motion.media.images import read_image
from sepose.motion.skeleton import Skeleton, plain_name, twins
from sepose.motion.tracking.crops import limb_places
from sepose.training.labels.joints import can_mirror, places_by_name
from sepose.training.labels.label_file import Category, Example, rearranged

_COUNTS = ("out_channels", "num_joints", "num_keypoints")
_SAMPLED = 30  # people of each new joint, among whom its nearest old one is sought
_PEOPLE = ("person", "people", "human", "athlete", "player")
_ANIMAL_PART = re.compile(
    "(?<!pony)tail(?!_?bone)|paw|snout|hoof|(?<![os])wing|beak|withers|whisker"
)


@dataclass(frozen=True)
class Transfer:
    """The new model's skeleton, and each joint's place among the labels' and the old model's."""

    skeleton: Skeleton
    in_labels: list[int | None]
    in_start: list[int | None]

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """The joints that swap in a mirror. With none, images are never mirrored."""
        places = enumerate(twins(self.skeleton)) if can_mirror(self.skeleton) else ()
        return [(self.skeleton[a], self.skeleton[b]) for a, b in places if a < b]

    @property
    def is_new(self) -> np.ndarray:
        return np.array([place is None for place in self.in_start])

    def arranged(self, people: Sequence[Example]) -> list[Example]:
        """Those of `people` who have any of these joints, with their labels in this order."""
        moved = [p._replace(points=rearranged(p.points, self.in_labels)) for p in people]
        return [person for person in moved if person.points[:, 2].any()]


def plan_transfer(given: Skeleton, labelled: np.ndarray, old: Skeleton, keep_all: bool) -> Transfer:
    """The labels' joints, `given`, spelt as the `old` model's where those match.

    A new joint that is not `labelled` is left out. `keep_all` puts all the model's first.
    """
    spellings = dict(zip(places_by_name(old, given), old, strict=True))
    own = [spellings.get(place, joint) for place, joint in enumerate(given)]
    names = [joint for joint, known in zip(own, labelled, strict=True) if known or joint in old]
    if keep_all:
        names = list(dict.fromkeys([*old, *names]))
    bones = [(own[a], own[b]) for a, b in given.links]
    if keep_all or not bones:
        bones += [(old[a], old[b]) for a, b in old.links]
    unique = {frozenset(bone): bone for bone in bones if {*bone} <= {*names}}
    return Transfer(
        Skeleton.of(names, [(names.index(a), names.index(b)) for a, b in unique.values()]),
        [own.index(j) if j in own and labelled[own.index(j)] else None for j in names],
        [old.index(joint) if joint in old else None for joint in names],
    )


def likely_subject(kind: Category, transfer: Transfer, start: str) -> str:
    """What the boxes hold, where the starting model's hold a `start`."""
    if kind.name.lower() in _PEOPLE:
        return "person"
    if start == "person" and limb_places(transfer.skeleton):
        return start  # a tail is then a ski's or a board's
    if any(_ANIMAL_PART.search(plain_name(joint)) for joint in kind.skeleton):
        return "animal"
    return kind.name if transfer.is_new.all() else start


def _predicted(model: Any, people: Sequence[Example], task: str) -> np.ndarray:
    """(N, K, 3): x, y and score."""
    poses = []
    for person in tqdm(people, task, mininterval=2, delay=2):
        found = inference_topdown(model, read_image(person.image), person.box[None])[0]
        poses.append(
            np.c_[found.pred_instances.keypoints[0], found.pred_instances.keypoint_scores[0]]
        )
    return np.array(poses)


def source_joints(start: Any, people: Sequence[Example], transfer: Transfer) -> list[int]:
    """The old joint that each starts as: that of its name, or else the nearest."""
    labels, new = np.array([person.points for person in people]), np.flatnonzero(transfer.is_new)
    places = sorted({n for joint in new for n in np.flatnonzero(labels[:, joint, 2])[:_SAMPLED]})
    sources: list = list(transfer.in_start)
    if places:
        predicted = _predicted(start, [people[n] for n in places], "Placing new joints")
        sides = np.array([np.ptp(people[n].box.reshape(2, 2), axis=0).max() for n in places])
        for joint in new:
            own = labels[places, joint]
            gaps = np.linalg.norm(predicted[..., :2] - own[:, None, :2], axis=-1) / sides[:, None]
            sources[joint] = int(gaps[own[:, 2] > 0].clip(max=0.5).sum(0).argmin())
    return sources


def with_model_labels(
    start: Any, people: list[Example], transfer: Transfer, min_score: float
) -> list[Example]:
    """The model labels its own joints that the files never do, or it would forget them."""
    kept = [place for place, own in enumerate(transfer.in_labels) if own is None]
    if kept:
        poses = _predicted(start, people, "Labelling old joints")
        for person, pose in zip(
            people, poses[:, [transfer.in_start[n] for n in kept]], strict=True
        ):
            person.points[kept] = np.c_[pose[:, :2], np.ones(len(kept))] * (pose[:, 2:] > min_score)
    return people


def resized_head(cfg: Config, old: int, new: int) -> dict:
    """The settings of a head of `old` joints that give it `new` ones."""
    head = cfg.model.head.get("pose_cfg", cfg.model.head)
    # Some heads have several maps for each joint.
    counts = {key: head[key] // old * new for key in _COUNTS if head.get(key) in (old, 3 * old)}
    if not counts:
        raise InputError(f"{cfg.filename}: its head has no {' or '.join(_COUNTS[:2])} of {old}")
    return {"pose_cfg": counts} if "pose_cfg" in cfg.model.head else counts


def without_regressor(model: Any) -> Any:
    """`model`, or a twin with a `BlazeHead` for its `BlazePoseHead`.

    Labels cannot teach the regressor, which would give each new joint an old one's depth and place.
    """
    if not isinstance(model.head, BlazePoseHead):
        return model
    twin, shared = copy.deepcopy(model), inspect.signature(BlazeHead).parameters
    options = {key: value for key, value in model.cfg.model.head.items() if key in shared}
    twin.cfg.model.head = {"type": "BlazeHead", **options}
    twin.head = MODELS.build(copy.deepcopy(twin.cfg.model.head))
    twin.head.load_state_dict(model.head.state_dict(), strict=False)
    return twin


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
