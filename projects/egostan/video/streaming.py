"""Running a windowed model on a stream, with each frame's features computed once."""

from collections import deque
from typing import Any

import numpy as np
import torch
from mmengine.dataset import Compose, pseudo_collate
from mmengine.registry import DefaultScope

from egostan.models import EgoSTANHead
from sepose.errors import InputError


class PoseStream:
    """Call it on each BGR frame in turn, for that frame's (J, 3) pose.

    A pose is in metres from the root joint, in the camera's frame. The first frame stands in for
    those before it. Memory holds the features of one window's span and no more.

    Args:
        model: an Ego-STAN model with a lifter, from `sepose.load_model`.
        source: what to call the frames in a message.
        name: what to call the model in one. By default, its config.
    """

    def __init__(self, model: Any, source: str = "the stream", name: str | None = None) -> None:
        if not isinstance(model.head, EgoSTANHead):
            raise InputError(f"{model.cfg.filename}: this model does not predict 3D poses")
        model.head.require_trained_lifter(name or model.cfg.filename)
        dataset = model.cfg.test_dataloader.dataset
        self._model, self._source = model, source
        with DefaultScope.overwrite_default_scope("mmpose"):
            self._pipeline = Compose(dataset.pipeline)
        self._stride = dataset.get("skip", 0) + 1
        self._span = (model.backbone.length - 1) * self._stride + 1
        self._recent: deque[torch.Tensor] = deque(maxlen=self._span)

    def __call__(self, image: np.ndarray) -> np.ndarray:
        return self.with_keypoints(image, self._source)[0]

    @torch.no_grad()
    def with_keypoints(self, image: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray]:
        """In place of a call: the pose, and (J, 3) pixels and scores. Unfound pixels are NaN."""
        whole = np.array([[0, 0, image.shape[1], image.shape[0]]], np.float32)
        sample = self._pipeline({"img": [image], "img_path": name, "bbox": whole})
        frame = self._model.data_preprocessor(pseudo_collate([sample]))["inputs"]
        features = self._model.backbone.encode_frames(frame)
        self._recent.extend([features] * (1 if self._recent else self._span))
        window = torch.cat(list(self._recent)[:: self._stride], 1)
        crop = sample["data_samples"]
        (found,) = self._model.head.predict(self._model.backbone.fuse(window), [crop])
        pixels = (found.keypoints[0] / crop.input_size - 0.5) * crop.input_scale + crop.input_center
        scores = found.keypoint_scores[0, :, None]
        return found.keypoints_3d[0], np.hstack([np.where(scores > 0, pixels, np.nan), scores])
