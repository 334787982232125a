"""A top-down model as one traceable module, from 8-bit crops to keypoints."""

import copy
from typing import Any

import numpy as np
import torch
from mmpose.codecs import SimCCLabel
from mmpose.models import TopdownPoseEstimator
from mmpose.structures import PoseDataSample
from torch import Tensor, nn

from sepose.codecs import GDPEHeatmap
from sepose.errors import InputError
from sepose.models import APSPoseEstimator, BlazePoseHead
from sepose.models.phased_heatmaps import phased_part
from sepose.motion.inference.posing import PoseFacts
from sepose.ops.peaks import keep_expected_peak

RIVAL_DISTANCE = 0.06  # of the crop's longer side


def normalised(images: Tensor, preprocessor: Any) -> Tensor:
    """(B, H, W, 3) 8-bit BGR images, as an OpenMMLab model's `preprocessor` would pass them on."""
    images = images.float().permute(0, 3, 1, 2)
    if preprocessor._channel_conversion:
        images = images[:, [2, 1, 0]]
    if preprocessor._enable_normalize:
        images = (images - preprocessor.mean) / preprocessor.std
    return images


class KeypointGraph(nn.Module):
    """(B, H, W, 3) BGR crops to (B, K, 2) crop pixels and (B, K) scores.

    Given where each joint is `expected`, as (B, K, 2) shares of the crop, it chooses among peaks.
    A `BlazePoseHead` does not, and gives the rest of its `Estimate` too.
    """

    def __init__(self, model: Any, facts: PoseFacts) -> None:
        super().__init__()
        decoder: Any = getattr(model.head, "decoder", None)
        if type(model) not in (TopdownPoseEstimator, APSPoseEstimator):
            raise InputError(f"{model.cfg.filename}: a {type(model).__name__} cannot be exported")
        plain_simcc = isinstance(decoder, SimCCLabel) and not decoder.use_dark
        if not (isinstance(decoder, GDPEHeatmap) or plain_simcc):
            raise InputError(
                f"{model.cfg.filename}: its decoder, {type(decoder).__name__}, cannot be exported. "
                "For Gaussian heatmaps, export the config that `sepose swap` writes"
            )
        self.model, self.decoder = model, decoder
        self.size = size = np.array(facts.input_size)
        self.to_crop_pixels = ((size - facts.use_udp) / size).tolist()
        flips = model.dataset_meta["flip_indices"]
        self.samples = [PoseDataSample(metainfo={"flip_indices": flips, "input_size": size})]

    def forward(self, crops: Tensor, expected: Tensor | None = None) -> tuple[Tensor, ...]:
        images = normalised(crops, self.model.data_preprocessor)
        options = {**self.model.test_cfg, "output_heatmaps": False}
        phased = phased_part(self.model)
        extract = nn.Identity() if phased is self.model else self.model.extract_feat
        feats = extract(images)
        if options.get("flip_test"):
            # `flip` becomes a backward slice, on which OpenVINO is slow.
            backward = torch.arange(self.size[0] - 1, -1, -1, device=images.device)
            feats = [feats, extract(images.index_select(3, backward))]
        head = self.model.head
        if isinstance(head, BlazePoseHead) and not phased:
            return tuple(head.estimate(feats, self.samples[0].flip_indices, options))
        if phased:  # its maps have been moved, so `expected` does not apply
            maps, offset = phased.predicted_maps(feats, self.samples, options)
            centred, shift = phased.centred(maps)
            keypoints, scores = self._located(centred)
            keypoints, scores = phased.placed(keypoints, scores, offset[:, None] - shift)
        else:
            head = copy.copy(head)  # its own flip test, but it stops short of decoding
            head.decode = lambda outputs: outputs
            outputs = head.predict(feats, self.samples, options)
            keypoints, scores = self._located(self._settled(outputs, expected))
        return keypoints * keypoints.new_tensor(self.to_crop_pixels), scores

    def _settled(self, outputs: Any, expected: Tensor | None) -> Any:
        if expected is None:
            return outputs
        if isinstance(outputs, Tensor):
            return self._settled_maps(outputs, expected, [0, 1])
        across, down = outputs  # SimCC's profiles are maps of one row, and of one column
        return (
            self._settled_maps(across[:, :, None], expected, [0])[:, :, 0],
            self._settled_maps(down[..., None], expected, [1])[..., 0],
        )

    def _settled_maps(self, maps: Tensor, expected: Tensor, axes: list[int]) -> Tensor:
        cells = np.zeros(2)
        cells[axes] = np.array([int(count) for count in maps.shape[:1:-1]])[axes]
        radius = float(RIVAL_DISTANCE * self.size.max() * (cells / self.size).max())
        return keep_expected_peak(maps, expected * maps.new_tensor(cells), radius)

    def _located(self, outputs: Any) -> tuple[Tensor, Tensor]:
        if isinstance(self.decoder, GDPEHeatmap):
            return self.decoder.locate(outputs)
        (x_score, x), (y_score, y) = (profile.max(-1) for profile in outputs)
        scores, bins = torch.minimum(x_score, y_score), torch.stack([x, y], -1).float()
        return bins.masked_fill(scores[..., None] <= 0, -1) / self.decoder.simcc_split_ratio, scores
