"""Python source for a config, in the style that MMPose's are written in."""

import keyword
import os
from pathlib import Path
from typing import Any

from sepose.loading.configs import MMPOSE_CONFIGS, Place

_WIDTH = 100


def assignment(name: str, value: Any) -> str:
    """`name = value`, on one line if it fits."""
    return f"{name} = {_wrapped(value, '', len(name) + 3)}"


def in_base(place: Place) -> str:
    """The expression for a part of the parent config."""
    return "_base_" + "".join(f".{key}" if _is_attribute(key) else f"[{key!r}]" for key in place)


def base_reference(original: Path, output: Path) -> str:
    """How `output` names `original`, so that it still can when the two move together."""
    original, folder = original.resolve(), output.resolve().parent
    if original.is_relative_to(MMPOSE_CONFIGS):
        return f"mmpose::{original.relative_to(MMPOSE_CONFIGS).as_posix()}"
    if original.parts[:2] != folder.parts[:2]:
        return original.as_posix()
    return Path(os.path.relpath(original, folder)).as_posix()


def _is_attribute(key: str | int) -> bool:
    return _is_name(key) and not hasattr(dict, str(key))


def _is_name(key: object) -> bool:
    return isinstance(key, str) and key.isidentifier() and not keyword.iskeyword(key)


def _parts(value: Any) -> tuple[str, list[tuple[str, Any]], str] | None:
    if isinstance(value, dict) and all(map(_is_name, value)):
        return "dict(", [(f"{key}=", item) for key, item in value.items()], ")"
    if isinstance(value, list):
        return "[", [("", item) for item in value], "]"
    return None


def _flat(value: Any) -> str:
    if (parts := _parts(value)) is None:
        return repr(value)
    opening, items, closing = parts
    return opening + ", ".join(label + _flat(item) for label, item in items) + closing


def _wrapped(value: Any, indent: str, used: int) -> str:
    flat, parts = _flat(value), _parts(value)
    if parts is None or used + len(flat) < _WIDTH:
        return flat
    opening, items, closing = parts
    inner = indent + "    "
    lines = [
        f"{inner}{label}{_wrapped(item, inner, len(inner + label))},\n" for label, item in items
    ]
    return f"{opening}\n{''.join(lines)}{indent}{closing}"
