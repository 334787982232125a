"""Writing ONNX files, once they have been checked against PyTorch."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import singledispatch
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnx
import torch
from mmengine.structures import InstanceData
from mmpose.structures import PoseDataSample
from torch import Tensor
from tqdm import tqdm

from sepose.deploy.keypoint_graph import KeypointGraph
from sepose.deploy.model_facts import facts_of
from sepose.deploy.tracing import trace
from sepose.errors import BAD_CONFIG, InputError, blaming
from sepose.files import replacing, require_free
from sepose.models.phased_heatmaps import phased_part
from sepose.motion.inference.onnx_file import FORMAT_VERSION
from sepose.motion.inference.runtimes import open_session
from sepose.synthetic.coco import render_photo

RENDERED_CROPS = 25
CHECK_BATCH = 8  # not the size that is traced, and 25 leaves a batch of one
CONFIDENT = 0.3
TOLERANCE = 0.01  # crop pixels
REQUIRED = 0.999
SCORE_TOLERANCE = 1e-3
JUMP = 1.0  # crop pixels
MOST_FLIPS = 0.05


@dataclass(frozen=True)
class Agreement:
    """Counts of joints. Rounding can tip a near tie between phases or peaks either way."""

    compared: int
    close: int
    flipped_phases: int
    flipped_peaks: int
    confident: bool

    @classmethod
    def between(cls, exported: np.ndarray, reference: np.ndarray, has_phases: bool) -> "Agreement":
        """From (N, K, 3) x, y and score. If few joints are confident, the better half serves."""
        scores = reference[..., 2]
        confident = bool((scores > CONFIDENT).sum() >= scores.shape[1])
        chosen = scores > CONFIDENT if confident else scores >= np.median(scores)
        distance = np.linalg.norm((exported - reference)[..., :2], axis=-1)
        same_score = np.abs(exported[..., 2] - scores) <= SCORE_TOLERANCE * max(1, scores.max())
        # Another phase changes a crop's maps. Another peak, of the same height, only moves a joint.
        phase = has_phases & ~same_score.all(1, keepdims=True)
        peak = ~phase & same_score & (distance > JUMP)
        close = ~phase & same_score & (distance <= TOLERANCE)
        counts = [int((chosen & kind).sum()) for kind in (True, close, phase, peak)]
        return cls(counts[0], counts[1], counts[2], counts[3], confident)

    @property
    def holds(self) -> bool:
        flips = self.flipped_phases + self.flipped_peaks
        rest = self.compared - flips
        return 0 < REQUIRED * rest <= self.close and flips <= MOST_FLIPS * self.compared

    def __str__(self) -> str:
        which = f"that score above {CONFIDENT}" if self.confident else "that score best"
        return (
            f"of {self.compared} joints {which}, {self.close} are within {TOLERANCE} px of "
            f"PyTorch's, {self.flipped_phases} have a flipped phase, and {self.flipped_peaks} a "
            "flipped peak"
        )


@dataclass(frozen=True)
class Graphs:
    """ONNX models by what their file's name gains, what to store in each, and how they fared."""

    models: dict[str, bytes]
    metadata: dict[str, Any]
    verdict: str
    agrees: bool


@singledispatch
def graphs_for(head: Any, model: Any, inputs: Sequence[Tensor]) -> Graphs:
    """Trace `model`, and try it on its pipeline's `inputs`. Other packages register their heads."""
    facts = facts_of(model)
    size = np.array(facts.input_size)
    inputs = inputs or rendered_crops(size, RENDERED_CROPS)
    crops = torch.stack(list(inputs)).permute(0, 2, 3, 1).contiguous()
    graph = trace(KeypointGraph(model, facts), {"crops": crops[:2]}, facts.outputs)
    session, exported, reference = open_session(graph, "onnxruntime"), [], []
    for batch in tqdm(crops.split(CHECK_BATCH), "Checking", delay=2):
        exported.append(np.dstack(session(batch.numpy())[:2]))
        reference += usual_prediction(model, batch, size - facts.use_udp)
    agreement = Agreement.between(
        np.concatenate(exported), np.array(reference), phased_part(model) is not None
    )
    return Graphs({"": graph}, asdict(facts), str(agreement), agreement.holds)


def export(model: Any, output: Path, inputs: Sequence[Tensor], overwrite: bool) -> str:
    """Write the model's graphs, or nothing if they disagree with it. Returns what to report."""
    with blaming(model.cfg.filename, "cannot export it", BAD_CONFIG):
        graphs = graphs_for(model.head, model, inputs)
    if not graphs.agrees:
        raise InputError(f"{model.cfg.filename}: its export is not faithful: {graphs.verdict}")
    paths = [output.with_stem(output.stem + part) for part in graphs.models]
    for path in paths:
        require_free(path, overwrite)
    joints = list(model.dataset_meta["keypoint_id2name"].values())
    for path, graph in zip(paths, graphs.models.values(), strict=True):
        write_graph(onnx.load_from_string(graph), {"joints": joints, **graphs.metadata}, path)
    return f"Under ONNX Runtime, {graphs.verdict}.\nWrote {' and '.join(map(str, paths))}"


def write_graph(proto: onnx.ModelProto, facts: dict, path: Path) -> None:
    """Save it, with `facts` as its metadata."""
    stored = {"version": FORMAT_VERSION, **facts}
    onnx.helper.set_model_props(proto, {key: json.dumps(fact) for key, fact in stored.items()})
    with replacing(path) as partial:
        partial.write_bytes(proto.SerializeToString())


def rendered_crops(size: Sequence[int] | np.ndarray, count: int) -> list[Tensor]:
    """(3, H, W) pictures of the synthetic figure, for `size` (W, H)."""
    random = np.random.default_rng(0)
    photos = (cv2.resize(render_photo(random)[0], tuple(size)) for _ in range(count))
    return [torch.from_numpy(photo).permute(2, 0, 1) for photo in photos]


@torch.no_grad()
def usual_prediction(model: Any, crops: Tensor, span: np.ndarray) -> list[np.ndarray]:
    """The model's usual prediction, as if each crop were the whole image."""
    place = {"input_center": span / 2, "input_scale": span, "input_size": crops.shape[2:0:-1]}
    samples = [
        PoseDataSample(
            metainfo={**place, "flip_indices": model.dataset_meta["flip_indices"]},
            gt_instances=InstanceData(bboxes=np.zeros((1, 4)), bbox_scores=np.ones(1)),
        )
        for _ in crops
    ]
    model.test_cfg.pop("output_keypoint_indices", None)  # the graph gives every joint
    results = model.test_step({"inputs": list(crops.permute(0, 3, 1, 2)), "data_samples": samples})
    found = (result.pred_instances for result in results)
    return [np.column_stack([f.keypoints[0], f.keypoint_scores[0]]) for f in found]
