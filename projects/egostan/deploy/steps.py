"""The two steps of streaming, as ONNX models: one for each frame, and one for each window."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from egostan.models import EgoSTANHead
from sepose.deploy.exporting import Graphs, graphs_for, rendered_crops
from sepose.deploy.tracing import trace
from sepose.motion.inference.runtimes import open_session

TOLERANCE = 0.1  # millimetres
RENDERED_WINDOWS, MOST_WINDOWS = 3, 20


class _Step(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model


class _Encode(_Step):
    def forward(self, crops: Tensor) -> Tensor:
        steps = self.model.data_preprocessor
        images = (crops.float().permute(0, 3, 1, 2)[:, [2, 1, 0]] - steps.mean) / steps.std
        return self.model.backbone.frame_encoder(images)[-1]


class _Fuse(_Step):
    def forward(self, features: Tensor) -> Tensor:
        return self.model.head(self.model.backbone.fuse(features))[1]


@graphs_for.register
@torch.no_grad()
def _streaming_graphs(head: EgoSTANHead, model: Any, inputs: Sequence[Tensor]) -> Graphs:
    head.require_trained_lifter(model.cfg.filename)
    length = model.backbone.length
    frames = inputs[:MOST_WINDOWS] or rendered_crops(
        head.decoder.input_size, RENDERED_WINDOWS * length
    )
    windows = torch.stack(list(frames)).view(-1, length, *frames[0].shape[-3:])
    crops = windows.permute(0, 1, 3, 4, 2).contiguous()
    encoder = trace(_Encode(model), {"crops": crops[0, :1]}, ["features"])
    encode = open_session(encoder, "onnxruntime")
    features = np.stack([encode(clip.numpy())[0] for clip in tqdm(crops, "Checking", delay=2)])
    fuser = trace(_Fuse(model), {"features": torch.from_numpy(features[:2])}, ["pose"])
    (poses,) = open_session(fuser, "onnxruntime")(features)
    reference = [
        model(model.data_preprocessor({"inputs": [window]})["inputs"], None)[1][0].numpy()
        for window in windows
    ]
    error = 1000 * np.linalg.norm(poses - reference, axis=-1).max()
    return Graphs(
        {"_encode": encoder, "_fuse": fuser},
        {"frame_step": model.cfg.test_dataloader.dataset.get("skip", 0) + 1},
        f"the joints of {len(poses)} windows are within {error:.4f} mm of PyTorch's",
        bool(error <= TOLERANCE),
    )
