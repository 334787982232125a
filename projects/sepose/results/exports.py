"""A table in the formats that other tools read."""

import csv
import json
import re
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from sepose.errors import InputError
from sepose.files import replacing
from sepose.media.clock import frame_rate
from sepose.results.folder import EXPORT_FILES
from sepose.results.table import Table, as_text, cell
from sepose.results.trc import trc_writer
from sepose.skeleton import COCO_JOINTS

MAX_PEOPLE = 200  # in the formats that keep a place for everybody in every frame
_WHOLE_BODIES = (17, 26, 133, 136)  # COCO's, Halpe's and their extensions: all begin alike
_OPENPOSE_EMPTY = (
    *(
        "face_keypoints_2d",
        "hand_left_keypoints_2d",
        "hand_right_keypoints_2d",
        "pose_keypoints_3d",
    ),
    *("face_keypoints_3d", "hand_left_keypoints_3d", "hand_right_keypoints_3d"),
)


def export(table: Table, formats: Sequence[str], folder: Path, video: str) -> None:
    """Write each of `formats` in `folder`. `video` is the source's name, without its suffix."""
    writers = {"openpose": _openpose, "dlc": _deeplabcut, "trc": _trc, "coco": _coco}
    if set(formats) - {"coco"} and (count := len(table.people())) > MAX_PEOPLE:
        raise InputError(
            f"{folder}: it has {count} people, and an export holds up to {MAX_PEOPLE}. "
            "Choose one with `sepose convert --person`"
        )
    for name in dict.fromkeys(formats):
        if problem := _skeleton_problem(name, table.joints):
            warnings.warn(f"{name} export: {problem}", stacklevel=1)
        writers[name](table, folder, video)


def marker_name(joint: str) -> str:
    """A joint as Sports2D and Pose2Sim spell it: 'left_big_toe' is 'LBigToe'."""
    short = {"left": "L", "right": "R", "top": ""} if joint != "top" else {}
    words = re.split(r"[\W_]+", joint)
    return "".join(short.get(word, word[:1].upper() + word[1:]) for word in words) or "Joint"


def _skeleton_problem(name: str, joints: list[str]) -> str | None:
    like_coco = tuple(joints[:17]) == COCO_JOINTS
    if name == "coco" and not (like_coco and len(joints) == 17):
        return (
            f"COCO's tools expect its 17 keypoints, and this skeleton has {len(joints)} of its own"
        )
    if name == "openpose" and not (like_coco and len(joints) in _WHOLE_BODIES):
        return (
            "Pose2Sim does not know this skeleton, so needs it as a custom one. Halpe-26 suits it"
        )
    if name == "trc" and not {"LBigToe", "LHeel"} <= set(map(marker_name, joints)):
        return "this skeleton lacks feet, which Sports2D needs for some angles. Halpe-26 has them"
    return None


def _openpose(table: Table, folder: Path, video: str) -> None:
    everybody = list(table.people())
    absent = np.full((len(table.joints), 3), np.nan)
    frames = tqdm(table.frames(), "OpenPose files", len(table.numbers), delay=2)
    for number, _, people in frames:
        # A person's identity is their place in the list.
        listed = [person for person in everybody if person <= max(people, default=-1)]
        entries = [
            {
                "person_id": [-1],
                "pose_keypoints_2d": _triples(people.get(person, absent), np.nan),
                **dict.fromkeys(_OPENPOSE_EMPTY, ()),
            }
            for person in listed
        ]
        with replacing(
            folder / "openpose" / f"{video}_json" / f"{video}_{number:06d}.json"
        ) as file:
            file.write_text(json.dumps({"version": 1.3, "people": entries}))


def _deeplabcut(table: Table, folder: Path, video: str) -> None:
    everybody = list(table.people()) or [0]
    columns = [
        ("SEPose", f"person_{person}", as_text(joint), coordinate)
        for person in everybody
        for joint in table.joints
        for coordinate in ("x", "y", "likelihood")
    ]
    absent = np.full((len(table.joints), 3), np.nan)
    with (
        replacing(folder / EXPORT_FILES["dlc"]) as partial,
        partial.open("w", encoding="utf-8", newline="") as file,
    ):
        rows = csv.writer(file, lineterminator="\n")
        rows.writerows(zip(("scorer", "individuals", "bodyparts", "coords"), *columns, strict=True))
        for number, _, people in table.frames():
            values = np.ravel([people.get(person, absent) for person in everybody])
            rows.writerow([number, *map(cell, values.tolist())])


def _trc(table: Table, folder: Path, video: str) -> None:
    markers = list(map(marker_name, table.joints))
    if len(set(markers)) < len(markers):
        markers = [f"{marker}_{index}" for index, marker in enumerate(markers)]
    fps = frame_rate(table.times) if len(table.times) > 1 else 1
    absent = np.full((len(markers), 3), np.nan)
    for person, rows in tqdm(table.people().items(), "TRC files", delay=2):
        poses = dict(zip(table.frame_of[rows].tolist(), rows.tolist(), strict=True))
        with trc_writer(folder / "trc" / f"person_{person}_px.trc", markers, fps, "px") as append:
            for frame, time in enumerate(table.times):
                pose = table.poses[poses[frame]] if frame in poses else absent
                append(time, np.column_stack([pose[:, :2], 0 * pose[:, 0]]).astype(float).round(3))


def _coco(table: Table, folder: Path, video: str) -> None:
    with replacing(folder / EXPORT_FILES["coco"]) as partial, partial.open("w") as file:
        file.write("[")
        separator = ""
        for number, _, people in table.frames():
            for person, pose in people.items():
                seen = pose[~np.isnan(pose[:, 0]), :2].astype(float)
                if len(seen) == 0:
                    continue
                result = {
                    "image_id": number,
                    "category_id": 1,
                    "track_id": person,
                    # COCO's evaluator would count a NaN as a match.
                    "keypoints": _triples(pose, -1),
                    "bbox": np.r_[seen.min(0), np.ptp(seen, axis=0)].round(3).tolist(),
                    "score": round(float(np.nan_to_num(pose[:, 2]).mean()), 4),
                }
                file.write(separator + json.dumps(result))
                separator = ",\n"
        file.write("]\n")


def _triples(pose: np.ndarray, missing: float) -> list[float]:
    known = np.nan_to_num(pose.astype(float)).round(3)
    return np.where(np.isnan(pose[:, :1]), [missing, missing, 0], known).ravel().tolist()
