"""Python source for a config, in the style that MMPose's are written in."""

import keyword
import os
from pathlib import Path
from typing import Any

from yapf.yapflib.yapf_api import FormatCode

from sepose.loading.configs import MMPOSE_CONFIGS, Place

_STYLE = {"column_limit": 100, "split_before_first_argument": True}


def assignment(name: str, value: Any) -> str:
    """`name = value`, on one line if it fits."""
    return FormatCode(f"{name} = {_source(value)}\n", style_config=_STYLE)[0].rstrip()


def in_base(place: Place) -> str:
    """The expression for a part of the parent config."""
    return "_base_" + "".join(f".{key}" if _is_attribute(key) else f"[{key!r}]" for key in place)


def base_reference(original: Path, output: Path | None = None) -> str:
    """How `output` names `original`, so that the two can move together. With none, in full."""
    original, folder = original.resolve(), output and output.resolve().parent
    if original.is_relative_to(MMPOSE_CONFIGS):
        return f"mmpose::{original.relative_to(MMPOSE_CONFIGS).as_posix()}"
    if folder is None or original.parts[:2] != folder.parts[:2]:
        return original.as_posix()
    return Path(os.path.relpath(original, folder)).as_posix()


def _is_attribute(key: str | int) -> bool:
    return _is_name(key) and not hasattr(dict, str(key))


def _is_name(key: object) -> bool:
    return isinstance(key, str) and key.isidentifier() and not keyword.iskeyword(key)


def _source(value: Any) -> str:
    if isinstance(value, dict) and all(map(_is_name, value)):
        return "dict(" + ", ".join(f"{key}={_source(item)}" for key, item in value.items()) + ")"
    return f"[{', '.join(map(_source, value))}]" if isinstance(value, list) else repr(value)
