"""A heatmap head with fixed interpolation, where the stock one has transposed convs."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from mmcv.cnn import ConvModule
from mmengine.structures import PixelData
from mmpose.models.heads import BaseHead
from mmpose.models.utils.tta import flip_heatmaps
from mmpose.registry import KEYPOINT_CODECS, MODELS
from mmpose.structures import PoseDataSample
from torch import Tensor, nn
from torch.nn import functional as F

from sepose.codecs.gdpe_heatmap import require_heatmap_size
from sepose.errors import InputError


@MODELS.register_module()
class SteadyHead(BaseHead):
    """Merges a backbone's levels from coarse to fine, into a probability map for each joint.

    It learns by cross-entropy, which makes rival peaks share one unit of probability.

    Args:
        in_channels: those of each level that the backbone gives, finest first.
        out_channels: the number of joints.
        decoder: a `CentroidHeatmap`, as a rule.
        channels: the width of the head at each level, finest first.
        upsample: the heatmap's size over the finest level's.
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        out_channels: int,
        decoder: dict,
        channels: Sequence[int] = (128, 192, 256),
        upsample: int = 2,
        init_cfg: dict | None = None,
    ) -> None:
        super().__init__(init_cfg)
        if len(channels) != len(in_channels):
            raise InputError(
                f"SteadyHead needs a width in `channels` for each of its {len(in_channels)} levels"
            )
        self.decoder = KEYPOINT_CODECS.build(decoder)
        self.upsample = upsample
        self.laterals = nn.ModuleList(map(_conv, in_channels, channels, [1] * len(channels)))
        # Each narrows a coarser level to the next one's width, while the map is still small.
        self.mergers = nn.ModuleList(map(_conv, channels[1:], channels, [3] * len(channels)))
        self.refiner = _conv(channels[0], channels[0], 3)
        self.classifier = nn.Conv2d(channels[0], out_channels, 3, padding=1)

    def forward(self, feats: Sequence[Tensor]) -> Tensor:
        """(B, K, h, w) heatmaps, on which a joint that is as sure as its target peaks at 1."""
        return self._log_probabilities(feats).exp() * (2 * math.pi * self.decoder.sigma**2)

    def loss(
        self,
        feats: Sequence[Tensor],
        batch_data_samples: list[PoseDataSample],
        train_cfg: dict | None = None,
    ) -> dict[str, Tensor]:
        targets = torch.stack([sample.gt_fields.heatmaps for sample in batch_data_samples])
        weights = torch.cat([s.gt_instance_labels.keypoint_weights for s in batch_data_samples])
        predicted = self._log_probabilities(feats)
        require_heatmap_size(predicted, (targets.shape[-1], targets.shape[-2]))
        targets = targets / targets.sum((-2, -1), keepdim=True).clamp(min=1e-9)
        entropy = -(targets * predicted).sum((-2, -1))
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

    def logits(self, feats: Sequence[Tensor]) -> Tensor:
        """The last conv's maps. What follows them needs float32, or the keypoints jitter."""
        if len(feats) != len(self.laterals):
            raise InputError(
                f"SteadyHead has {len(self.laterals)} in_channels, but the backbone gives "
                f"{len(feats)} levels. Set its out_indices"
            )
        merged = self.laterals[-1](feats[-1])
        for level in reversed(range(len(self.mergers))):
            coarse = F.interpolate(self.mergers[level](merged), scale_factor=2, mode="bilinear")
            merged = coarse + self.laterals[level](feats[level])
        return self.classifier(self.refiner(merged))

    def _log_probabilities(self, feats: Sequence[Tensor]) -> Tensor:
        logits = self.logits(feats).float()
        if self.upsample != 1:
            logits = F.interpolate(logits, scale_factor=self.upsample, mode="bicubic")
        return logits.flatten(2).log_softmax(-1).view_as(logits)


def _conv(in_channels: int, out_channels: int, size: int) -> nn.Module:
    return ConvModule(in_channels, out_channels, size, padding=size // 2, norm_cfg={"type": "BN"})
