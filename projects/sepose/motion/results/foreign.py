"""Other tools' keypoints, as a table: DeepLabCut CSV, and OpenPose JSON."""

import itertools
import json
import math
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from sepose.errors import MALFORMED, InputError, blaming
from sepose.motion.results import openpose_skeletons
from sepose.motion.results.exports import SCORER
from sepose.motion.results.sheets import Sheet, has_heading
from sepose.motion.results.table_reading import MAX_JOINTS, require_pixels
from sepose.motion.skeleton import Skeleton, plain_name
from sepose.motion.track import Table

MIN_SCORE = 0.2  # as `sepose predict` has it: these tools give a position even for a hidden joint
MAX_FRAMES = 10_000_000
NOBODY = "single"  # the individual under which DeepLabCut puts the points of the scene
_MEMORY = 0.5  # seconds for which somebody who has vanished keeps their number
_COORDINATES = ("x", "y", "likelihood")
_BAD_JSON = (*MALFORMED, AttributeError)
_FRAME_FILE = re.compile(r"(?!\.)(.*?)(\d+)(?:_keypoints)?\.json", re.IGNORECASE)


def is_deeplabcut(path: Path) -> bool:
    return path.is_file() and has_heading(path, "scorer")


def is_openpose(path: Path) -> bool:
    return path.is_dir() and any(_FRAME_FILE.fullmatch(file.name) for file in path.iterdir())


def read_deeplabcut(path: Path, fps: float) -> Table:
    """Its predictions for one animal or several. People are numbered in the order of columns."""
    kind = "table of DeepLabCut's predictions"
    sheet = Sheet(path, "scorer", kind)
    rows = iter(sheet)
    with blaming(path, f"it is not a {kind}", MALFORMED):
        top = list(itertools.islice(sheet, 4))
        scored, ours = any("likelihood" in map(str.lower, row) for row in top), SCORER in top[0]
        first, columns = deeplabcut_columns(rows, _COORDINATES[: 2 + scored])
    width = first + len(columns)
    body = sheet.body(max(width, len(top[0])), [0, *range(first, width)], needed=width - 1)
    numbers, values = sheet.whole_numbers(body[0]).tolist(), body.to_numpy(np.float32)[:, 1:]
    if sheet.ends_mid_number():
        warnings.warn(f"{path}: it seems to be cut off, in its last line", stacklevel=1)
    people = [name for name in dict.fromkeys(c[0] for c in columns) if name != NOBODY]
    joints = list(dict.fromkeys(joint for who, joint, _ in columns if who != NOBODY))
    if len(joints) > MAX_JOINTS:
        raise InputError(f"{path}: the limit is {MAX_JOINTS} names of keypoints")
    poses = np.full((len(numbers), len(people), len(joints), 3), np.nan, np.float32)
    for (who, joint, axis), column in zip(columns, values.T, strict=True):
        if who != NOBODY:
            poses[:, people.index(who), joints.index(joint), _COORDINATES.index(axis)] = column
    frames, person_of = np.indices(poses.shape[:2]).reshape(2, -1)
    flat = poses.reshape(len(frames), len(joints), 3)
    return _table(path, joints, numbers, fps, frames, person_of, flat, ours)


def deeplabcut_columns(
    rows: Iterator[list[str]], wanted: Sequence[str]
) -> tuple[int, list[tuple[str, str, str]]]:
    """How many cells name a frame, and the individual, body part and axis of each after them."""
    header: dict[str, list[str]] = {}
    for row in itertools.islice(rows, 4):
        header[row[0].lower()] = row
        if "coords" in header:
            break
    if "coords" not in header or "bodyparts" not in header:
        raise ValueError("its first column must begin with scorer, bodyparts and coords")
    axes = [axis.lower() for axis in header["coords"]]
    if "likelihood" in axes and "likelihood" not in wanted:
        raise ValueError("it has likelihoods, so it holds predictions. Give a CollectedData file")
    filled = [place for place, axis in enumerate(axes) if axis in (*_COORDINATES, "z")]
    first, last = filled[0], filled[-1] + 1  # somebody may have added notes on either side
    names = header.get("individuals", [""] * last), header["bodyparts"], axes
    columns = list(zip(*(cells[first:last] for cells in names), strict=True))
    counts = Counter(columns)
    for who, joint, axis in counts:
        if axis not in wanted or any(counts[who, joint, other] != 1 for other in wanted):
            raise ValueError(f"the body part {joint!r} needs one {', one '.join(wanted)}")
    return first, columns


