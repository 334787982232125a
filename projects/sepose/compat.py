"""Every workaround for the OpenMMLab stack. Each applies only where it is needed."""

import _codecs
import importlib.machinery
import importlib.util
import pickle
import sys
import types
import warnings
from collections import Counter, OrderedDict
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache, partial
from pathlib import Path
from typing import Any, NoReturn
from unittest import mock

import numpy as np
import torch

from sepose.shipped import OUR_BASE, SHIPPED

TORCH_RESTRICTS_PICKLES = torch.__version__ >= "2.6"  # torch compares these as versions
TORCH_FUSES_CPU_OPTIMIZERS = torch.__version__ >= "2.4"
# It takes a second where torch's newer exporter takes many.
TRACING_EXPORTER: dict[str, Any] = {"dynamo": False} if torch.__version__ >= "2.5" else {}


def apply() -> None:
    """Make MMPose importable, and its checkpoints loadable. Call before importing it."""
    for outdated_call in ("`torch.cuda.amp.autocast", "torch.meshgrid: in an upcoming"):
        warnings.filterwarnings("ignore", outdated_call)  # in RTMPose and YOLOX, on every run
    _stand_in_for_compiled_ops()
    _find_our_base_configs()
    if TORCH_RESTRICTS_PICKLES:
        allowed = [(value, name) for name, value in _checkpoint_globals().items()]
        torch.serialization.add_safe_globals(list(allowed))


@cache
def mend_drawing() -> None:
    """MMPose gives OpenCV a radius as an array of one, which newer NumPy will not make an int."""
    from mmpose.visualization.opencv_backend_visualizer import OpencvBackendVisualizer

    usual = OpencvBackendVisualizer.draw_circles

    def draw_circles(self: Any, center: Any, radius: Any, *args: Any, **options: Any) -> Any:
        radius = np.squeeze(radius) if self.backend == "opencv" else radius
        return usual(self, center, radius, *args, **options)

    OpencvBackendVisualizer.draw_circles = draw_circles


def load_without_running_code(path: str | Path) -> Any:
    """`torch.load` onto the CPU, admitting only tensors, arrays and MMEngine's log history."""
    if TORCH_RESTRICTS_PICKLES:
        return torch.load(path, map_location="cpu", weights_only=True)
    # Before 2.6, `weights_only` takes no list of extra types, and has known holes.
    restricted = types.SimpleNamespace(
        __name__="restricted_pickle",
        Unpickler=_RestrictedUnpickler,
        load=lambda file, **options: _RestrictedUnpickler(file, **options).load(),
    )
    return torch.load(path, map_location="cpu", pickle_module=restricted, weights_only=False)


def use_torchvision_roi_align(model: torch.nn.Module) -> None:
    """Let a two-stage detector, such as Faster R-CNN, run without mmcv's compiled ops."""
    if isinstance(sys.modules.get("mmcv._ext"), _MissingOps):
        for layer in model.modules():
            if type(layer).__name__ == "RoIAlign":
                layer.use_torchvision = True  # type: ignore[assignment]


def launching_without_cuda() -> AbstractContextManager:
    """MMEngine's launchers give each process a GPU, even where there is none."""
    return mock.patch("torch.cuda.set_device")


def pointing_in_utf8() -> AbstractContextManager:
    """MMEngine writes `last_checkpoint` in the locale's encoding, which may not spell the path."""
    in_utf8 = partial(open, encoding="utf-8")
    return mock.patch("mmengine.hooks.checkpoint_hook.open", in_utf8, create=True)


class _MissingOps(types.ModuleType):
    """Stands in for `mmcv._ext`, which mmpose and mmdet import but mmcv-lite lacks."""

    @staticmethod
    def nms(
        boxes: torch.Tensor, scores: torch.Tensor, iou_threshold: float, offset: int
    ) -> torch.Tensor:
        from torchvision.ops import nms

        return nms(boxes + boxes.new_tensor([0, 0, offset, offset]), scores, iou_threshold)

    def __getattr__(self, name: str) -> Callable[..., NoReturn]:
        if name.startswith("__"):
            raise AttributeError(name)

        def refuse(*args: Any, **kwargs: Any) -> NoReturn:
            raise NotImplementedError(
                f"The op '{name}' needs the full mmcv package, and only mmcv-lite is installed."
            )

        return refuse


def _stand_in_for_compiled_ops() -> None:
    name = "mmcv._ext"
    if name in sys.modules or importlib.util.find_spec(name) is not None:
        return
    module = _MissingOps(name)
    module.__spec__ = importlib.machinery.ModuleSpec(name, loader=None)
    sys.modules[name] = module


def _find_our_base_configs() -> None:
    """Let `_base_` name 'sepose::athlete.py'. MMEngine knows only OpenMMLab's packages so."""
    from mmengine.config import Config

    usual = Config._get_cfg_path

    def find(base: str, filename: str) -> tuple[str, str | None]:
        if base.startswith(OUR_BASE):
            return str(SHIPPED / base.removeprefix(OUR_BASE)), None
        package, _, name = base.partition("::")
        # MMEngine finds the same file, but first reads the package's whole model index each time.
        if package in ("mmpose", "mmdet") and (spec := importlib.util.find_spec(package)):
            path = Path(str(spec.origin)).parent / ".mim" / "configs" / name
            if path.is_file():
                return str(path), package
        return usual(base, filename)

    Config._get_cfg_path = staticmethod(find)  # type: ignore[method-assign,assignment]


def _saved_method(owner: object, name: str) -> Any:
    """What a checkpoint gets in place of `getattr`, since the real one would let it run code."""
    for known, methods in _classes_with_saved_methods().items():
        if owner is known and name in methods:
            return getattr(known, name)
    raise pickle.UnpicklingError(f"Unsupported global: GLOBAL getattr:{name}")


def _classes_with_saved_methods() -> dict[type, tuple[str, ...]]:
    from mmengine.logging import HistoryBuffer
    from mmengine.optim import OneCycleParamScheduler

    return {
        HistoryBuffer: ("min", "max", "current", "mean"),
        OneCycleParamScheduler: ("_annealing_cos", "_annealing_linear"),
    }


def _checkpoint_globals() -> dict[str, Any]:
    """What MMEngine pickles beside the tensors, under the names that the pickle uses."""
    allowed: dict[str, Any] = {
        "builtins.getattr": _saved_method,
        "builtins.bytes": lambda: b"",  # the content of an empty array
        "numpy.ndarray": np.ndarray,
        "numpy.dtype": np.dtype,
    }
    for core in ("numpy.core", "numpy._core"):  # as NumPy 1 and NumPy 2 write them
        allowed[f"{core}.multiarray._reconstruct"] = np.empty(0).__reduce__()[0]
        allowed[f"{core}.multiarray.scalar"] = np.float64(0).__reduce__()[0]
    classes = [*_classes_with_saved_methods(), *(type(np.dtype(code)) for code in "?bBhHiIlLqQefd")]
    return allowed | {f"{cls.__module__}.{cls.__name__}": cls for cls in classes}


class _RestrictedUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        allowed = {
            **_checkpoint_globals(),
            "collections.OrderedDict": OrderedDict,
            "collections.Counter": Counter,
            "_codecs.encode": _codecs.encode,
            "torch._utils._rebuild_tensor_v2": torch._utils._rebuild_tensor_v2,
            "torch._utils._rebuild_parameter": torch._utils._rebuild_parameter,
        }
        full_name = f"{module.replace('__builtin__', 'builtins')}.{name}"
        if full_name not in allowed:
            raise pickle.UnpicklingError(f"Unsupported global: GLOBAL {full_name}")
        return allowed[full_name]
