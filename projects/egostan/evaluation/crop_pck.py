"""The appendix's PCK."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mmengine.evaluator import BaseMetric
from mmpose.registry import METRICS

from egostan.evaluation.halves import lower_body_flags


@METRICS.register_module()
class CropPCK(BaseMetric):
    """Equation 16: the share of joints within `threshold` of the crop's width and height.

    Reports `PCK`, `PCK/joint/<name>`, and each joint's half as `lower_body/<name>`.
    """

    default_prefix = ""

    def __init__(self, threshold: float = 0.05, **options: Any) -> None:
        super().__init__(**options)
        self.threshold = threshold

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        for sample in data_samples:
            labels = sample["gt_instances"]
            error = sample["pred_instances"]["keypoints"][0] - labels["keypoints"][0]
            correct = np.linalg.norm(error / sample["input_scale"], axis=1) < self.threshold
            self.results.append(np.where(labels["keypoints_visible"][0] > 0, correct, np.nan))

    def compute_metrics(self, results: list) -> dict[str, float]:
        correct = np.ma.masked_invalid(results)
        by_joint = correct.mean(0).filled(np.nan)
        names = self.dataset_meta["keypoint_id2name"]
        details = {f"PCK/joint/{name}": float(by_joint[joint]) for joint, name in names.items()}
        return {
            "PCK": float(correct.mean(1).mean()),
            **details,
            **lower_body_flags(self.dataset_meta),
        }
