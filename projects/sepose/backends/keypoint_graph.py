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
from sepose.models import SSPHead
from sepose.ops.circular import centre_peaks


class KeypointGraph(nn.Module):
    """(B, H, W, 3) BGR crops to (B, K, 2) crop pixels and (B, K) scores.

    `use_udp` is that of the warp which makes the crops.
    """

    def __init__(self, model: Any, input_size: np.ndarray, use_udp: bool) -> None:
        super().__init__()
        decoder: Any = getattr(model.head, "decoder", None)
        if type(model) is not TopdownPoseEstimator:
            raise InputError(f"{model.cfg.filename}: a {type(model).__name__} cannot be exported")
        plain_simcc = isinstance(decoder, SimCCLabel) and not decoder.use_dark
        if not (isinstance(decoder, GDPEHeatmap) or plain_simcc):
            raise InputError(
                f"{model.cfg.filename}: its decoder, {type(decoder).__name__}, cannot be exported. "
                "For Gaussian heatmaps, export the config that `sepose swap` writes"
            )
        self.model, self.decoder = model, decoder
        self.to_crop_pixels = torch.tensor((input_size - use_udp) / input_size, dtype=torch.float32)
        flips = model.dataset_meta["flip_indices"]
        self.samples = [PoseDataSample(metainfo={"flip_indices": flips, "input_size": input_size})]

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        images = self._normalised(crops.float().permute(0, 3, 1, 2))
        options = {**self.model.test_cfg, "output_heatmaps": False}
        feats = self.model.extract_feat(images)
        if options.get("flip_test"):
            feats = [feats, self.model.extract_feat(images.flip(-1))]
        head = self.model.head
        if isinstance(head, SSPHead):
            maps, offset = head.predicted_maps(feats, self.samples, options)
            centred, shift = centre_peaks(maps)
            keypoints, scores = self._located(centred)
            keypoints = head.unwrapped(keypoints, scores, offset[:, None] - shift)
        else:
            head = copy.copy(head)  # its own flip test, but a decoder that stays in torch
            head.decode = self._located
            keypoints, scores = head.predict(feats, self.samples, options)
        return keypoints * self.to_crop_pixels, scores

    def _normalised(self, images: Tensor) -> Tensor:
        steps = self.model.data_preprocessor
        if steps._channel_conversion:
            images = images[:, [2, 1, 0]]
        return (images - steps.mean) / steps.std if steps._enable_normalize else images

    def _located(self, outputs: Any) -> tuple[Tensor, Tensor]:
        if isinstance(self.decoder, GDPEHeatmap):
            return self.decoder.locate(outputs)
        (x_score, x), (y_score, y) = (profile.max(-1) for profile in outputs)
        scores, bins = torch.minimum(x_score, y_score), torch.stack([x, y], -1).float()
        return bins.masked_fill(scores[..., None] <= 0, -1) / self.decoder.simcc_split_ratio, scores
