"""A table in the formats that other tools read."""

import csv
import json
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from sepose.errors import InputError
from sepose.files import replacing
from sepose.motion.media.clock import frame_rate
from sepose.motion.results.openpose_skeletons import definition_path, write_definition
from sepose.motion.results.table import as_text, cell
from sepose.motion.results.trc import trc_writer
from sepose.motion.skeleton import COCO_JOINTS, Skeleton, marker_names
from sepose.motion.track import SEEN, Table

FORMATS = ("openpose", "dlc", "trc", "coco")
MAX_PEOPLE = 200  # in the formats that keep a place for everybody in every frame
PASSER_BY = 0.1  # somebody who is in less than this share of the frames
MAX_LEAD_IN = 1_000_000  # empty frames that stand for those that were not read
SCORER = "SEPose"
MENDED_SCORE = 0.7  # above the thresholds at which these tools drop a joint
# Sports2D draws a TRC's columns as these, whatever they are named.
_SPORTS2D = (
    "Hip",
    *(s + part for s in "RL" for part in ("Hip", "Knee", "Ankle", "BigToe", "SmallToe", "Heel")),
    *("Neck", "Head", "Nose"),
    *(s + part for s in "RL" for part in ("Shoulder", "Elbow", "Wrist")),
)
_OPENPOSE_EMPTY = (
    *(f"{part}_keypoints_2d" for part in ("face", "hand_left", "hand_right")),
    *(f"{part}_keypoints_3d" for part in ("pose", "face", "hand_left", "hand_right")),
)


def export(table: Table, formats: Sequence[str], folder: Path, video: str) -> None:
    """Write each of `formats` in `folder`. `video` is the source's name, without its suffix."""
    writers = {"openpose": _openpose, "dlc": _deeplabcut, "trc": _trc, "coco": _coco}
    if {"openpose", "dlc"} & set(formats) and (count := len(table.people())) > MAX_PEOPLE:
        raise InputError(
            f"{folder}: it has {count} people, and OpenPose's and DeepLabCut's formats hold up "
            f"to {MAX_PEOPLE}. Choose one with `sepose convert --person`"
        )
    poses = table.poses[..., :3].copy()  # these formats are flat
    if table.marks is not None:
        mended = (table.marks != SEEN) & ~np.isnan(poses[..., 0])
        poses[mended, 2] = np.fmax(poses[mended, 2], MENDED_SCORE)
    table = replace(table, poses=poses)
    for name in dict.fromkeys(formats):
        if problem := _skeleton_problem(name, table.skeleton):
            warnings.warn(f"{name} export: {problem}", stacklevel=1)
        writers[name](table, folder, video)


def _skeleton_problem(name: str, joints: Skeleton) -> str | None:
    if name == "coco" and tuple(joints) != COCO_JOINTS:
        return (
            f"COCO's tools expect its 17 keypoints, and this skeleton has {len(joints)} of its own"
        )
    if name == "trc" and not {"LBigToe", "LHeel"} <= set(marker_names(joints)):
        return "this skeleton lacks feet, which Sports2D needs for some angles. `blaze` has them"
    return None


def _from_frame_zero(table: Table, folder: Path) -> Table:
    """With empty frames for those that --start skipped, since other tools count rows or files."""
    if not len(table.numbers):
        return table
    if (count := table.numbers[-1] + 1 - len(table.numbers)) > MAX_LEAD_IN:
        raise InputError(f"{folder}: it skips {count} frames, past the limit of {MAX_LEAD_IN:,}")
    numbers = np.arange(table.numbers[-1] + 1)
    times = np.interp(numbers, table.numbers, table.times)
    times[: table.numbers[0]] *= numbers[: table.numbers[0]] / max(table.numbers[0], 1)
    return replace(table, numbers=numbers, times=times, frame_of=table.numbers[table.frame_of])


