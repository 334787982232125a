"""Deciding which detection is which labelled person."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torchvision.ops import box_iou

from sepose.evaluation.accuracy import labelled_joints

MIN_JOINTS_INSIDE = 0.5
RULE = (
    "A detection can match a person if it holds at least half of their labelled joints. Within "
    "an image, matches are one to one and maximise the total IoU with the labelled boxes."
)


def match_people(people: Sequence[dict], detections: np.ndarray) -> list[np.ndarray | None]:
    """For each of one image's labelled `people`, their (4,) box among (N, 5), or None."""
    boxes = detections[np.isfinite(detections).all(1), :4]
    boxes = boxes[(boxes[:, 2:] > boxes[:, :2]).all(1)]
    overlap = np.zeros((len(people), len(boxes)))
    for row, person in zip(overlap, people, strict=True):
        joints = person["keypoints"][0, labelled_joints(person), :2]
        if not len(joints):
            continue
        inside = ((joints[:, None] >= boxes[:, :2]) & (joints[:, None] <= boxes[:, 2:])).all(-1)
        # MPII's box is a loose square, which a larger neighbour's detection would fit better.
        extent = np.concatenate([joints.min(0), joints.max(0)])
        labelled = extent if "bbox_center" in person else person["bbox"][0]
        iou = box_iou(torch.tensor(labelled[None]).float(), torch.tensor(boxes).float())[0].numpy()
        row[:] = (iou + 1e-6) * (inside.mean(0) >= MIN_JOINTS_INSIDE)  # a flat box has no area
    matches: list[np.ndarray | None] = [None] * len(people)
    for person_index, box_index in zip(*linear_sum_assignment(-overlap), strict=True):
        if overlap[person_index, box_index] > 0:
            matches[person_index] = boxes[box_index]
    return matches
