"""A pose model from the file that `sepose export` wrote."""

import json
from dataclasses import fields
from pathlib import Path

import numpy as np

from sepose.errors import MALFORMED, InputError, blaming
from sepose.motion.inference.posing import CropModel, PoseFacts
from sepose.motion.inference.runtimes import (
    choose_runtime,
    compile_for,
    open_crop_by_crop,
    require_packages,
)
from sepose.motion.skeleton import Skeleton

FORMAT_VERSION = 2  # version 1 held only `joints` and `use_udp`


def open_onnx_model(path: Path, device: str | None, runtime: str) -> CropModel:
    if runtime in ("torch", "openvino-bfloat16") or str(device or "cpu") != "cpu":
        # bfloat16 would round the decoder's coordinates to half a pixel.
        raise InputError(f"{path}: an ONNX file runs on the CPU, in onnxruntime or openvino")
    runtime = choose_runtime(runtime, "cpu")
    if runtime == "torch":
        require_packages(f"{path}: running it", "onnx", "onnxruntime")
    if not path.is_file():
        raise InputError(f"{path}: no such ONNX file")
    from google.protobuf.message import DecodeError

    with blaming(
        path, "it is damaged, or not an ONNX file", (*MALFORMED, DecodeError, RuntimeError)
    ):
        graph = path.read_bytes()
        facts = _facts_in(graph, path)
        session = open_crop_by_crop(compile_for(graph, runtime), runtime)
        keypoints, _ = session(np.zeros((1, *facts.input_size[::-1], 3), np.uint8))
    if keypoints.shape[1] != len(facts.joints):
        raise InputError(f"{path}: it gives {keypoints.shape[1]} joints, but names another number")
    record = {"model": str(path), "checkpoint": None, "device": "cpu", "runtime": runtime}
    return CropModel(session, facts, record)


def _facts_in(graph: bytes, path: Path) -> PoseFacts:
    import onnx

    model = onnx.load_from_string(graph)
    texts = {entry.key: entry.value for entry in model.metadata_props}
    if "joints" not in texts or [end.name for end in model.graph.output] != ["keypoints", "scores"]:
        raise InputError(f"{path}: it is not a 2D pose model that `sepose export` wrote")
    if json.loads(texts["version"]) not in range(1, FORMAT_VERSION + 1):
        raise InputError(f"{path}: its format, {texts['version']}, needs a later SEPose")
    stored = {f.name: json.loads(texts[f.name]) for f in fields(PoseFacts) if f.name in texts}
    _, height, width, _ = (d.dim_value for d in model.graph.input[0].type.tensor_type.shape.dim)
    stored.setdefault("links", Skeleton.of(stored["joints"]).links)
    stored["input_size"] = (width, height)
    return PoseFacts(**stored)