def read_openpose(folder: Path, fps: float) -> Table:
    """A file for each frame of one video, numbered at the end of its name."""
    matches = [m for file in folder.iterdir() if (m := _FRAME_FILE.fullmatch(file.name))]
    if len(videos := sorted({match[1] for match in matches})) > 1:
        raise InputError(
            f"{folder}: it mixes the frames of {videos[0]!r} and {videos[1]!r}. "
            "Give each video a folder of its own"
        )
    matches.sort(key=lambda match: int(match[2]))
    definition = openpose_skeletons.definition_path(folder.resolve())
    joints = openpose_skeletons.read_definition(definition) if definition.is_file() else []
    rows: list[tuple[int, int, np.ndarray]] = []
    for frame, match in enumerate(tqdm(matches, "OpenPose files", delay=2)):
        with blaming(folder / match[0], "it is not a frame of OpenPose JSON", _BAD_JSON):
            people = json.loads((folder / match[0]).read_bytes())["people"]
            for place, person in enumerate(people):
                pose = np.array((person or {}).get("pose_keypoints_2d", []), np.float32)
                if pose.size:
                    pose = pose.reshape(-1, 3)
                    if len(pose) != (count := len(rows[0][2] if rows else joints or pose)):
                        raise ValueError(f"a person has {len(pose)} joints, not {count}")
                    rows.append((frame, place, pose))
    if not rows:
        raise InputError(f"{folder}: there is nobody in any of its frames")
    numbers = [int(match[2]) for match in matches]
    frames, people, poses = map(np.array, zip(*rows, strict=True))
    if not joints:
        seen = np.where(poses[..., 2:] < MIN_SCORE, np.nan, poses[..., :2])
        joints = list(openpose_skeletons.usual_skeleton(seen, definition))
    ours = openpose_skeletons.is_ours(definition)
    table = _table(folder, joints, numbers, fps, frames, people, poses, ours)
    # With a definition come Pose2Sim's rules, by which a person is their place in the list.
    return table if definition.is_file() else _with_identities(table)


def _table(
    source: Path,
    joints: list[str],
    numbers: list[int],
    fps: float,
    frames: np.ndarray,
    people: np.ndarray,
    poses: np.ndarray,
    ours: bool,
) -> Table:
    """A table of every frame from the first of `numbers` to the last. `frames` index them.

    If the file is `ours`, whatever has a position was seen or mended, however it scores.
    """
    if not numbers:
        raise InputError(f"{source}: it has no frames")
    if len(set(numbers)) < len(numbers):
        raise InputError(f"{source}: it has a frame twice")
    if not 0 <= min(numbers) <= max(numbers) < MAX_FRAMES:
        raise InputError(f"{source}: frames must be numbered from 0 to under {MAX_FRAMES:,}")
    if np.isinf(poses).any():
        raise InputError(f"{source}: it holds a number that is not finite")
    plain = list(map(plain_name, joints))
    names = plain if all(plain) and len(set(plain)) == len(plain) else joints
    placed, scores = ~np.isnan(poses[..., :2]).any(-1), poses[..., 2]
    unscored = placed & np.isnan(scores)
    scores[unscored] = poses[unscored, :2].any(-1)  # with no score, only (0, 0) says 'not seen'
    seen = placed & (ours | (scores >= MIN_SCORE))
    if placed.any() and not seen.any():
        raise InputError(f"{source}: every joint in it scores under {MIN_SCORE}, so none was seen")
    poses[~seen, :2] = np.nan
    require_pixels(source, poses[seen, :2])
    every = np.arange(min(numbers), max(numbers) + 1)
    table = Table(
        Skeleton.of(names), every, every / fps, np.array(numbers)[frames] - every[0], people, poses
    )
    order = np.lexsort((people, table.frame_of))
    return table.rows(order[~np.isnan(poses[order, :, 0]).all(1)])


def _with_identities(table: Table) -> Table:
    """OpenPose lists people in no fixed order, so each takes the number of the nearest before."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    recent: dict[int, tuple[float, np.ndarray]] = {}
    fresh, identities = itertools.count(), []
    for _, time, people in table.frames():
        recent = {n: last for n, last in recent.items() if time - last[0] <= _MEMORY}
        known, poses = list(recent), [pose[:, :2] for pose in people.values()]
        gaps = np.array([[_gap(pose, recent[n][1]) for n in known] for pose in poses])
        gaps = gaps.reshape(len(poses), len(known))
        pairs = zip(*linear_sum_assignment(gaps), strict=True)
        matched = {row: known[column] for row, column in pairs if gaps[row, column] < 1}
        for row, pose in enumerate(poses):
            identities.append(matched[row] if row in matched else next(fresh))
            recent[identities[-1]] = time, pose
    person_of = np.array(identities, int)
    return replace(table, person_of=person_of).rows(np.lexsort((person_of, table.frame_of)))


def _gap(pose: np.ndarray, earlier: np.ndarray) -> float:
    """The mean distance between shared joints, in halves of the body's extent, and at most 1."""
    distances = np.linalg.norm(pose - earlier, axis=1)
    if np.isnan(distances).all():
        return 1
    extent = math.dist(np.nanmin(earlier, 0), np.nanmax(earlier, 0))
    return min(float(np.nanmean(distances)) / max(extent / 2, 1), 1)
