"""Saying which extra to install, where the work needs a package that the plain install lacks."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from sepose.errors import InputError

_MMPOSE_STACK = ("torch", "torchvision", "mmengine", "mmcv", "mmdet", "mmpose", "xtcocotools")


class MissingExtra(InputError, ImportError):
    """The message holds the command that installs it."""


def require_extra(subject: object, package: str, extra: str) -> None:
    """Refuse `subject` unless `package`, which `extra` brings, is installed."""
    if find_spec(package) is None:
        raise MissingExtra(f"{subject}: it needs {package}, which is absent. {_remedy(extra)}")


@contextmanager
def needing_mmpose() -> Iterator[None]:
    """Turn a failed import of torch or OpenMMLab into advice. It also serves as a decorator."""
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name not in _MMPOSE_STACK:
            raise
        cause = f"this needs torch and MMPose, and {error.name} is absent"
        raise MissingExtra(f"{cause}. {_remedy('mmpose')}") from None


def _remedy(extra: str) -> str:
    place, command = "In SEPose's folder", f'pip install ".[{extra}]"'
    if sys.version_info >= (3, 13):
        place = "MMPose does not install on this Python. With Python 3.11, in SEPose's folder"
    elif sys.version_info >= (3, 12) and find_spec("xtcocotools") is None:
        build = "pip install cython setuptools && pip install --no-build-isolation xtcocotools"
        command = f"{build} && {command}"
    return f"{place}, run: {command}"