def _openpose(table: Table, folder: Path, video: str) -> None:
    def entry(pose: np.ndarray) -> str:
        points = {"person_id": [-1], "pose_keypoints_2d": _triples(pose, np.nan)}
        return json.dumps(points | dict.fromkeys(_OPENPOSE_EMPTY, ()), separators=(",", ":"))

    # A person's identity is their place in the list.
    places = {person: place for place, person in enumerate(table.people())}
    nowhere = _triples(np.full((len(table.skeleton), 3), np.nan), np.nan)
    absent = json.dumps({"pose_keypoints_2d": nowhere}, separators=(",", ":"))
    json_folder, table = folder / "openpose" / f"{video}_json", _from_frame_zero(table, folder)
    write_definition(definition_path(json_folder), table.skeleton)
    for number, _, people in tqdm(table.frames(), "OpenPose files", len(table.numbers), delay=2):
        entries = [absent] * (places[max(people)] + 1 if people else 0)
        for person, pose in people.items():
            entries[places[person]] = entry(pose)
        with replacing(json_folder / f"{video}_{number:06d}.json") as partial:
            partial.write_text(f'{{"version":1.3,"people":[{",".join(entries)}]}}')


def _deeplabcut(table: Table, folder: Path, video: str) -> None:
    everybody = list(table.people()) or [0]
    columns = [
        (SCORER, f"person_{person}", as_text(joint), coordinate)
        for person in everybody
        for joint in table.skeleton
        for coordinate in ("x", "y", "likelihood")
    ]
    absent = dict.fromkeys(everybody, "," * (3 * len(table.skeleton) - 1))
    with (
        replacing(folder / "deeplabcut.csv") as partial,
        partial.open("w", encoding="utf-8", newline="") as file,
    ):
        header = zip(("scorer", "individuals", "bodyparts", "coords"), *columns, strict=True)
        csv.writer(file, lineterminator="\n").writerows(header)
        for number, _, people in _from_frame_zero(table, folder).frames():
            there = {n: ",".join(map(cell, pose.ravel().tolist())) for n, pose in people.items()}
            file.write(f"{number},{','.join((absent | there).values())}\n")


def _trc(table: Table, folder: Path, video: str) -> None:
    people = table.people()
    fps = frame_rate(table.times) if len(table.times) > 1 else 1
    passing = [n for n, rows in people.items() if len(rows) < PASSER_BY * len(table.times)]
    if passing and len(passing) == len(people):
        passing.remove(max(passing, key=lambda person: len(people[person])))
    if passing:
        warnings.warn(
            f"trc export: the files of those who only pass by ({len(passing)}, such as person "
            f"{passing[0]}) hold just their own frames. Sports2D needs the video's every frame: "
            "for it, use `sepose convert --person`",
            stacklevel=1,
        )
    table = _from_frame_zero(table, folder)
    for person, rows in tqdm(people.items(), "TRC files", delay=2):
        frames = table.frame_of[rows].tolist()
        markers = _for_sports2d(table.skeleton, table.poses[rows, :, :2].astype(float))
        points = np.stack(list(markers.values()), 1).round(3)
        poses = dict(zip(frames, np.dstack([points, 0 * points[..., 0]]), strict=True))
        absent = np.full((len(markers), 3), np.nan)
        own, whole = range(frames[0], frames[-1] + 1), range(len(table.times))
        path = folder / f"trc/person_{person}_px.trc"
        with trc_writer(path, list(markers), fps, "px") as append:
            for frame in own if person in passing else whole:
                append(table.times[frame], poses.get(frame, absent))


def _for_sports2d(skeleton: Skeleton, points: np.ndarray) -> dict[str, np.ndarray]:
    """(T, K, 2) points by marker. A person's begin with all of Sports2D's, in its order."""
    markers = dict(zip(marker_names(skeleton), points.swapaxes(0, 1), strict=True))
    if not markers.keys() & {"LHip", "RHip"}:
        return markers
    usual = dict.fromkeys(_SPORTS2D, np.full(points[:, 0].shape, np.nan)) | markers
    for middle, part in (("Hip", "Hip"), ("Neck", "Shoulder")):
        left, right = usual[f"L{part}"], usual[f"R{part}"]
        usual[middle] = markers.get(middle, (np.fmin(left, right) + np.fmax(left, right)) / 2)
    return usual


def _coco(table: Table, folder: Path, video: str) -> None:
    with replacing(folder / "coco_results.json") as partial, partial.open("w") as file:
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
