"""Joining OpenMMLab when it is first imported, so that work which needs no torch loads none."""

import copy
import importlib
import sys
import warnings
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class _ImportWatcher:
    """An entry of `sys.meta_path` that finds nothing itself, but acts when an import ends."""

    def __init__(self) -> None:
        self.packages = {"mmengine", "mmpose"}
        self.waiting: list[str] = []
        self.unfinished = 0

    def find_spec(self, name: str, *place: Any) -> ModuleSpec | None:
        if not self.waiting or name.partition(".")[0] not in self.packages:
            return None
        others = (f for f in sys.meta_path if f is not self and hasattr(f, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, *place) for finder in others)), None)
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_register(module: ModuleType) -> None:
            self.unfinished += 1
            try:
                execute(module)
                if name == "mmengine":
                    _apply_workarounds()
            finally:
                self.unfinished -= 1
            self.register_if_ready()

        spec.loader = copy.copy(spec.loader)
        spec.loader.exec_module = execute_and_register  # type: ignore[method-assign]
        return spec

    def register_if_ready(self) -> None:
        # Our parts import each other, so they wait for any of ours that is itself importing MMPose.
        if "mmpose" in sys.modules and not self.unfinished:
            modules, self.waiting = self.waiting, []
            for module in modules:
                importlib.import_module(module)
            importlib.import_module("sepose.compat").mend_drawing()


_watcher = _ImportWatcher()


def register_with_mmpose(package: str, rooms: Sequence[str]) -> None:
    """Import these subpackages, which hold registered parts, as soon as MMPose is imported."""
    _watcher.packages.add(package)
    _watcher.waiting += [f"{package}.{room}" for room in rooms]
    _watcher.register_if_ready()


def prepare_for_openmmlab() -> None:
    """Have `compat` applied as soon as MMEngine is imported, which all of OpenMMLab does first."""
    warnings.filterwarnings("ignore", "pkg_resources is deprecated")  # mmengine's, on every import
    _explain_missing_libgl()
    sys.meta_path.insert(0, _watcher)  # type: ignore[arg-type]
    if "mmengine" in sys.modules:
        _apply_workarounds()


def _apply_workarounds() -> None:
    importlib.import_module("sepose.compat").apply()


def _explain_missing_libgl() -> None:
    try:
        import cv2  # noqa: F401
    except ImportError as error:
        if "cannot open shared object file" not in str(error):
            raise
        raise ImportError(
            f"OpenCV, which SEPose needs, lacks a system library ({error}). On Debian or Ubuntu, "
            "run: apt-get install libgl1 libglib2.0-0. Without root, run: pip uninstall -y "
            "opencv-python && pip install 'opencv-python-headless<4.12'"
        ) from None
