"""From windows of frames to features: one network over every frame, then the transformer."""

from collections.abc import Sequence

import torch
from mmengine.model import BaseDataPreprocessor, BaseModule
from mmpose.registry import MODELS
from torch import Tensor

from sepose.errors import InputError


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


@MODELS.register_module()
class EgoSTANBackbone(BaseModule):
    """Features of a window of frames.

    Args:
        frame_encoder: any MMPose backbone, shared by the frames.
        length: frames in a window. The datasets must agree.
        transformer: fuses the frames into one. Without it, each frame's features go on.
    """

    def __init__(
        self,
        frame_encoder: dict,
        length: int = 1,
        transformer: dict | None = None,
        init_cfg: dict | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.length = length
        self.frame_encoder = MODELS.build(frame_encoder)
        self.transformer = MODELS.build({**transformer, "length": length}) if transformer else None

    def forward(self, windows: Tensor) -> tuple[Tensor]:
        """(B, T, 3, H, W) to (B, 1, C, h, w), or to (B, T, C, h, w) without a transformer."""
        if windows.shape[1] != self.length:
            raise InputError(
                f"the dataset's windows have length {windows.shape[1]}, "
                f"but model.backbone.length is {self.length}"
            )
        return self.fuse(self.encode_frames(windows))

    def encode_frames(self, frames: Tensor) -> Tensor:
        """The step that depends on one frame alone: (B, T, 3, H, W) to (B, T, C, h, w)."""
        images = frames.flatten(0, 1).contiguous(memory_format=torch.channels_last)
        return self.frame_encoder(images)[-1].unflatten(0, frames.shape[:2])

    def fuse(self, features: Tensor) -> tuple[Tensor]:
        """The step that needs the whole window."""
        return (self.transformer(features)[:, None] if self.transformer else features,)
