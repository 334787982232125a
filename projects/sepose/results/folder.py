"""The names in a folder of results, and its record of how they were made."""

import json
from contextlib import suppress
from pathlib import Path

from sepose.errors import MALFORMED, InputError, blaming
from sepose.files import replacing

VERSION = 1
KEYPOINTS, FRAMES, RECORD = "keypoints.csv", "frames.csv", "run.json"
OVERLAY_VIDEO, OVERLAY_IMAGE = "overlay.mp4", "overlay.jpg"
PLOTS = "trajectories"
PLOT_FILES = f"{PLOTS}/person_*.png"
REFINED, TRUST = "refined", "trust.json"
CORRECTIONS = "corrections.txt"  # the user's own, so never among the results to replace
EXPORT_FILES = {
    "openpose": f"openpose/*_json/*_{'[0-9]' * 6}*.json",
    "dlc": "deeplabcut.csv",
    "trc": "trc/person_*_px.trc",
    "coco": "coco_results.json",
}
POSE2SIM_SKELETON = "openpose/*_skeleton.toml"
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


def results_folders(path: Path) -> list[Path]:
    """The folders of results in a batch's folder, at any depth. Anything else stands for itself."""

    def within(folder: Path) -> list[Path]:
        if (folder / KEYPOINTS).is_file():
            return [folder]
        children = sorted(folder.glob("[!.]*"))
        return [found for child in children if not child.is_symlink() for found in within(child)]

    return within(path) or [path]


def earlier_results(folder: Path, patterns: tuple[str, ...], overwrite: bool) -> list[Path]:
    """The files of `folder` that new ones would replace. Without `overwrite`, any is refused."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: it is a file, and the results need a folder")
    found = [path for pattern in patterns for path in folder.glob(pattern)]
    if found and not overwrite:
        raise InputError(
            f"{folder}: it holds earlier results, such as {found[0].relative_to(folder)}. "
            "Pass --overwrite to replace them"
        )
    return found


def remove(folder: Path, files: list[Path]) -> None:
    """Delete `files`, and any folder under `folder` that this leaves empty."""
    for file in files:
        file.unlink()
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
        if record["version"] != VERSION:
            raise InputError(f"{path}: its version, {record['version']}, needs a later SEPose")
        return {**record, "joints": list(record["joints"]), "source": str(record["source"])}
