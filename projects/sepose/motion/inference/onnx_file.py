"""A pose model from an ONNX file: one that `sepose export` wrote, or a shipped one."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from sepose.errors import MALFORMED, InputError, blaming
from sepose.motion.inference.posing import OUTPUTS, CropModel, PoseFacts, crop_model
from sepose.motion.inference.runtimes import choose_runtime, compile_for, open_crop_by_crop
from sepose.motion.skeleton import Skeleton

FORMAT_VERSION = 3  # version 1 held only `joints` and `use_udp`, and 2 had no `sees_body`


def open_onnx_model(
    path: Path,
    device: str | None,
    runtime: str,
    weights: Path | None = None,
    name: str | None = None,
) -> CropModel:
    """A shipped graph has empty tensors, named as in its `weights`, and is recorded as `name`."""
    import onnx
    from google.protobuf.message import DecodeError

    if runtime in ("torch", "openvino-bfloat16") or str(device or "cpu") != "cpu":
        # bfloat16 would round the decoder's coordinates to half a pixel.
        raise InputError(f"{path}: an ONNX file runs on the CPU, in onnxruntime or openvino")
    runtime = choose_runtime(runtime, "cpu")
    if not path.is_file():
        raise InputError(f"{path}: no such ONNX file")
    damage = (*MALFORMED, DecodeError, RuntimeError)
    with blaming(path, "it is damaged, or not an ONNX file", damage):
        model = onnx.load_from_string(path.read_bytes())
        facts = _facts_in(model, path)
        if weights:
            _fill(model, weights)
        session = open_crop_by_crop(compile_for(model.SerializeToString(), runtime), runtime)
        keypoints, *_ = session(np.zeros((1, *facts.input_size[::-1], 3), np.uint8))
    if keypoints.shape[1] != len(facts.joints):
        raise InputError(f"{path}: it gives {keypoints.shape[1]} joints, but names another number")
    record = {"model": name or str(path), "checkpoint": weights and str(weights)}
    return crop_model(session, facts, {**record, "device": "cpu", "runtime": runtime})


def _fill(model: Any, weights: Path) -> None:
    from safetensors import safe_open

    with safe_open(weights, "np") as file:
        for tensor in model.graph.initializer:
            if not tensor.raw_data:
                tensor.raw_data = file.get_tensor(tensor.name).astype("<f4").tobytes()


def _facts_in(model: Any, path: Path) -> PoseFacts:
    texts = {entry.key: entry.value for entry in model.metadata_props}
    outputs = tuple(end.name for end in model.graph.output)
    if "joints" not in texts or outputs[:2] != OUTPUTS:
        raise InputError(f"{path}: it is not a 2D pose model that `sepose export` wrote")
    if json.loads(texts["version"]) not in range(1, FORMAT_VERSION + 1):
        raise InputError(f"{path}: its format, {texts['version']}, needs a later SEPose")
    stored = {f.name: json.loads(texts[f.name]) for f in fields(PoseFacts) if f.name in texts}
    _, height, width, _ = (d.dim_value for d in model.graph.input[0].type.tensor_type.shape.dim)
    stored.setdefault("links", Skeleton.of(stored["joints"]).links)
    stored["input_size"] = (width, height)
    facts = PoseFacts(**stored)
    if outputs != facts.outputs:
        raise ValueError(f"its outputs are not {', '.join(facts.outputs)}")
    return facts
