"""What heads share whose maps are probabilities."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import torch
from mmengine.structures import PixelData
from mmpose.models.heads import BaseHead
from mmpose.models.utils.tta import flip_heatmaps
from mmpose.structures import PoseDataSample
from torch import Tensor

from sepose.codecs.gdpe_heatmap import require_heatmap_size


class ProbabilityHead(BaseHead):
    """Learns by cross-entropy, which makes rival peaks share one unit of probability."""

    @abstractmethod
    def _log_probabilities(self, feats: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """(B, K, h, w) for each cell, and (B, K) for a joint that is in none of them."""

    def forward(self, feats: Sequence[Tensor]) -> Tensor:
        """(B, K, h, w) heatmaps, on which a joint that is as sure as its target peaks at 1."""
        return self._log_probabilities(feats)[0].exp() * (2 * math.pi * self.decoder.sigma**2)

    def loss(
        self,
        feats: Sequence[Tensor],
        batch_data_samples: list[PoseDataSample],
        train_cfg: dict | None = None,
    ) -> dict[str, Tensor]:
        targets = torch.stack([sample.gt_fields.heatmaps for sample in batch_data_samples])
        weights = torch.cat([s.gt_instance_labels.keypoint_weights for s in batch_data_samples])
        predicted, absent = self._log_probabilities(feats)
        require_heatmap_size(predicted, (targets.shape[-1], targets.shape[-2]))
        targets = targets / targets.sum((-2, -1), keepdim=True).clamp(min=1e-9)
        entropy = -(targets * predicted).sum((-2, -1)) - (1 - targets.sum((-2, -1))) * absent
        return {"loss_kpt": (entropy * weights).sum() / weights.sum().clamp(min=1)}

    def predict(
        self, feats: Any, batch_data_samples: list[PoseDataSample], test_cfg: dict | None = None
    ) -> Any:
        """Keypoints in crop pixels, with the options of `HeatmapHead`."""
        test_cfg = test_cfg or {}
        if test_cfg.get("flip_test"):
            indices = batch_data_samples[0].metainfo["flip_indices"]
            shift = test_cfg.get("shift_heatmap", False)
            mirrored = flip_heatmaps(self(feats[1]), indices, shift_heatmap=shift)
            maps = (self(feats[0]) + mirrored) / 2
        else:
            maps = self(feats)
        if test_cfg.get("output_heatmaps"):
            return self.decode(maps), [PixelData(heatmaps=m) for m in maps.detach()]
        return self.decode(maps)
