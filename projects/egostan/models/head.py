"""Heatmaps from features, and a 3D pose from the heatmaps."""

from collections.abc import Sequence

import numpy as np
import torch
from mmengine.model import Sequential
from mmengine.structures import InstanceData, PixelData
from mmpose.models.heads import BaseHead
from mmpose.registry import KEYPOINT_CODECS, MODELS
from mmpose.structures import PoseDataSample
from torch import Tensor, nn

from egostan.models.lifters import XAVIER
from sepose.codecs.gdpe_heatmap import require_heatmap_size
from sepose.errors import InputError


@MODELS.register_module()
class EgoSTANHead(BaseHead):
    """Predicts `keypoints`, `keypoint_scores` and, with a lifter, `keypoints_3d` in metres.

    Args:
        in_channels: of the features.
        num_joints: in the dataset's skeleton.
        decoder: a heatmap codec.
        loss_2d: takes heatmaps, targets and weights.
        deconv_channels: between two transposed convs, which take a side of n to 4n − 1.
            None makes the heatmaps with one 3×3 conv.
        deconv_prelu: whether a PReLU lies between them.
        joints_without_heatmap: joints that only the lifter predicts.
        sigmoid: whether the heatmaps are the sigmoid of the last layer, or that layer itself.
        lifter: from heatmap logits to 3D. None makes a 2D model.
        loss_3d: takes poses and targets.
        loss_reconstruction: for a lifter that rebuilds its heatmaps.
        heatmap_bias: the last layer's initial bias.
        xavier: whether the heatmap layers start from Xavier's weights, or from torch's own.

    Attributes:
        trains_2d, trains_3d: which losses are on. `EgoSTANScheduleHook` sets them.
    """

    def __init__(
        self,
        in_channels: int,
        num_joints: int,
        decoder: dict,
        loss_2d: dict,
        deconv_channels: int | None = 1024,
        deconv_prelu: bool = True,
        joints_without_heatmap: Sequence[int] = (),
        sigmoid: bool = True,
        lifter: dict | None = None,
        loss_3d: dict | None = None,
        loss_reconstruction: dict | None = None,
        heatmap_bias: float = 0.0,
        xavier: bool = True,
    ) -> None:
        super().__init__()
        self.num_joints, self.sigmoid, self.heatmap_bias = num_joints, sigmoid, heatmap_bias
        self.mapped_joints = [j for j in range(num_joints) if j not in joints_without_heatmap]
        self.decoder = KEYPOINT_CODECS.build(decoder)
        maps = len(self.mapped_joints)
        layers: list[nn.Module]
        if deconv_channels is None:
            layers = [nn.Conv2d(in_channels, maps, 3, padding=1)]
        else:
            layers = [
                nn.ConvTranspose2d(in_channels, deconv_channels, 3, stride=2, padding=1),
                nn.PReLU() if deconv_prelu else nn.Identity(),
                nn.ConvTranspose2d(deconv_channels, maps, 3, stride=2),
            ]
        self.heatmap_layers = Sequential(*layers, init_cfg=XAVIER if xavier else None)
        sizes = {"maps": maps, "side": self.decoder.heatmap_size[0], "joints": num_joints}
        self.lifter = MODELS.build({**lifter, **sizes}) if lifter else None
        if lifter and not loss_3d:
            raise InputError("EgoSTANHead has a lifter, so it needs a loss_3d")
        self.loss_2d = MODELS.build(loss_2d)
        if lifter:
            self.loss_3d = MODELS.build(loss_3d)
        self.loss_reconstruction = (
            MODELS.build(loss_reconstruction) if loss_reconstruction else None
        )
        self.trains_2d = self.trains_3d = True

    def init_weights(self) -> None:
        if not self.is_init:
            super().init_weights()
            nn.init.constant_(self.heatmap_layers[-1].bias, self.heatmap_bias)

    def forward(self, feats: tuple[Tensor]) -> tuple[Tensor, Tensor | None]:
        """The last frame's (B, K, h, w) heatmaps and (B, J, 3) pose."""
        logits = self._logits(feats)
        return self._activated(logits[:, -1]), self.lifter(logits).pose if self.lifter else None

    def loss(
        self,
        feats: tuple[Tensor],
        batch_data_samples: list[PoseDataSample],
        train_cfg: dict | None = None,
    ) -> dict[str, Tensor]:
        samples, poses = batch_data_samples, None
        if self.lifter:
            poses = np.concatenate([sample.gt_instances.keypoints_3d for sample in samples])
        return self.losses(
            feats,
            torch.stack([sample.gt_fields.heatmaps for sample in samples]),
            torch.cat([sample.gt_instance_labels.keypoint_weights for sample in samples]),
            poses,
        )

    def losses(
        self, feats: tuple[Tensor], maps: Tensor, weights: Tensor, poses: np.ndarray | None
    ) -> dict[str, Tensor]:
        """`loss`, for targets of (B, frames × J, h, w), (B, frames × J) and (B, J, 3)."""
        logits = self._logits(feats)
        heatmaps, losses = self._activated(logits), {}
        if self.trains_2d:
            targets = self._mapped(maps, weights, frames=logits.shape[1])
            losses["loss_2d"] = self.loss_2d(heatmaps.flatten(1, 2), *targets)
        if self.trains_3d and self.lifter:
            lifted = self.lifter(logits)
            losses["loss_3d"] = self.loss_3d(lifted.pose.float(), heatmaps.new_tensor(poses))
            if self.loss_reconstruction:
                rebuilt = self._activated(lifted.reconstruction)
                losses["loss_reconstruction"] = self.loss_reconstruction(rebuilt, heatmaps)
        return losses

    def predict(
        self,
        feats: tuple[Tensor],
        batch_data_samples: list[PoseDataSample],
        test_cfg: dict | None = None,
    ) -> list[InstanceData] | tuple[list[InstanceData], list[PixelData]]:
        """With `output_heatmaps` in `test_cfg`, also each sample's (J, h, w) heatmaps."""
        test_cfg = test_cfg or {}
        if test_cfg.get("flip_test"):
            raise InputError("EgoSTANHead has no flip test")
        heatmaps, poses = self(feats)
        # A joint without a heatmap gets an empty one, and so a score of 0.
        every_joint = heatmaps.new_zeros(len(heatmaps), self.num_joints, *heatmaps.shape[2:])
        every_joint[:, self.mapped_joints] = heatmaps
        predictions = self.decode(every_joint)
        if poses is not None:
            for prediction, pose in zip(predictions, poses.detach().float().cpu(), strict=True):
                prediction.keypoints_3d = pose[None].numpy()
        if test_cfg.get("output_heatmaps"):
            return predictions, [PixelData(heatmaps=maps) for maps in every_joint.detach()]
        return predictions

    def require_trained_lifter(self, source: object) -> None:
        """Refuse a model whose 3D poses would be absent, or noise. `source` names it."""
        if self.lifter is None:
            raise InputError(f"{source}: this model does not predict 3D poses")
        if self.lifter.is_untrained():
            raise InputError(
                f"{source}: these weights have had no 3D training, so their poses would be noise. "
                "Use a checkpoint from after the 2D stage, or shorten that stage with "
                "default_hooks.schedule.iters_2d"
            )

    def _logits(self, feats: tuple[Tensor]) -> Tensor:
        logits = self.heatmap_layers(feats[-1].flatten(0, 1))
        require_heatmap_size(logits, self.decoder.heatmap_size)
        return logits.view(*feats[-1].shape[:2], *logits.shape[1:])

    def _activated(self, logits: Tensor) -> Tensor:
        return logits.float().sigmoid() if self.sigmoid else logits.float()

    def _mapped(self, maps: Tensor, weights: Tensor, frames: int) -> tuple[Tensor, Tensor]:
        if maps.shape[1] != frames * self.num_joints:
            raise InputError(
                f"the pipeline draws {maps.shape[1]} heatmaps, but the head needs "
                f"{self.num_joints} for each of {frames} frames: check num_joints and all_frames"
            )
        kept = [frame * self.num_joints + j for frame in range(frames) for j in self.mapped_joints]
        return maps[:, kept], weights[:, kept]
