"""A table in the formats that other tools read."""

import csv
import itertools
import json
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from sepose.errors import InputError
from sepose.files import replacing
from sepose.motion.media.clock import frame_rate
from sepose.motion.results.pose2sim import definition_path, write_definition
from sepose.motion.results.table import as_text, cell
from sepose.motion.results.trc import trc_writer
from sepose.motion.skeleton import COCO_JOINTS, Skeleton, marker_names
from sepose.motion.track import Poses, Table

FORMATS = ("openpose", "dlc", "trc", "coco")
MAX_PEOPLE = 200  # in the formats that keep a place for everybody in every frame
PASSER_BY = 0.1  # somebody who is in less than this share of the frames
MAX_LEAD_IN = 1_000_000  # empty frames before the first that was read
_OPENPOSE_EMPTY = (
    *(
        "face_keypoints_2d",
        "hand_left_keypoints_2d",
        "hand_right_keypoints_2d",
        "pose_keypoints_3d",
    ),
    *("face_keypoints_3d", "hand_left_keypoints_3d", "hand_right_keypoints_3d"),
)


def export(table: Table, formats: Sequence[str], folder: Path, video: str) -> set[Path]:
    """Write each of `formats` in `folder`, and return the files.

    `video` is the source's name, without its suffix.
    """
    writers = {"openpose": _openpose, "dlc": _deeplabcut, "trc": _trc, "coco": _coco}
    if {"openpose", "dlc"} & set(formats) and (count := len(table.people())) > MAX_PEOPLE:
        raise InputError(
            f"{folder}: it has {count} people, and OpenPose's and DeepLabCut's formats hold up "
            f"to {MAX_PEOPLE}. Choose one with `sepose convert --person`"
        )
    table = replace(table, poses=table.poses[..., :3])  # these formats are flat
    written: set[Path] = set()
    for name in dict.fromkeys(formats):
        if problem := _skeleton_problem(name, table.skeleton):
            warnings.warn(f"{name} export: {problem}", stacklevel=1)
        written.update(writers[name](table, folder, video))
    return written


def _skeleton_problem(name: str, joints: Skeleton) -> str | None:
    if name == "coco" and tuple(joints) != COCO_JOINTS:
        return (
            f"COCO's tools expect its 17 keypoints, and this skeleton has {len(joints)} of its own"
        )
    if name == "trc" and not {"LBigToe", "LHeel"} <= set(marker_names(joints)):
        return "this skeleton lacks feet, which Sports2D needs for some angles. `athlete` has them"
    return None


def _lead_in(table: Table, folder: Path) -> int:
    """The frames that --start skipped. Pose2Sim and Sports2D count from the video's first."""
    count = int(table.numbers[0]) if len(table.numbers) else 0
    if count > MAX_LEAD_IN:
        raise InputError(f"{folder}: it starts at frame {count}, past the limit of {MAX_LEAD_IN:,}")
    return count


def _openpose(table: Table, folder: Path, video: str) -> Iterator[Path]:
    def entry(pose: np.ndarray) -> str:
        points = {"person_id": [-1], "pose_keypoints_2d": _triples(pose, np.nan)}
        return json.dumps(points | dict.fromkeys(_OPENPOSE_EMPTY, ()), separators=(",", ":"))

    # A person's identity is their place in the list.
    places = {person: place for place, person in enumerate(table.people())}
    absent = entry(np.full((len(table.skeleton), 3), np.nan))
    json_folder, skipped = folder / "openpose" / f"{video}_json", _lead_in(table, folder)
    write_definition(definition_path(json_folder), table.skeleton)
    empty: Iterator[tuple[int, float, Poses]] = ((number, 0, {}) for number in range(skipped))
    frames = itertools.chain(empty, table.frames())
    for number, _, people in tqdm(frames, "OpenPose files", skipped + len(table.numbers), delay=2):
        entries = [absent] * (places[max(people)] + 1 if people else 0)
        for person, pose in people.items():
            entries[places[person]] = entry(pose)
        with replacing(path := json_folder / f"{video}_{number:06d}.json") as partial:
            partial.write_text(f'{{"version":1.3,"people":[{",".join(entries)}]}}')
        yield path


def _deeplabcut(table: Table, folder: Path, video: str) -> Iterator[Path]:
    everybody = list(table.people()) or [0]
    columns = [
        ("SEPose", f"person_{person}", as_text(joint), coordinate)
        for person in everybody
        for joint in table.skeleton
        for coordinate in ("x", "y", "likelihood")
    ]
    absent = dict.fromkeys(everybody, "," * (3 * len(table.skeleton) - 1))
    with (
        replacing(path := folder / "deeplabcut.csv") as partial,
        partial.open("w", encoding="utf-8", newline="") as file,
    ):
        header = zip(("scorer", "individuals", "bodyparts", "coords"), *columns, strict=True)
        csv.writer(file, lineterminator="\n").writerows(header)
        for number, _, people in table.frames():
            there = {n: ",".join(map(cell, pose.ravel().tolist())) for n, pose in people.items()}
            file.write(f"{number},{','.join((absent | there).values())}\n")
    yield path


def _trc(table: Table, folder: Path, video: str) -> Iterator[Path]:
    markers, people = marker_names(table.skeleton), table.people()
    fps = frame_rate(table.times) if len(table.times) > 1 else 1
    skipped = _lead_in(table, folder)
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
    absent = np.full((len(markers), 3), np.nan)
    for person, rows in tqdm(people.items(), "TRC files", delay=2):
        frames = table.frame_of[rows].tolist()
        flat = table.poses[rows].astype(float).round(3)
        flat[..., 2] = 0 * flat[..., 0]
        poses = dict(zip(frames, flat, strict=True))
        own, whole = range(frames[0], frames[-1] + 1), range(-skipped, len(table.times))
        path = folder / f"trc/person_{person}_px.trc"
        with trc_writer(path, markers, fps, "px") as append:
            for frame in own if person in passing else whole:
                time = table.times[frame] if frame >= 0 else table.times[0] * (1 + frame / skipped)
                append(time, poses.get(frame, absent))
        yield path


def _coco(table: Table, folder: Path, video: str) -> Iterator[Path]:
    with replacing(path := folder / "coco_results.json") as partial, partial.open("w") as file:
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
    yield path


def _triples(pose: np.ndarray, missing: float) -> list[float]:
    known = np.nan_to_num(pose.astype(float)).round(3)
    return np.where(np.isnan(pose[:, :1]), [missing, missing, 0], known).ravel().tolist()
