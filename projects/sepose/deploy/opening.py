"""Pose models and detectors, however they are run. Torch is imported only for one that needs it."""

import ctypes
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import cast

from sepose.deploy import cache
from sepose.errors import InputError
from sepose.extras import needing_mmpose
from sepose.files import digest
from sepose.loading.sources import local_checkpoint
from sepose.motion.inference.detectors import BUILT_IN, BlazeDetector, FunctionDetector
from sepose.motion.inference.onnx_file import open_onnx_model
from sepose.motion.inference.posing import FunctionModel, PoseFacts, crop_model
from sepose.motion.inference.runtimes import choose_runtime, open_crop_by_crop, open_session
from sepose.motion.protocols import Detector, FramingModel, PoseModel
from sepose.motion.tracking.finder import Finder
from sepose.shipped import PERSON_DETECTOR, SHIPPED, SHIPPED_GRAPHS, SHIPPED_WEIGHTS

_SMALL = ("auto", "blaze")  # BlazePose's detector, with DETR for crowds and without
_JUDGE = "blaze"  # the pose model that confirms what it finds

# Our source that a converted model depends on.
_POSE_SOURCE = (
    "deploy/*",
    "motion/inference/*",
    "motion/skeleton",
    "loading/*",
    "models/*",
    "codecs/*",
    "nn/*",
    "ops/*",
    "datasets/*",
    "*",
)


@needing_mmpose()
def open_pose_model(
    model: str | Path | Callable,
    checkpoint: str | Path | None = None,
    device: str | None = None,
    runtime: str = "auto",
    *,
    steady: bool = True,
    joints: Sequence[str] | None = None,
    links: Sequence[tuple[int, int]] | None = None,
) -> PoseModel:
    """The model that the arguments of `Predictor` name.

    With `steady`, it crops without aliasing, decodes Gaussian heatmaps by GDPE, and settles rival
    peaks by where each joint is expected. Without, a config runs in MMPose's own pipeline.
    """
    is_onnx = not callable(model) and Path(model).suffix.lower() == ".onnx"
    if checkpoint and (is_onnx or callable(model)):
        raise InputError(f"{model}: it has its own weights, so leave out --checkpoint")
    if callable(model):
        return FunctionModel(model, joints, links)
    if joints is not None or links is not None:
        raise InputError(
            f"{model}: it names its own joints; `joints` and `links` are for a function"
        )
    if is_onnx:
        return open_onnx_model(Path(model), device, runtime)
    return _open_config(model, checkpoint, device, runtime, steady)


@needing_mmpose()
def open_detector(
    detector: str | Path | Callable = "auto",
    checkpoint: str | Path | None = None,
    device: str | None = None,
    runtime: str = "auto",
    for_model: PoseModel | None = None,
) -> Detector:
    """The detector that the arguments of `Predictor` name, if its boxes suit `for_model`."""
    if callable(detector):
        return FunctionDetector(detector)
    subject = for_model.describe().get("subject", "person") if for_model else "person"
    if detector in (*_SMALL, *BUILT_IN) and subject != "person":
        raise InputError(
            f"the model needs a box round each {subject}, but the detector finds people. Give "
            "--box, or a --detector of your own with its --detector-checkpoint"
        )
    if detector in _SMALL:
        return _open_finder(str(detector), checkpoint, device, runtime, for_model)
    runtime = choose_runtime(runtime, device or _default_device())
    # Boxes need no fractions of a pixel, so rounding does them no harm.
    runtime = "openvino-bfloat16" if runtime == "openvino" else runtime
    if detector == "detr":
        from sepose.motion.inference import detr

        checkpoint = local_checkpoint(checkpoint) if checkpoint else _published_detr(detr.WEIGHTS)
        if runtime != "torch" and (opened := detr.open_detr(checkpoint, runtime)):
            return opened
    from sepose.deploy.detector import PersonDetector

    return PersonDetector(detector, checkpoint, device, runtime)


def _open_finder(
    name: str,
    checkpoint: str | Path | None,
    device: str | None,
    runtime: str,
    for_model: PoseModel | None,
) -> Finder:
    """A `checkpoint` is DETR's."""
    if checkpoint and name == "blaze":
        raise InputError("--detector blaze has its own weights, so leave out --detector-checkpoint")
    # Weights that the user has named must fail now, and not pass for a missing network later.
    named = open_detector("detr", checkpoint, device, runtime) if checkpoint else None

    def open_for_crowds() -> Detector | None:
        return None if name == "blaze" else named or open_detector("detr", None, device, runtime)

    judge, weights = for_model, str(SHIPPED_WEIGHTS[_JUDGE])
    if not (isinstance(judge, FramingModel) and judge.describe()["checkpoint"] == weights):
        judge = cast(FramingModel, open_pose_model(_JUDGE, None, "cpu", "onnxruntime"))
    propose = BlazeDetector(open_session(PERSON_DETECTOR.read_bytes(), "onnxruntime"))
    record = {**(named.describe() if named else {"detector_checkpoint": None}), "detector": name}
    return Finder(propose, judge, open_for_crowds, record)


def _published_detr(source: str) -> Path:
    try:
        return local_checkpoint(source)
    except InputError as error:
        raise InputError(
            f"{error}. DETR's model.safetensors goes in --detector-checkpoint. --box and "
            "--detector blaze need no download"
        ) from error


def _open_config(
    model: str | Path, checkpoint: str | Path | None, device: str | None, wanted: str, steady: bool
) -> PoseModel:
    runtime = choose_runtime(wanted, device or _default_device())
    key, cfg, settings = None, None, str(model)
    is_shipped_graph = settings in SHIPPED_GRAPHS and checkpoint in (None, settings)
    if is_shipped_graph and runtime in ("onnxruntime", "openvino"):
        # The two run these equally fast, and OpenVINO takes three times as long to open them.
        runtime = "onnxruntime" if wanted == "auto" else runtime
        graph, weights = SHIPPED_GRAPHS[settings], SHIPPED_WEIGHTS[settings]
        return open_onnx_model(graph, "cpu", runtime, weights, str(SHIPPED / f"{model}.py"))
    if str(model) in SHIPPED_WEIGHTS:
        checkpoint = checkpoint or model
    if Path(model).is_file():  # only MMEngine can tell what a user's config inherits
        from sepose.deploy.mmpose_model import settings_of
        from sepose.loading.configs import named_config

        settings = settings_of(cfg := named_config(model))
    # In bfloat16 the decoder must stay outside the graph, or it would round the keypoints.
    if steady and runtime in ("onnxruntime", "openvino"):
        key = cache.key_for(runtime, _POSE_SOURCE, "**/*", settings, _weights(checkpoint))
        if entry := cache.fetch(key):
            session = open_crop_by_crop(entry.compiled, runtime)
            return crop_model(session, PoseFacts(**entry.facts), entry.record)
    from sepose.deploy.mmpose_model import load_mmpose_model
    from sepose.loading.configs import named_config

    return load_mmpose_model(cfg or named_config(model), checkpoint, device, wanted, steady, key)


def _default_device() -> str:
    """Importing torch takes seconds, so it is asked only where a GPU's driver is installed."""
    try:
        if not os.path.exists("/dev/kfd"):  # AMD's
            ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
        import mmpose  # noqa: F401
        import torch
    except (OSError, ImportError):
        return "cpu"
    return "cuda" if torch.cuda.is_available() else "cpu"


def _weights(checkpoint: str | Path | None) -> tuple[str, str] | None:
    """None stands for those that the config or MMPose's index names, which do not change."""
    if checkpoint is None:
        return None
    path = local_checkpoint(checkpoint)
    return str(path), digest(path)
