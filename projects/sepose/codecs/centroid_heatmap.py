"""The codec of the steady models."""

import numpy as np
from mmpose.registry import KEYPOINT_CODECS
from torch import Tensor

from sepose.codecs.gdpe_heatmap import GDPEHeatmap, require_heatmap_size
from sepose.errors import InputError
from sepose.ops.peaks import sharpened_centroids


@KEYPOINT_CODECS.register_module()
class CentroidHeatmap(GDPEHeatmap):
    """Encodes a keypoint as a Gaussian, and decodes without jumping between rival peaks.

    Each cell lies at the centre of its pixels, so a flip test needs no `shift_heatmap`.

    Args:
        sharpness: the power to which a smoothed map is raised before its centroid is taken.
            A lower one is steadier, and a higher one more accurate.
        smoothing: the σ by which it is smoothed, in cells. By default, the targets' own.
    """

    def __init__(
        self,
        input_size: tuple[int, int],
        heatmap_size: tuple[int, int],
        sigma: float,
        sharpness: float = 8,
        smoothing: float | None = None,
    ) -> None:
        super().__init__(input_size, heatmap_size, sigma)
        if sharpness < 1:
            raise InputError(f"CentroidHeatmap needs a sharpness of 1 or more, not {sharpness}")
        self.sharpness, self.smoothing = sharpness, smoothing or sigma
        self.first_cell = (self.scale_factor - 1) / 2

    def encode(
        self, keypoints: np.ndarray, keypoints_visible: np.ndarray | None = None
    ) -> dict[str, np.ndarray]:
        return super().encode(keypoints[..., :2] - self.first_cell, keypoints_visible)

    def locate(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        require_heatmap_size(maps, self.heatmap_size)
        maps = maps.float().nan_to_num(0, 0, 0)
        cells = sharpened_centroids(maps, self.smoothing, self.sharpness)
        keypoints = cells * cells.new_tensor(self.scale_factor) + cells.new_tensor(self.first_cell)
        return keypoints, maps.amax((-2, -1)).clamp(0, 1)
