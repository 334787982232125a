"""Writing files without ever leaving half of one, and naming them in commands."""

import hashlib
import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sepose.errors import InputError

PARTIAL = ".*.[0-9]*.partial"  # a glob pattern, which a suffix completes


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path, with the same suffix, that becomes `path` once the block succeeds."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.stem}.{os.getpid()}.partial{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def require_free(path: Path, overwrite: bool) -> None:
    """Refuse to replace a file unasked."""
    if path.exists() and not overwrite:
        raise InputError(f"{path}: it exists already. Choose another name, or pass --overwrite")


def remove_partial_files(folder: str | Path, suffix: str) -> None:
    """Remove what `replacing` left behind when its process was killed."""
    for path in Path(folder).glob(PARTIAL + suffix):
        path.unlink(missing_ok=True)


def digest(path: Path) -> str:
    """A file's SHA-256."""
    total = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            total.update(block)
    return total.hexdigest()


def command_line(*words: object) -> str:
    """A command for the user to paste. On Windows, cmd.exe would keep single quotes."""
    if sys.platform != "win32":
        return shlex.join(map(str, words))
    return " ".join(w if re.fullmatch(r"[\w.:/\\=-]+", w) else f'"{w}"' for w in map(str, words))
