"""Converted models, kept so that a later run needs neither the conversion nor torch.

A file is a line with the CRC-32 of the rest, a line of JSON, and the compiled model.
"""

import hashlib
import json
import os
import zlib
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import platformdirs

from sepose.files import replacing
from sepose.motion.inference.runtimes import compiler
from sepose.shipped import PACKAGE, SHIPPED

VERSION = 1
KEPT = 12  # models; those that were used longest ago go first
_LIBRARIES = ("torch", "mmengine", "mmpose", "mmdet")


class Entry(NamedTuple):
    facts: dict
    record: dict
    compiled: bytes


def folder() -> Path:
    return Path(os.environ.get("SEPOSE_CACHE") or platformdirs.user_cache_dir("sepose"), "models")


def key_for(runtime: str, rooms: tuple[str, ...], configs: str, *settings: object) -> str:
    """A name that changes with `settings`, our source in `rooms`, and the shipped `configs`."""
    libraries = [version(name) for name in _LIBRARIES]
    total = hashlib.sha256(repr((VERSION, compiler(runtime), libraries, settings)).encode())
    source = [path for room in rooms for path in PACKAGE.glob(f"{room}.py")]
    for path in sorted([*source, *SHIPPED.glob(f"{configs}.py")]):
        total.update(bytes(path) + path.read_bytes())
    return total.hexdigest()[:32]


def fetch(key: str) -> Entry | None:
    """What was stored under `key`, unless it is absent or damaged."""
    path = folder() / f"{key}.model"
    try:
        with path.open("rb", buffering=0) as file:
            check, header, compiled = file.readline(16), file.readline(2**20), file.readall()
    except OSError:
        return None
    if check != _check(header, compiled):
        return None
    with suppress(OSError):
        path.touch()
    facts, record = json.loads(header)
    return Entry(facts, record, compiled)


def store(key: str, entry: Entry) -> None:
    """A folder that cannot be written costs only the next run's time."""
    header = json.dumps(entry[:2]).encode() + b"\n"
    with suppress(OSError):
        with replacing(folder() / f"{key}.model") as partial, partial.open("wb") as file:
            file.writelines([_check(header, entry.compiled), header, entry.compiled])
        for path in sorted(folder().glob("*.model"), key=os.path.getmtime)[:-KEPT]:
            path.unlink()


def _check(header: bytes, compiled: bytes) -> bytes:
    return b"%08x\n" % zlib.crc32(compiled, zlib.crc32(header))
