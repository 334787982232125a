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
from sepose.ops.legs import place_legs
from sepose.ops.windows import centroid, mass_near

_AGREED, _NEAR = 2.0, 3.0  # cells: the σ within which two estimates agree, and a joint is right
_NOBODY = -4  # the flag's log-odds fall below 0 for somebody behind bars, but seldom this far
_LEAST_LOGIT = -12  # keeps the chances from being denormal numbers, on which a CPU is very slow


class View(NamedTuple):
    """What the network makes of B crops. Positions are in their pixels."""

    logits: Tensor  # (B, K, h, w)
    points: Tensor  # (B, K, 2), regressed
    present: Tensor  # (B, K) log-odds that a joint is in the picture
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
        legs: the left and right of the knees, ankles, heels and toes, to be decoded together.
        second_leg: as for `place_legs`.
        calibration: a score's log-odds is the first times the logarithm of the share of its map
            near the joint, plus the second times that of the map's height, plus the third.
        **options: as for `BlazeHead`.
    """

    def __init__(
        self,
        size: str = "full",
        derived: Sequence[tuple[int, Sequence[tuple[int, float]]]] = (),
        legs: Sequence[tuple[int, int]] = (),
        second_leg: tuple[float, float] = (0.04, 0.08),
        calibration: tuple[float, float, float] = (1, 1, 0),
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.legs = [joint for pair in legs for joint in pair]
        self.second_leg, self.calibration = second_leg, calibration
        levels = [len(next(lateral.parameters())) for lateral in self.laterals]  # their channels
        self.regressor = BlazeRegressor(size, levels, self.classifier.in_channels)
        self.joints = nn.Conv2d(CHANNELS, self.out_channels * 8, 2)
        self.body = nn.Conv2d(CHANNELS, 5, 2)
        for part in (self.regressor, self.joints, self.body):
            part.requires_grad_(False)
        mixing = torch.eye(self.out_channels)
        for joint, parts in derived:
            mixing[joint] = 0
            for other, weight in parts:
                mixing[joint, other] = weight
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
        views = [self._view(feats[0] if test_cfg.get("flip_test") else feats)]
        if test_cfg.get("flip_test"):
            views.append(self._mirrored(self._view(feats[1]), flip_indices))
        view = View(*map(_mean, zip(*views, strict=True)))
        chances = _mean([own.logits.sigmoid() for own in views])
        stride, first = float(self.decoder.scale_factor[0]), float(self.decoder.first_cell[0])
        regressed = (view.points - first) / stride
        cells = self._cells(view.logits, chances, regressed)
        # Where the two agree on the peak, their errors partly cancel.
        apart = regressed - cells
        agreement = torch.exp(-apart.square().sum(-1, keepdim=True) / (2 * _AGREED**2))
        cells = cells + apart * agreement / 2
        there = view.present.sigmoid() * (view.somebody[:, None] - _NOBODY).sigmoid()
        scores = self._scores(chances, cells) * there
        scores = scores @ (self.mixing.abs() / self.mixing.abs().sum(1, keepdim=True)).T
        points = self.mixing @ (cells * stride + first)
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

    def _cells(self, logits: Tensor, chances: Tensor, regressed: Tensor) -> Tensor:
        sharp = (2 * logits.clamp(max=-_LEAST_LOGIT)).exp()
        if not self.legs:
            return centroid(sharp)
        size = [int(cells) for cells in logits.shape[-2:]]
        pairs = (maps[:, self.legs].reshape(-1, 4, 2, *size) for maps in (chances, sharp))
        rows = regressed[:, self.legs, 1].reshape(-1, 4, 2).mean(2)
        legs = place_legs(next(pairs), next(pairs), rows, self.second_leg).flatten(1, 2)
        count = self.out_channels
        order = [count + self.legs.index(k) if k in self.legs else k for k in range(count)]
        return torch.cat([centroid(sharp), legs], 1)[:, order]

    def _scores(self, chances: Tensor, cells: Tensor) -> Tensor:
        share = mass_near(chances, cells, _NEAR) / chances.sum((-2, -1))
        for_share, for_height, offset = self.calibration
        height = chances.amax((-2, -1))
        return (for_share * share.log() + for_height * height.log() + offset).sigmoid()

    def _view(self, feats: Sequence[Tensor]) -> View:
        logits, joints, body = (part.float() for part in self.outputs(feats))
        # Its pixels are counted from the crop's edge, and ours from the first pixel's centre.
        points, axis = joints[..., :2] - 0.5, body[:, :4].reshape(-1, 2, 2) - 0.5
        logits = logits.contiguous().clamp(min=_LEAST_LOGIT)
        return View(logits, points, joints[..., 4], joints[..., 5:], axis, body[:, 4])

    def _mirrored(self, view: View, flip_indices: Sequence[int]) -> View:
        logits, points, present, metres = (part[:, flip_indices] for part in view[:4])
        signs = points.new_tensor([-1, 1, 1])
        edge = points.new_tensor([self.decoder.input_size[0] - 1, 0])
        points, axis = (edge + signs[:2] * own for own in (points, view.axis))
        # `flip` becomes a backward slice, on which OpenVINO is slow.
        backward = torch.arange(self.decoder.heatmap_size[0] - 1, -1, -1, device=logits.device)
        logits = logits.index_select(3, backward)
        return View(logits, points, present, signs * metres, axis, view.somebody)


def _mean(parts: Sequence[Tensor]) -> Tensor:
    return parts[0] if len(parts) == 1 else (parts[0] + parts[1]) / 2


def _depths(view: View) -> Tensor:
    """Metres become pixels at the scale that best fits the two regressed bodies."""
    pixels, metres = (
        own - own.mean(1, keepdim=True) for own in (view.points, view.metres[..., :2])
    )
    scale = (pixels * metres).sum((1, 2)) / metres.square().sum((1, 2)).clamp(min=1e-6)
    return view.metres[..., 2] * scale.clamp(min=0)[:, None]
