"""Batching and normalising windows of frames."""

from collections.abc import Sequence

import torch
from mmengine.model import BaseDataPreprocessor
from mmpose.registry import MODELS


@MODELS.register_module()
class WindowPreprocessor(BaseDataPreprocessor):
    """BGR windows (T, 3, H, W), or single crops, to a normalised RGB batch (B, T, 3, H, W)."""

    def __init__(
        self,
        mean: Sequence[float] = (123.675, 116.28, 103.53),
        std: Sequence[float] = (58.395, 57.12, 57.375),
    ) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean).view(3, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor(std).view(3, 1, 1), persistent=False)

    def forward(self, data: dict, training: bool = False) -> dict:
        data = self.cast_data(data)
        frames = torch.stack(list(data["inputs"]))
        frames = frames.view(len(frames), -1, *frames.shape[-3:]).flip(2)
        return {"inputs": (frames - self.mean) / self.std, "data_samples": data.get("data_samples")}
