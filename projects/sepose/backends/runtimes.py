"""Tracing a network to ONNX, and running that under ONNX Runtime or OpenVINO."""

import importlib.util
import io
import os
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sepose.compat import TRACING_EXPORTER
from sepose.errors import InputError, require_choice

RUNTIMES = ("auto", "torch", "onnxruntime", "openvino", "openvino-bfloat16")
OPSET = 17
BATCH = {0: "batch"}

Session = Callable[[np.ndarray], list[np.ndarray]]

# Importing ONNX Runtime starts an uploader, which its own switch comes too late to stop.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def choose_runtime(name: str, device: str | torch.device) -> str:
    """`name` if it can run on `device`. For 'auto', the fastest that is installed.

    That is in float32, since bfloat16's rounding makes a still person's keypoints jitter.
    """
    require_choice("--runtime", name, RUNTIMES)
    on_cpu = torch.device(device).type == "cpu"
    if name == "auto":
        usable = (n for n in ("openvino", "onnxruntime") if on_cpu and not _absent("onnx", n))
        return next(usable, "torch")
    if name != "torch":
        if not on_cpu:
            raise InputError(f"--runtime {name} is for the CPU, so add --device cpu")
        require_packages(f"--runtime {name}", "onnx", name.partition("-")[0])
    return name


def require_packages(purpose: str, *packages: str) -> None:
    """Say how to install what `purpose` lacks."""
    if absent := _absent(*packages):
        extra = "fast" if "openvino" in packages else "onnx"
        raise InputError(
            f"{purpose} needs {' and '.join(absent)}. Install SEPose with its `{extra}` extra"
        )


def trace(
    network: nn.Module,
    example: Tensor,
    names: Sequence[str],
    free_axes: Mapping[int, str] = BATCH,
) -> bytes:
    """`network` as an ONNX model. `names` are its input's, and then its outputs'."""
    axes = {name: dict(BATCH) for name in names} | {names[0]: dict(free_axes)}
    network.eval()
    with warnings.catch_warnings(), torch.no_grad(), io.BytesIO() as file:
        # The tracer warns of each check on a shape, although only `free_axes` can change.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network,
            (example,),
            file,  # type: ignore[arg-type]
            input_names=names[:1],
            output_names=names[1:],
            dynamic_axes=axes,
            opset_version=OPSET,
            **TRACING_EXPORTER,
        )
        return file.getvalue()


def open_session(model: bytes, runtime: str) -> Session:
    """A function that runs an ONNX model of one input, on as many threads as torch has."""
    if runtime == "onnxruntime":
        return _onnxruntime_session(model)
    return _openvino_session(model, exact=runtime == "openvino")


def _onnxruntime_session(model: bytes) -> Session:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = torch.get_num_threads(), 3
    # Its idle threads would take the cores from whatever runs next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    return lambda array: session.run(None, {session.get_inputs()[0].name: array})


@cache
def _openvino_core() -> Any:
    """One for good: cores that end out of order leave a freed signal stack, and Ctrl-C crashes."""
    # Importing OpenVINO reports to its makers, unless it finds this package absent.
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
    import openvino

    return openvino.Core()


def _openvino_session(model: bytes, exact: bool) -> Session:
    core = _openvino_core()
    options = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": torch.get_num_threads()}
    options["ENABLE_CPU_PINNING"] = False  # or two processes would both take the first cores
    if exact:
        options["INFERENCE_PRECISION_HINT"] = "f32"
    compiled = core.compile_model(core.read_model(model), "CPU", options)
    return lambda array: list(compiled(array).to_tuple())


def _absent(*packages: str) -> list[str]:
    return [name for name in packages if importlib.util.find_spec(name) is None]
