"""A top-down model that combines its keypoints from several shifted crops."""

import math
from typing import Any

import numpy as np
from mmpose.models import TopdownPoseEstimator
from mmpose.registry import MODELS
from mmpose.utils.typing import SampleList
from torch import Tensor
from torch.nn import functional as F

from sepose.errors import InputError
from sepose.ops.peaks import consensus

MAX_CROPS = 16
SPAN = 1 / 8  # of the crop's longer side: the shifts fill a square this wide
AGREEMENT = 1 / 32  # of the same: estimates this close are averaged


@MODELS.register_module()
class MultiCropPoseEstimator(TopdownPoseEstimator):
    """`TopdownPoseEstimator`, with the same arguments, weights and training.

    It predicts on `crops` shifted copies of each crop, which takes that many times as long.
    It returns no heatmaps, since none of them belongs to the crop as given.
    """

    def __init__(self, crops: int = 4, **options: Any) -> None:
        super().__init__(**options)
        require_crop_count(crops)
        self.crops = crops

    def predict(self, inputs: Tensor, data_samples: SampleList) -> SampleList:
        height, width = inputs.shape[-2:]
        shifts = crop_shifts(self.crops, SPAN * max(height, width))
        reach = int(np.abs(shifts).max())
        padded = F.pad(inputs, (reach,) * 4, "replicate")
        views = []
        for x, y in shifts:
            moved = padded[..., reach + y :, reach + x :][..., :height, :width]
            results = super().predict(moved, data_samples)
            views.append([result.pred_instances for result in results])
        for result, estimates in zip(results, zip(*views, strict=True), strict=True):
            pixel = result.input_scale / result.input_size
            points = np.stack([estimate.keypoints for estimate in estimates])
            points[..., :2] += (shifts * pixel)[:, None, None]
            scores = np.stack([estimate.keypoint_scores for estimate in estimates])
            radius = AGREEMENT * result.input_scale.max()
            if "pred_fields" in result:
                del result.pred_fields
            merged = result.pred_instances
            merged.keypoints = consensus(points, scores, radius).astype(points.dtype)
            merged.keypoint_scores = scores.mean(0)
            merged.keypoints_visible = np.mean([e.keypoints_visible for e in estimates], 0)
        return results


def require_crop_count(crops: int) -> None:
    """Refuse a number of crops that is out of range."""
    if crops not in range(1, MAX_CROPS + 1):
        raise InputError(f"the number of crops is from 1 to {MAX_CROPS}, not {crops}")


def crop_shifts(count: int, span: float) -> np.ndarray:
    """(count, 2) whole-pixel shifts that sum to 0, evenly spread along each axis."""
    steps = np.round(((np.arange(count) + 0.5) / count - 0.5) * span).astype(int)
    golden = (np.arange(count) * (math.sqrt(5) - 1) / 2) % 1
    return np.column_stack([steps, steps[golden.argsort().argsort()]])
