"""The names in a folder of results, and its record of how they were made."""

import json
import math
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from types import NoneType

from sepose.errors import MALFORMED, InputError, blaming
from sepose.files import PARTIAL, replacing

VERSION = 1
# Results are named by glob patterns, in which a `*` is only ever a number.
_VIDEO = "?*"  # but this is the name of the run's video
KEYPOINTS, FRAMES, RECORD = "keypoints.csv", "frames.csv", "run.json"
OVERLAY_VIDEO, OVERLAY_IMAGE = "overlay.mp4", "overlay.jpg"
PLOTS = "trajectories"
PLOT_FILES = f"{PLOTS}/person_*.png"
REFINED, TRUST = "refined", "trust.json"
CORRECTIONS = "corrections.txt"  # the user's own, so never among the results to replace
EXPORT_FILES = {
    "openpose": f"openpose/{_VIDEO}_json/{_VIDEO}_{'[0-9]' * 6}*.json",
    "dlc": "deeplabcut.csv",
    "trc": "trc/person_*_px.trc",
    "coco": "coco_results.json",
}
POSE2SIM_SKELETON = f"openpose/{_VIDEO}_skeleton.toml"
ANALYSIS = "analysis"
ANALYSIS_FILES = tuple(
    f"{ANALYSIS}/{name}"
    for name in (
        *("angles.csv", "events.csv", "summary.csv", "report.html", "analysis.json"),
        *("person_*_m.trc", "person_*_angles.mot"),
    )
)
_OWN = (
    *(KEYPOINTS, FRAMES, RECORD, TRUST, PLOT_FILES),
    *(*EXPORT_FILES.values(), POSE2SIM_SKELETON, *ANALYSIS_FILES),
)
_FILTERED = ("butterworth_*hz", "one_euro_*hz")
_FILTERED_TWICE = tuple(f"{first}/{second}" for first in _FILTERED for second in _FILTERED)
TABLE_RESULTS = (
    *_OWN,
    *(f"{folder}/{name}" for folder in (*_FILTERED, *_FILTERED_TWICE) for name in _OWN),
)
ALL_RESULTS = (
    *(*TABLE_RESULTS, OVERLAY_VIDEO, OVERLAY_IMAGE),
    *(f"{REFINED}/{name}" for name in TABLE_RESULTS),
)
_NUMBER = (int, float)
_RECORD_TYPES = {
    **dict.fromkeys(("joints", "cuts", "links", "filters"), list),
    **dict.fromkeys(("frames", "rows", "source_bytes"), _NUMBER),
    **dict.fromkeys(("options", "refined"), dict),
    **{"fps": (*_NUMBER, NoneType), "size": list, "complete": bool, "source_path": str},
}
_OPTION_TYPES = dict.fromkeys(("start", "end", "capture_fps"), (*_NUMBER, NoneType))


def results_folders(path: Path) -> list[Path]:
    """The folders of results in a batch's folder, at any depth. Anything else stands for itself."""

    def within(folder: Path) -> list[Path]:
        if (folder / KEYPOINTS).is_file():
            return [folder]
        children = sorted(folder.glob("[!.]*"))
        return [found for child in children if not child.is_symlink() for found in within(child)]

    return within(path) or [path]


def run_folder(folder: Path) -> Path:
    """The folder of raw results, for a refined or filtered one within it, or for itself."""
    derived = any(_regex(name, "").fullmatch(folder.name) for name in (REFINED, *_FILTERED))
    return run_folder(folder.parent) if derived and (folder.parent / KEYPOINTS).exists() else folder


def require_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: it is a file, and the results need a folder")


def earlier_results(
    folder: Path, patterns: tuple[str, ...], overwrite: bool, video: str | None = None
) -> list[Path]:
    """The files of `folder` that new ones would replace. Without `overwrite`, any is refused.

    `video` is the name in their OpenPose files, which by default is that in the folder's record.
    """
    require_folder(folder)
    if video is None:
        video = Path(KEYPOINTS).stem
        with suppress(InputError):  # a damaged record is replaced like any other
            video = video_name(read_record(folder) or {"source": KEYPOINTS})
    found = [
        path
        for pattern in patterns
        for path in folder.glob(pattern)
        if _regex(pattern, video).fullmatch(path.relative_to(folder).as_posix()) and path.is_file()
    ]
    if found and not overwrite:
        raise InputError(
            f"{folder}: it holds earlier results, such as {found[0].relative_to(folder)}. "
            "Pass --overwrite to replace them"
        )
    return found


def video_name(record: dict) -> str:
    return Path(record["source"]).stem


@lru_cache(1024)
def _regex(pattern: str, video: str) -> re.Pattern:
    pieces = (
        piece.replace(".", r"\.").replace("*", r"\d*").replace(r"\d*hz", r"\d[\d.e+]*hz")
        for piece in pattern.split(_VIDEO)
    )
    return re.compile(re.escape(video).join(pieces))


def partial_files(folder: Path) -> list[Path]:
    """What `replacing` left among the results when its process was killed."""
    places = {(Path(pattern).parent, Path(pattern).suffix) for pattern in ALL_RESULTS}
    places |= {(Path(), ".trc"), (Path(), Path(CORRECTIONS).suffix)}
    patterns = (str(parent / f"{PARTIAL}{suffix}") for parent, suffix in places)
    return [path for pattern in patterns for path in folder.glob(pattern)]


def remove(folder: Path, files: list[Path]) -> None:
    """Delete `files`, and any folder under `folder` that this leaves empty."""
    for file in files:
        file.unlink(missing_ok=True)
        for parent in list(file.relative_to(folder).parents)[:-1]:
            with suppress(OSError):
                (folder / parent).rmdir()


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
