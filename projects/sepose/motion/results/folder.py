"""A folder of results: its names, its lock, and the facts of its run."""

import errno
import json
import math
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import NoneType

from filelock import FileLock, Timeout

from sepose.errors import MALFORMED, InputError, blaming
from sepose.files import PARTIAL, replacing

VERSION = 1
KEYPOINTS, FRAMES, RECORD, TRUST = "keypoints.csv", "frames.csv", "run.json", "trust.json"
OVERLAY_VIDEO, OVERLAY_IMAGE, PLOTS = "overlay.mp4", "overlay.jpg", "trajectories"
REFINED, ANALYSIS = "refined", "analysis"
FLOW = f"{REFINED}/flow.npy"
CORRECTIONS, PROVENANCE = "corrections.txt", "provenance.json"
EARLIER = "earlier"  # where a replaced file goes, unless it is just as we wrote it
LOCK = ".sepose.lock"
FILTERED = re.compile(r"(butterworth|one_euro)_\d[\d.e+]*hz")
_DERIVED = {"refined", "filters"}  # entries of a record
_NUMBER = (int, float)
_RECORD_TYPES = {
    **dict.fromkeys(("joints", "cuts", "links", "filters"), list),
    **dict.fromkeys(("frames", "rows", "source_bytes"), _NUMBER),
    **dict.fromkeys(("options", "refined"), dict),
    **{"fps": (*_NUMBER, NoneType), "size": list, "complete": bool, "source_path": str},
}
_OPTION_TYPES = dict.fromkeys(("start", "end", "capture_fps"), (*_NUMBER, NoneType))


def results_folders(path: Path) -> list[Path]:
    """The folders of results in a batch's folder, at any depth. Anything else stands for itself.

    A link is followed if it leads out of the batch, though not to a folder that holds it.
    """
    entered = [path.resolve()]

    def within(folder: Path) -> list[Path]:
        if folder != path and folder.is_symlink():
            target = Path(os.path.realpath(folder))
            if any(target.is_relative_to(seen) or seen.is_relative_to(target) for seen in entered):
                return []
            entered.append(target)
        if (folder / KEYPOINTS).is_file():
            return [folder]
        return [found for child in sorted(folder.glob("[!.]*")) for found in within(child)]

    return within(path) or [path]


def run_folder(folder: Path) -> Path:
    """The folder of raw results, for a refined or filtered one within it, or for itself."""
    if folder.name != REFINED and not FILTERED.fullmatch(folder.name):
        return folder
    if (folder.parent / KEYPOINTS).exists():
        return run_folder(folder.parent)
    # It may come from a table of another name, or be a batch's clip that happens to be called so.
    recorded = (folder.parent / PROVENANCE).exists()
    return folder.parent if recorded and read_record(folder).keys() & _DERIVED else folder


def table_in(path: Path) -> Path:
    """The table of a folder of results. A table stands for itself."""
    return path / KEYPOINTS if path.is_dir() else path


def require_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: it is a file, and the results need a folder")


@contextmanager
def claiming(folder: Path) -> Iterator[None]:
    """Refuse `folder` if another run is writing in it, and clear away what a killed one left.

    The system frees the lock however its process ends. A folder that stays empty is not made.
    """
    require_folder(folder)
    root = run_folder(folder.resolve())
    made = [place for place in (root, *root.parents) if not place.exists()]
    root.mkdir(parents=True, exist_ok=True)
    lock = FileLock(root / LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise InputError(
            f"{folder}: another run is writing in it. Wait for that, or choose another folder"
        ) from error
    except OSError as error:
        if error.errno != errno.ENOLCK:  # some network disks have no locks at all
            raise InputError(f"{folder}: it cannot be written ({error.strerror})") from error
    try:
        for path in root.glob(f"{PARTIAL}*"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        yield
    finally:
        with suppress(OSError):  # Windows keeps an open file, which releasing then deletes
            (root / LOCK).unlink()
        lock.release()
        with suppress(OSError):
            for place in made:
                place.rmdir()


def write_record(folder: Path, facts: dict) -> None:
    with replacing(folder / RECORD) as partial:
        partial.write_text(json.dumps({**facts, "version": VERSION}, indent=2, default=str))


def read_record(folder: Path) -> dict:
    """The record, or nothing for a table that has been copied away from it."""
    path = folder / RECORD
    if not path.is_file():
        return {}
    with blaming(path, "it is not a record of `sepose predict`", MALFORMED):
        record = json.loads(path.read_bytes())
        _check_types(dict(record), {"version": _NUMBER})
        if record["version"] != VERSION:
            raise InputError(f"{path}: its version, {record['version']}, needs a later SEPose")
        _check_types(record, _RECORD_TYPES)
        _check_types(record.get("options", {}), _OPTION_TYPES)
        places = range(len(record["joints"]))
        if any(a not in places or b not in places for a, b in record.get("links", ())):
            raise ValueError("its links are not pairs of its joints")
        return {
            **record,
            "joints": list(map(str, record["joints"])),
            "source": str(record["source"]),
        }


def _check_types(entries: dict, types: dict) -> None:
    for key in entries.keys() & types.keys():
        value = entries[key]
        absurd = isinstance(value, _NUMBER) and not 0 <= value < math.inf
        if absurd or not isinstance(value, types[key]):
            raise ValueError(f"its {key} cannot be {value!r}")
