"""A note among the metrics that the boxes were not a detector's."""

from collections.abc import Sequence
from typing import Any

from mmengine.evaluator import BaseMetric
from mmpose.registry import METRICS


@METRICS.register_module()
class LabelledBoxesFlag(BaseMetric):
    """Puts `coco/uses_labelled_boxes: 1` beside the AP, wherever that is printed or saved."""

    default_prefix = "coco"

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        self.results.extend(None for _ in data_samples)

    def compute_metrics(self, results: list) -> dict[str, int]:
        return {"uses_labelled_boxes": 1}
