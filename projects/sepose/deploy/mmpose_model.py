"""A pose model from an MMPose config."""

import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.config import Config
from mmengine.dataset import Compose, pseudo_collate
from mmengine.registry import DefaultScope
from mmpose.registry import KEYPOINT_CODECS

from sepose.deploy import cache
from sepose.deploy.accelerating import accelerated_pose
from sepose.deploy.exporting import rendered_crops, usual_prediction
from sepose.deploy.keypoint_graph import KeypointGraph
from sepose.deploy.model_facts import facts_of, has_scores
from sepose.deploy.tracing import torch_session, trace
from sepose.errors import BAD_CONFIG, InputError, blaming
from sepose.loading.codec_configs import gdpe_replacement, is_gaussian
from sepose.loading.configs import nested_dicts, type_name
from sepose.loading.model_checks import WARPS, prediction_warp
from sepose.loading.models import load_top_down
from sepose.models import BlazePoseHead
from sepose.models.phased_heatmaps import phased_part
from sepose.motion.framing import rotation
from sepose.motion.inference.posing import BATCH_SIZE, NetworkModel, PoseFacts, crop_model
from sepose.motion.inference.runtimes import Session, choose_runtime, compile_for, open_crop_by_crop
from sepose.motion.protocols import PoseModel

_PLAIN_STEPS = {"LoadImage", "GetBBoxCenterScale", *WARPS, "PackPoseInputs"}
# The cache knows when the code of these has changed, and of no other package.
_KNOWN_CODE = {"torch", "mmengine", "mmcv", "mmdet", "mmpose", "sepose"}
_TOLERANCE = 0.05  # in crop pixels, and in score


class PipelineModel(NetworkModel):
    """Runs a config's own test pipeline and `test_step`, as `inference_topdown` does."""

    def __init__(self, model: Any, facts: PoseFacts, record: dict) -> None:
        super().__init__(facts, record)
        self._model = model
        with DefaultScope.overwrite_default_scope("mmpose"):
            self._pipeline = Compose(model.cfg.test_dataloader.dataset.pipeline)

    @torch.no_grad()
    def __call__(
        self, image: np.ndarray, boxes: np.ndarray, turns: np.ndarray, expected: np.ndarray
    ) -> np.ndarray:
        poses = np.empty((len(boxes), len(self.skeleton), 3 + self.has_depth))
        for start in range(0, len(boxes), BATCH_SIZE):
            batch = range(len(boxes))[start : start + BATCH_SIZE]
            crops = pseudo_collate([self._crop(image, boxes[n], turns[n]) for n in batch])
            for n, result in zip(batch, self._model.test_step(crops), strict=True):
                found, centre = result.pred_instances, result.input_center
                _require_joints(self._model, found.keypoints.shape[1], self._facts)
                # MMPose takes keypoints back to the image as if no box were turned.
                points = (found.keypoints[0, :, :2] - centre) @ rotation(turns[n]).T
                poses[n, :, :3] = np.column_stack([centre + points, found.keypoint_scores[0]])
                if self.has_depth:
                    zoom = result.input_scale[0] / result.input_size[0]
                    poses[n, :, 3] = found.keypoint_depths[0] * zoom
        return poses

    def _crop(self, image: np.ndarray, box: np.ndarray, turn: float) -> dict:
        person = {"img": image, "bbox": box[None].astype(np.float32), "bbox_score": np.ones(1)}
        if turn:  # MMPose's two warps turn opposite ways
            person["bbox_rotation"] = np.array([-turn if self._facts.use_udp else turn])
        return self._pipeline({**self._model.dataset_meta, **person})


def settings_of(cfg: Config) -> str:
    """A config with its bases, and the files in which it keeps its skeleton."""
    files = [Path(part["from_file"]) for _, part in nested_dicts(cfg) if "from_file" in part]
    return repr((cfg.filename, cfg.to_dict(), [f.read_bytes() for f in files if f.is_file()]))


