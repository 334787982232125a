"""Running an ONNX model under ONNX Runtime or OpenVINO, with no need of torch."""

import importlib.util
import io
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np

from sepose.errors import InputError, require_choice

RUNTIMES = ("auto", "torch", "onnxruntime", "openvino", "openvino-bfloat16")
_LIGHT = 20e6  # bytes of a compiled model
_MOST_WORKERS = 4  # each loads the model again

Session = Callable[..., list[np.ndarray]]
"""From a model's inputs to its outputs. Inputs beyond those that it takes are ignored."""

# Importing ONNX Runtime starts an uploader, which its own switch comes too late to stop.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def choose_runtime(name: str, device: Any) -> str:
    """`name` if it can run on `device`. For 'auto', the fastest that is installed.

    That is in float32, since bfloat16's rounding makes a still person's keypoints jitter.
    """
    require_choice("--runtime", name, RUNTIMES)
    if name == "torch":
        return name
    on_cpu = str(device).partition(":")[0] == "cpu"
    has_openvino = importlib.util.find_spec("openvino") is not None
    if name == "auto":
        return ("openvino" if has_openvino else "onnxruntime") if on_cpu else "torch"
    if not on_cpu:
        raise InputError(f"--runtime {name} is for the CPU, so add --device cpu")
    if name.startswith("openvino") and not has_openvino:
        raise InputError(f"--runtime {name} needs OpenVINO: pip install openvino")
    return name


def open_session(model: bytes, runtime: str) -> Session:
    """Get an ONNX model ready to run."""
    if runtime == "onnxruntime":
        return _onnxruntime_session(model, _thread_count())
    return _openvino_session(_openvino_compiled(model, runtime))


def compile_for(model: bytes, runtime: str) -> bytes:
    """An ONNX model in the form that `open_compiled` loads fastest, on this `compiler` alone."""
    if runtime == "onnxruntime":
        return model
    with io.BytesIO() as file:
        _openvino_compiled(model, runtime).export_model(file)
        return file.getvalue()


def open_compiled(compiled: bytes, runtime: str, threads: int | None = None) -> Session:
    """`open_session`, for what `compile_for` gave."""
    threads = threads or _thread_count()
    if runtime == "onnxruntime":
        return _onnxruntime_session(compiled, threads)
    options = _openvino_options(runtime, threads)
    return _openvino_session(_openvino_core().import_model(compiled, "CPU", options))


def open_crop_by_crop(compiled: bytes, runtime: str) -> Session:
    """`open_compiled`, for a model that is given the items of a batch one at a time.

    Threads that share a light network mostly wait for each other, so each takes a crop of its own.
    """
    if len(compiled) > _LIGHT:
        return _one_at_a_time(open_compiled(compiled, runtime), 1)
    own = threading.local()

    def run(*arrays: np.ndarray) -> list[np.ndarray]:
        if not hasattr(own, "session"):
            own.session = open_compiled(compiled, runtime, threads=1)
        return own.session(*arrays)

    return _one_at_a_time(run, min(_thread_count() or os.cpu_count() or 1, _MOST_WORKERS))


def compiler(runtime: str) -> str:
    """All that `compile_for` depends on, besides the model."""
    if runtime == "onnxruntime":
        return runtime
    core = _openvino_core()
    cpu = [
        core.get_property("CPU", key) for key in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")
    ]
    return f"{runtime} {core.get_versions('CPU')['CPU'].build_number} {cpu}"


def _one_at_a_time(session: Session, workers: int) -> Session:
    pool = ThreadPoolExecutor(workers)

    def run(*arrays: np.ndarray) -> list[np.ndarray]:
        each: Callable = pool.map if min(workers, len(arrays[0])) > 1 else map
        found = each(session, *(array[:, None] for array in arrays))
        return [np.concatenate(parts) for parts in zip(*found, strict=True)]

    return run


def _thread_count() -> int:
    """As many as torch has or would have. 0 leaves it to the runtime."""
    if torch := sys.modules.get("torch"):
        return torch.get_num_threads()
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    return int(wanted) if wanted.isdecimal() else 0


def _onnxruntime_session(model: bytes, threads: int) -> Session:
    import onnxruntime
    from onnxruntime.capi import onnxruntime_pybind11_state as state

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    # Its idle threads would take the cores from whatever runs next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    except (state.Fail, state.InvalidArgument, state.InvalidGraph, state.NotImplemented) as error:
        raise RuntimeError(error) from error  # as OpenVINO does; these share no base class
    names = [argument.name for argument in session.get_inputs()]
    return lambda *arrays: session.run(None, dict(zip(names, arrays, strict=False)))


@cache
def _openvino_core() -> Any:
    """One for good: cores that end out of order leave a freed signal stack, and Ctrl-C crashes."""
    # Importing OpenVINO reports to its makers, unless it finds this package absent.
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
    import openvino

    return openvino.Core()


def _openvino_options(runtime: str, threads: int) -> dict:
    options = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads}
    options["ENABLE_CPU_PINNING"] = False  # or two processes would both take the first cores
    # OpenVINO 2026.5's fused kernels give garbage for our decoders on a CPU without AVX-512, and
    # for attention of free shape in bfloat16.
    options["SNIPPETS_MODE"] = "DISABLE"
    if runtime == "openvino":
        options["INFERENCE_PRECISION_HINT"] = "f32"
    return options


def _openvino_compiled(model: bytes, runtime: str) -> Any:
    core = _openvino_core()
    from openvino.op import Constant

    graph = core.read_model(model)
    # A flip test uses each conv twice, and OpenVINO fuses no conv with a bias that is shared.
    for bias in (op for op in graph.get_ops() if isinstance(op, Constant) and len(op.shape) == 1):
        for user in list(bias.output(0).get_target_inputs())[1:]:
            user.replace_source_output(Constant(bias.data).output(0))
    return core.compile_model(graph, "CPU", _openvino_options(runtime, _thread_count()))


def _openvino_session(compiled: Any) -> Session:
    count = len(compiled.inputs)
    return lambda *arrays: list(compiled(arrays[:count]).to_tuple())
