"""A codec whose scores are chances."""

import math

import numpy as np
import torch
from mmpose.registry import KEYPOINT_CODECS
from torch import Tensor

from sepose.codecs.centroid_heatmap import CentroidHeatmap

_RIGHT_WITHIN = 0.08  # of the crop's side: a tenth of the box, which is padded by a quarter


@KEYPOINT_CODECS.register_module()
class ChanceHeatmap(CentroidHeatmap):
    """`CentroidHeatmap`, scoring a keypoint by the chance that it is within 0.1 of the box.

    A labelled joint that is off the map gets an empty target, which teaches "absent".

    Args:
        calibration: the slope and the offset that take the log-odds of the map's probability near
            the keypoint to those of its being right.
    """

    def __init__(
        self,
        input_size: tuple[int, int],
        heatmap_size: tuple[int, int],
        sigma: float,
        sharpness: float = 8,
        smoothing: float | None = None,
        calibration: tuple[float, float] = (1, 0),
    ) -> None:
        super().__init__(input_size, heatmap_size, sigma, sharpness, smoothing)
        self.calibration = calibration

    def encode(
        self, keypoints: np.ndarray, keypoints_visible: np.ndarray | None = None
    ) -> dict[str, np.ndarray]:
        if keypoints_visible is None:
            keypoints_visible = np.ones(keypoints.shape[:2])
        points = keypoints[..., :2]
        inside = ((points > -0.5) & (points < np.array(self.input_size) - 0.5)).all(-1)
        encoded = super().encode(keypoints, keypoints_visible * inside)
        return {**encoded, "keypoint_weights": keypoints_visible.astype(np.float32)}

    def locate(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        keypoints, _ = super().locate(maps)
        across, down = (self._nearness(keypoints, axis) for axis in (0, 1))
        near = ((down[..., None, :] @ maps.float())[..., 0, :] * across).sum(-1)
        chance = (near / (2 * math.pi * self.sigma**2)).clamp(1e-4, 1 - 1e-4)
        slope, offset = self.calibration
        return keypoints, torch.sigmoid(slope * (chance / (1 - chance)).log() + offset)

    def _nearness(self, keypoints: Tensor, axis: int) -> Tensor:
        """(B, K, cells): 1 for the columns or rows near each keypoint, falling smoothly to 0."""
        cells = torch.arange(self.heatmap_size[axis], device=keypoints.device)
        pixels = cells * float(self.scale_factor[axis]) + float(self.first_cell[axis])
        apart = (pixels - keypoints[..., axis, None]) / (_RIGHT_WITHIN * max(self.input_size))
        return torch.exp(-(apart**4).clamp(max=20))