def load_mmpose_model(
    cfg: Config,
    checkpoint: str | Path | None,
    device: str | None,
    wanted: str,
    steady: bool,
    key: str | None,
) -> PoseModel:
    """As `open_pose_model`. If it can be converted whole, it is, and is cached under `key`."""
    model, path = load_top_down(cfg, checkpoint, device)
    model.test_cfg["output_heatmaps"] = False
    facts, place = facts_of(model), next(model.parameters()).device
    if not has_scores(cfg):
        warnings.warn(
            f"{cfg.filename}: it gives no scores, so no joint is ever missing", stacklevel=1
        )
    if steady:
        _steady(model, facts)
    runtime = choose_runtime(wanted, place)
    record = {"model": cfg.filename, "checkpoint": str(path), "device": str(place)}
    whole = steady and _is_one_graph(model, facts)
    chooses = cfg.get("choose_expected_peak", True) and not (
        phased_part(model) or isinstance(model.head, BlazePoseHead)
    )
    try:
        if whole and key:
            record["runtime"] = runtime
            return crop_model(_converted(model, facts, chooses, record, key), facts, record)
        if runtime != "torch":
            model = accelerated_pose(model, facts.input_size, runtime)
    except InputError as error:
        if wanted != "auto":
            raise
        warnings.warn(f"{error}. PyTorch runs it instead", stacklevel=1)
        runtime = "torch"
    record["runtime"] = runtime
    if not whole:
        return PipelineModel(model, facts, record)
    session = torch_session(KeypointGraph(model, facts), 1 + chooses)
    return crop_model(session, facts, record)


def _steady(model: Any, facts: PoseFacts) -> None:
    """Crop without aliasing, and decode Gaussian heatmaps by GDPE."""
    # The tracker holds the box, and a lattice would only shake that of a moving person.
    warp = prediction_warp(model.cfg)
    warp.clear()
    warp.update(type="SmoothTopdownAffine", input_size=facts.input_size, use_udp=facts.use_udp)
    if is_gaussian(codec := model.cfg.model.head.get("decoder") or {}):
        model.head.decoder = KEYPOINT_CODECS.build(gdpe_replacement(codec, facts.use_udp))


def _is_one_graph(model: Any, facts: PoseFacts) -> bool:
    """Whether a plain crop and a `KeypointGraph` give what the model's usual prediction does."""
    if not {type_name(step) for step in model.cfg.test_dataloader.dataset.pipeline} <= _PLAIN_STEPS:
        return False
    crops = _probe(facts, 1)
    try:
        found = np.dstack(torch_session(KeypointGraph(model, facts))(crops.numpy())[:2])
    except BAD_CONFIG:  # another decoder, or a user's head that predicts in a way of its own
        return False
    _require_joints(model, found.shape[1], facts)
    return _agree(found, usual_prediction(model, crops, np.array(facts.input_size) - facts.use_udp))


def _converted(model: Any, facts: PoseFacts, chooses: bool, record: dict, key: str) -> Session:
    """For one crop at a time, since a CPU is fastest on fixed shapes that fit its caches."""
    graph, runtime = KeypointGraph(model, facts), record["runtime"]
    inputs = {"crops": _probe(facts, 3)}
    if chooses:
        shares = torch.tensor([torch.nan, 0.3, 0.6])
        inputs["expected"] = shares[:, None, None].repeat(1, len(facts.joints), 2)
    first = {name: tensor[:1] for name, tensor in inputs.items()}
    arrays = [tensor.numpy() for tensor in inputs.values()]
    with blaming(model.cfg.filename, f"{runtime} cannot run it", BAD_CONFIG):
        compiled = compile_for(trace(graph, first, facts.outputs, {}), runtime)
        session, exact = open_crop_by_crop(compiled, runtime), torch_session(graph, len(arrays))
        if not _agree(np.dstack(session(*arrays)[:2]), np.dstack(exact(*arrays)[:2])):
            raise ValueError("its results differ from PyTorch's")
    parts = [*model.modules(), model.head.decoder]
    if {type(part).__module__.partition(".")[0] for part in parts} <= _KNOWN_CODE:
        cache.store(key, cache.Entry(asdict(facts), record, compiled))
    return session


def _probe(facts: PoseFacts, count: int) -> torch.Tensor:
    return torch.stack(rendered_crops(facts.input_size, count)).permute(0, 2, 3, 1).contiguous()


def _agree(found: np.ndarray, reference: Any) -> bool:
    """By the median, since rounding can tip a near tie between peaks either way."""
    return bool(np.median(np.abs(found - reference).max(-1)) < _TOLERANCE)


def _require_joints(model: Any, count: int, facts: PoseFacts) -> None:
    if count != len(facts.joints):
        raise InputError(
            f"{model.cfg.filename}: the model gives {count} keypoints, but its dataset names "
            f"{len(facts.joints)}"
        )
