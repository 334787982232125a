"""What the starting model makes of the labelled people."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mmpose.apis import inference_topdown
from tqdm import tqdm

from sepose.motion.media.images import read_image
from sepose.training.finetuning.skeleton import Skeleton
from sepose.training.finetuning.weights import nearest_joints
from sepose.training.labels.picture import Example

_SAMPLED = 30  # people of each new joint, among whom its nearest old one is sought


def _predicted(model: Any, people: Sequence[Example], task: str) -> np.ndarray:
    """(N, K, 3): x, y and score."""
    poses = []
    for person in tqdm(people, task, mininterval=2, delay=2):
        found = inference_topdown(model, read_image(person.image), person.box[None])[0]
        poses.append(
            np.c_[found.pred_instances.keypoints[0], found.pred_instances.keypoint_scores[0]]
        )
    return np.array(poses)


def source_joints(start: Any, people: Sequence[Example], skeleton: Skeleton) -> list[int]:
    """The old joint that each starts as: that of its name, or else the nearest."""
    labels, new = np.array([person.points for person in people]), np.flatnonzero(skeleton.is_new)
    places = sorted({n for joint in new for n in np.flatnonzero(labels[:, joint, 2])[:_SAMPLED]})
    nearest = {}
    if places:
        predicted = _predicted(start, [people[n] for n in places], "Placing new joints")
        sides = np.array([np.ptp(people[n].box.reshape(2, 2), axis=0).max() for n in places])
        found = nearest_joints(predicted[..., :2], labels[places][:, new], sides)
        nearest = dict(zip(new, found, strict=True))
    return [nearest[n] if old is None else old for n, old in enumerate(skeleton.in_start)]


def with_model_labels(
    start: Any, people: list[Example], skeleton: Skeleton, min_score: float
) -> list[Example]:
    """The model labels its own joints that the files never do, or it would forget them."""
    kept = [place for place, own in enumerate(skeleton.in_labels) if own is None]
    if kept:
        poses = _predicted(start, people, "Labelling old joints")
        for person, pose in zip(
            people, poses[:, [skeleton.in_start[n] for n in kept]], strict=True
        ):
            person.points[kept] = np.c_[pose[:, :2], np.ones(len(kept))] * (pose[:, 2:] > min_score)
    return people
