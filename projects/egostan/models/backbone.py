"""One network over every frame, then the transformer."""

import torch
from mmengine.model import BaseModule
from mmpose.registry import MODELS
from torch import Tensor

from sepose.errors import InputError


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
