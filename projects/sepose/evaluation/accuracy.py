"""Accuracy person by person, so that it can be resampled."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from mmengine.evaluator import BaseMetric
from mmpose.registry import METRICS

PCK_THRESHOLD = 0.1  # of the labelled box's longer side


def labelled_joints(person: Any) -> np.ndarray:
    """(K,) booleans, from a dataset's record of a person or from their `gt_instances`."""
    visible = person.get("keypoints_visible")[0]
    return visible.reshape(len(visible), -1)[:, 0] > 0


def correct_joints(samples: Sequence[Mapping]) -> np.ndarray:
    """(N, K): 1 where a predicted joint is near its label, 0 where not, and NaN without a label."""
    rows = []
    for sample in samples:
        truth, predicted = sample["gt_instances"], sample["pred_instances"]["keypoints"]
        side = (truth["bboxes"][0, 2:] - truth["bboxes"][0, :2]).max()
        distance = np.linalg.norm(predicted[0, :, :2] - truth["keypoints"][0, :, :2], axis=-1)
        counted = labelled_joints(truth) & (side > 0)
        rows.append(np.where(counted, distance < PCK_THRESHOLD * side, np.nan))
    return np.array(rows)


def pck(correct: np.ndarray) -> float:
    """The percentage that MMPose's `PCKAccuracy` gives: for each joint, and then averaged."""
    counts = (~np.isnan(correct)).sum(0)
    return float(100 * (np.nansum(correct, 0)[counts > 0] / counts[counts > 0]).mean())


def customary_accuracy(metrics: Mapping[str, float]) -> tuple[str, float] | None:
    """The name and percentage of AP or of MPII's PCKh, if an evaluator's results hold either."""
    for key, value in metrics.items():
        if key.rpartition("/")[2] == "AP":
            return "AP", 100 * value
    for key in metrics:
        if key.endswith("Shoulder PCK"):  # JHMDB's metric has MPII's "Head PCK" too
            return "PCKh", metrics[key.replace("Shoulder PCK", "PCK")]
    return None


@METRICS.register_module()
class LabelledBoxesFlag(BaseMetric):
    """Puts `coco/uses_labelled_boxes: 1` beside the AP, wherever that is printed or saved."""

    default_prefix = "coco"

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        self.results.extend(None for _ in data_samples)

    def compute_metrics(self, results: list) -> dict[str, int]:
        return {"uses_labelled_boxes": 1}
