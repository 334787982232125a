"""A top-down model, from an image and boxes to keypoints."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.dataset import Compose, pseudo_collate
from mmengine.registry import DefaultScope
from mmpose.codecs import SimCCLabel
from mmpose.models import TopdownPoseEstimator
from mmpose.registry import KEYPOINT_CODECS

from sepose.backends.accelerating import accelerate_pose
from sepose.backends.runtimes import choose_runtime
from sepose.codecs import GDPEHeatmap
from sepose.errors import InputError
from sepose.loading.checkpoints import STARTER, local_checkpoint
from sepose.loading.configs import read_config
from sepose.loading.gdpe_replacement import gdpe_replacement, is_gaussian
from sepose.loading.model_checks import prediction_warp
from sepose.loading.models import load_model
from sepose.loading.zoo import aliased_config, published_weights
from sepose.models import MultiCropPoseEstimator, SSPHead
from sepose.ops.rivals import keep_expected_peak

BATCH_SIZE = 16
RIVAL_DISTANCE = 0.06  # of the crop's longer side


class Poser:
    """A model as `sepose predict --model` names it.

    With `steady`, it crops without aliasing, decodes Gaussian heatmaps by GDPE, and settles rival
    peaks by where each joint is expected.
    """

    def __init__(
        self,
        model: str | Path,
        checkpoint: str | Path | None,
        device: str | None,
        steady: bool = True,
        runtime: str = "auto",
    ) -> None:
        is_starter = str(model) == STARTER
        aliased = None if is_starter or Path(model).is_file() else aliased_config(str(model))
        cfg = read_config(aliased or model)
        source = checkpoint or (STARTER if is_starter else published_weights(Path(cfg.filename)))
        warp = prediction_warp(cfg)
        if source is None:
            raise InputError(f"{cfg.filename}: name its weights with --checkpoint")
        self.checkpoint = local_checkpoint(source)
        self.model = load_model(cfg, self.checkpoint, device)
        if not isinstance(self.model, TopdownPoseEstimator):
            raise InputError(f"{cfg.filename}: it is not a top-down model")
        self.model.test_cfg["output_heatmaps"] = False
        meta = self.model.dataset_meta
        self.joints: list[str] = list(meta["keypoint_id2name"].values())
        self.links: list[tuple[int, int]] = list(meta["skeleton_links"])
        # That only fits the model to a test set with fewer joints than it has learnt.
        self.model.test_cfg.pop("output_keypoint_indices", None)
        self.input_size = np.array(warp["input_size"])
        self._expected = torch.empty(0)  # of the batch in hand, as shares of each crop
        if steady:
            self._steady(warp, cfg.model.head.get("decoder") or {})
        with DefaultScope.overwrite_default_scope("mmpose"):
            self._pipeline = Compose(cfg.test_dataloader.dataset.pipeline)
        self.runtime = self._accelerate(runtime)

    @torch.no_grad()
    def __call__(
        self, image: np.ndarray, boxes: Sequence[np.ndarray], expected: Sequence[np.ndarray]
    ) -> list[np.ndarray]:
        """(K, 3) x, y and score for each box. `expected` holds (K, 2) pixels, NaN if unknown."""
        poses = []
        for start in range(0, len(boxes), BATCH_SIZE):
            crops = [self._crop(image, box) for box in boxes[start : start + BATCH_SIZE]]
            samples = [crop["data_samples"] for crop in crops]
            pairs = zip(samples, expected[start : start + BATCH_SIZE], strict=True)
            shares = [(points - s.input_center) / s.input_scale + 0.5 for s, points in pairs]
            self._expected = torch.from_numpy(np.array(shares, np.float32))
            for result in self.model.test_step(pseudo_collate(crops)):
                found = result.pred_instances
                self._require_joints(found.keypoints.shape[1])
                poses.append(np.column_stack([found.keypoints[0, :, :2], found.keypoint_scores[0]]))
        return poses

    def _accelerate(self, wanted: str) -> str:
        runtime = choose_runtime(wanted, next(self.model.parameters()).device)
        if runtime == "torch":
            return runtime
        try:
            accelerate_pose(self.model, self.input_size.tolist(), runtime)
        except InputError as error:
            if wanted != "auto":
                raise
            warnings.warn(f"{error}. PyTorch runs it instead", stacklevel=1)
            return "torch"
        return runtime

    def _crop(self, image: np.ndarray, box: np.ndarray) -> dict:
        person = {"img": image, "bbox": box[None].astype(np.float32), "bbox_score": np.ones(1)}
        return self._pipeline({**self.model.dataset_meta, **person})

    def _require_joints(self, count: int) -> None:
        if count != len(self.joints):
            raise InputError(
                f"{self.model.cfg.filename}: the model gives {count} keypoints, but its dataset "
                f"names {len(self.joints)}"
            )

    def _steady(self, warp: dict, codec: dict) -> None:
        head, use_udp = self.model.head, warp.get("use_udp", False)
        # The tracker holds the box, and a lattice would only shake that of a moving person.
        warp.clear()
        warp.update(
            type="SmoothTopdownAffine", input_size=tuple(self.input_size.tolist()), use_udp=use_udp
        )
        if is_gaussian(codec):
            head.decoder = KEYPOINT_CODECS.build(gdpe_replacement(codec, use_udp))
        # These two decode maps that have been moved away from the crop's own frame.
        moved = isinstance(head, SSPHead) or isinstance(self.model, MultiCropPoseEstimator)
        if not moved and isinstance(getattr(head, "decoder", None), GDPEHeatmap | SimCCLabel):
            decode = head.decode
            head.decode = lambda outputs: decode(self._settled(outputs))

    def _settled(self, outputs: Any) -> Any:
        if isinstance(outputs, torch.Tensor):
            return self._settled_maps(outputs, [0, 1])
        across, down = outputs  # SimCC's profiles are maps of one row, and of one column
        return (
            self._settled_maps(across[:, :, None], [0])[:, :, 0],
            self._settled_maps(down[..., None], [1])[..., 0],
        )

    def _settled_maps(self, maps: torch.Tensor, axes: list[int]) -> torch.Tensor:
        self._require_joints(maps.shape[1])
        cells = np.zeros(2)
        cells[axes] = np.array(maps.shape[:1:-1])[axes]
        radius = RIVAL_DISTANCE * self.input_size.max() * (cells / self.input_size).max()
        expected = self._expected.to(maps.device) * maps.new_tensor(cells)
        return keep_expected_peak(maps, expected, radius)
