"""All of the outputs of Google's BlazePose, but for its mask."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch
from mmengine.structures import InstanceData, PixelData
from mmpose.registry import MODELS
from mmpose.structures import PoseDataSample
from torch import Tensor, nn

from sepose.models.blaze_head import BlazeHead
from sepose.models.blaze_regressor import CHANNELS, BlazeRegressor


class View(NamedTuple):
    """What the network makes of B crops. Positions are in their pixels."""

    logits: Tensor  # (B, K, h, w)
    points: Tensor  # (B, K, 2), regressed
    visible: Tensor  # (B, K) log-odds that a joint is not hidden
    present: Tensor  # (B, K) and that it is in the picture
    metres: Tensor  # (B, K, 3) from between the hips
    axis: Tensor  # (B, 2, 2)
    somebody: Tensor  # (B,) log-odds


class Estimate(NamedTuple):
    """A pose for each of B crops, in their pixels."""

    keypoints: Tensor  # (B, K, 2)
    scores: Tensor  # (B, K)
    depths: Tensor  # (B, K) growing away from the camera, from 0 between the hips
    axis: Tensor  # (B, 2, 2) the hips and a point above the head, which frame the next crop
    presence: Tensor  # (B,) the chance that somebody is in the crop


@MODELS.register_module()
class BlazePoseHead(BlazeHead):
    """`BlazeHead`, with the regressor that gives depth, presence and the next crop.

    A prediction gains `keypoint_depths`, in pixels of the crop. Only the heatmaps learn.

    Args:
        size: 'full' or 'heavy', as the backbone is.
        derived: for each joint that has no map of its own, the weights of the joints that place it.
        **options: as for `BlazeHead`.
    """

    def __init__(
        self,
        size: str = "full",
        derived: Sequence[tuple[int, Sequence[tuple[int, float]]]] = (),
        **options: Any,
    ) -> None:
        super().__init__(**options)
        levels = [lateral[0][0].in_channels for lateral in self.laterals]
        self.regressor = BlazeRegressor(size, levels, self.classifier.in_channels)
        self.joints = nn.Conv2d(CHANNELS, self.out_channels * 8, 2)
        self.body = nn.Conv2d(CHANNELS, 5, 2)
        for part in (self.regressor, self.joints, self.body):
            part.requires_grad_(False)
        mixing = torch.eye(self.out_channels)
        for joint, parts in derived:
            mixing[joint] = 0
            for part, weight in parts:
                mixing[joint, part] = weight
        self.register_buffer("mixing", mixing, persistent=False)

    def outputs(self, feats: Sequence[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """The last convs' results, as the published network gives them.

        They are the heatmaps' logits; for each joint x, y, z, visibility, presence, and x, y and z
        in metres; and for the body the two points of its axis, and the flag.
        """
        merged = self.merged(feats)
        summary = self.regressor(feats, merged)
        joints = self.joints(summary).reshape(-1, self.out_channels, 8)
        return self.classifier(merged), joints, self.body(summary).flatten(1)

    def estimate(self, feats: Any, flip_indices: Sequence[int], test_cfg: Mapping) -> Estimate:
        """Decode in torch alone, so that it can be exported."""
        if test_cfg.get("flip_test"):
            views = [self._view(feats[0]), self._mirrored(self._view(feats[1]), flip_indices)]
            view = View(*((a + b) / 2 for a, b in zip(*views, strict=True)))
        else:
            view = self._view(feats)
        weights = (2 * view.logits).flatten(2).softmax(-1).view_as(view.logits)
        cells = torch.arange(64, device=weights.device) * 4 + 1.5
        points = torch.stack([weights.sum(-2) @ cells, weights.sum(-1) @ cells], -1)
        scores = (
            view.somebody.sigmoid()[:, None]
            * view.present.sigmoid()
            * (view.logits.amax((-2, -1)) + 3).sigmoid()
        )
        points = self.mixing @ points
        scores = scores @ (self.mixing.abs() / self.mixing.abs().sum(1, keepdim=True)).T
        return Estimate(points, scores, _depths(view), view.axis, view.somebody.sigmoid())

    def predict(
        self, feats: Any, batch_data_samples: list[PoseDataSample], test_cfg: dict | None = None
    ) -> Any:
        """Keypoints in crop pixels, with the options `flip_test` and `output_heatmaps`."""
        test_cfg = test_cfg or {}
        found = self.estimate(feats, batch_data_samples[0].get("flip_indices"), test_cfg)
        arrays = (part.detach().cpu().numpy()[:, None] for part in found[:3])
        people = [
            InstanceData(keypoints=points, keypoint_scores=scores, keypoint_depths=depths)
            for points, scores, depths in zip(*arrays, strict=True)
        ]
        if not test_cfg.get("output_heatmaps"):
            return people
        maps = self(feats[0] if test_cfg.get("flip_test") else feats).detach()
        return people, [PixelData(heatmaps=own) for own in maps]

    def _view(self, feats: Sequence[Tensor]) -> View:
        logits, joints, body = (part.float() for part in self.outputs(feats))
        # Its pixels are counted from the crop's edge, and ours from the first pixel's centre.
        points, axis = joints[..., :2] - 0.5, body[:, :4].reshape(-1, 2, 2) - 0.5
        return View(
            logits, points, joints[..., 3], joints[..., 4], joints[..., 5:], axis, body[:, 4]
        )

    def _mirrored(self, view: View, flip_indices: Sequence[int]) -> View:
        logits, points, visible, present, metres = (part[:, flip_indices] for part in view[:5])
        signs = points.new_tensor([-1, 1, 1])
        edge = points.new_tensor([self.decoder.input_size[0] - 1, 0])
        points, axis = (edge + signs[:2] * own for own in (points, view.axis))
        # `flip` becomes a backward slice, on which OpenVINO is slow.
        backward = torch.arange(self.decoder.heatmap_size[0] - 1, -1, -1, device=logits.device)
        logits = logits.index_select(3, backward)
        return View(logits, points, visible, present, signs * metres, axis, view.somebody)


def _depths(view: View) -> Tensor:
    """Metres become pixels at the scale that best fits the two regressed bodies."""
    pixels, metres = (
        own - own.mean(1, keepdim=True) for own in (view.points, view.metres[..., :2])
    )
    scale = (pixels * metres).sum((1, 2)) / metres.square().sum((1, 2)).clamp(min=1e-6)
    return view.metres[..., 2] * scale.clamp(min=0)[:, None]
