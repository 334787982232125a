"""Reading a saved table back, even after a spreadsheet has saved it again."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from sepose.errors import InputError
from sepose.motion.results.folder import FRAMES
from sepose.motion.results.sheets import Sheet
from sepose.motion.results.table import COLUMNS, DEPTH_COLUMN, MARK_COLUMN, as_text
from sepose.motion.skeleton import Skeleton
from sepose.motion.track import MARKS, Table

MAX_JOINTS = 1000


def read_table(
    path: Path, joints: Sequence[str] = (), frames_written: int = 0, rows_written: int = 0
) -> Table:
    """Read `path`, and the list of frames beside it.

    The rest is what a run's record knows: the joints' order, and how long the two files were.
    """
    sheet = Sheet(path, COLUMNS[0], f"table with the columns {','.join(COLUMNS)}")
    listed = path.with_name(FRAMES)
    known = _listed_times(listed, frames_written) if listed.is_file() else None
    rows = _named_columns(sheet, COLUMNS, (MARK_COLUMN, DEPTH_COLUMN))
    times = _times(sheet, rows, known)
    numbers, moments = times.index.to_numpy(int), times.to_numpy(float)
    if (np.diff(moments) < 0).any():
        raise InputError(
            f"{path}: time runs backwards at frame {numbers[np.diff(moments).argmin()]}"
        )
    if known is None:
        _check_without_list(path, numbers, moments)

    names, place_of = _joint_places(sheet, rows["keypoint"], joints)
    frames, people = (sheet.whole_numbers(rows[name]) for name in ("frame", "person"))
    row_of, pairs = pd.factorize((frames << 32) + people, sort=True)
    channels = [name for name in ("x", "y", "score", DEPTH_COLUMN) if name in rows]
    poses = np.full((len(pairs), len(names), len(channels)), np.nan, np.float32)
    repeats = np.bincount(row_of * len(names) + place_of, minlength=max(1, poses[..., 0].size))
    if repeats.max() > 1:
        frame_number = pairs[repeats.argmax() // len(names)] >> 32
        raise InputError(f"{path}: frame {frame_number} has one person's keypoint twice")
    for channel, name in enumerate(channels):
        poses[row_of, place_of, channel] = rows[name]
    missing = np.isnan(poses[..., :2]).any(-1)
    poses[missing, :2] = poses[missing, 3:] = np.nan
    frame_of = np.searchsorted(numbers, pairs >> 32)
    if len(rows) and (_lacks_last_joints(row_of, len(names)) or sheet.ends_mid_number()):
        warnings.warn(f"{path}: it seems to be cut off, in frame {frames[-1]}", stacklevel=1)
    elif len(rows) < rows_written:
        _warn_of_loss(path, len(rows), rows_written)
    if not joints:  # so it may be another tool's
        require_pixels(path, poses[~missing, :2])
    marks = None
    if MARK_COLUMN not in rows:
        poses[~missing & np.isnan(poses[..., 2]), 2] = 1  # as for a point that somebody typed in
    else:
        marks = np.zeros(poses.shape[:2], np.uint8)
        marks[row_of, place_of] = _marks(sheet, rows[MARK_COLUMN])
    return Table(Skeleton.of(names), numbers, moments, frame_of, pairs & 0xFFFFFFFF, poses, marks)


def require_pixels(path: Path, points: np.ndarray) -> None:
    """Refuse (N, 2) shares of a frame, whose two sides are not alike, and metres."""
    if len(points) > 1 and (np.abs(points) < 2).mean() > 0.95:
        raise InputError(
            f"{path}: its coordinates are all near 0 to 1, so they are not pixels, and angles "
            "would be wrong. Multiply x by the frame's width and y by its height, or run OpenPose "
            "with --keypoint_scale 0"
        )


def _named_columns(
    sheet: Sheet, needed: Sequence[str], optional: Sequence[str] = ()
) -> pd.DataFrame:
    header = [name.lower() for name in next(iter(sheet))]
    columns = [*needed, *(name for name in optional if name in header)]
    if unclear := [name for name in columns if header.count(name) != 1]:
        raise sheet.error(f"of its columns, it has {header.count(unclear[0])} named {unclear[0]}")
    texts = [header.index(name) for name in columns if name in ("keypoint", MARK_COLUMN)]
    numbers = [place for place in map(header.index, columns) if place not in texts]
    rows = sheet.body(len(header), numbers, texts, max(map(header.index, needed)))
    return rows.set_axis([header[place] for place in rows.columns], axis=1)


def _joint_places(
    sheet: Sheet, column: pd.Series, joints: Sequence[str]
) -> tuple[list[str], np.ndarray]:
    """The joints' names, which are `joints` if any are given, and each row's place among them."""
    codes, spelt = pd.factorize(column)
    spellings = list(map(as_text, spelt))
    names = list(dict.fromkeys(map(as_text, joints) if joints else spellings))
    if len(names) > MAX_JOINTS:
        raise InputError(f"{sheet.path}: the limit is {MAX_JOINTS} names of keypoints")
    places = {name: place for place, name in enumerate(names)}
    found = np.array([places.get(name, -1) for name in spellings], int)[codes]
    sheet.require(pd.Series(found >= 0, column.index), "the run has no keypoint {!r}", column)
    return names, found


def _marks(sheet: Sheet, column: pd.Series) -> np.ndarray:
    marks = pd.Index(MARKS).get_indexer(column.cat.categories.str.lower())[column.cat.codes]
    cause = f"its mark is {{!r}}, not {' or '.join(MARKS[1:])}"
    sheet.require(pd.Series(marks >= 0, column.index), cause, column)
    return marks


def _listed_times(path: Path, written: int) -> pd.Series:
    sheet = Sheet(path, COLUMNS[0], "table with the columns frame,time")
    times = _times(sheet, _named_columns(sheet, COLUMNS[:2]))
    if len(times) < written:
        _warn_of_loss(path, len(times), written)
    elif sheet.ends_mid_number():
        warnings.warn(f"{path}: it seems to be cut off, in its last line", stacklevel=1)
    return times


def _times(sheet: Sheet, rows: pd.DataFrame, known: pd.Series | None = None) -> pd.Series:
    """Each frame's time, in order. Those that are `known` win, as a spreadsheet may round them."""
    rows = rows[["frame", "time"]]
    rows = rows[(rows != rows.shift()).any(axis=1)]
    frames, moments = sheet.whole_numbers(rows["frame"]), rows["time"]
    sheet.require(moments.notna(), "frame {:.0f} has no time", rows["frame"])
    times = moments.groupby(frames).first()
    if known is not None:
        times = known.reindex(known.index.union(times.index)).fillna(times)
    first = times.loc[frames].to_numpy()
    gap = (moments - first).abs()
    agrees = gap < 1e-3
    for digits in range(3):
        agrees |= (moments == moments.round(digits)) & (gap < 0.51 / 10**digits)
    if not agrees.all():
        row = agrees.argmin()
        sheet.require(agrees, f"frame {frames[row]} has the times {first[row]} and {{}}", moments)
    return times


def _lacks_last_joints(row_of: np.ndarray, joints: int) -> bool:
    """Whether the file's last pose has fewer lines than any other."""
    sizes = np.bincount(row_of)
    return sizes[row_of[-1]] < np.delete(sizes, row_of[-1]).min(initial=joints)


def _warn_of_loss(path: Path, rows: int, written: int) -> None:
    warnings.warn(
        f"{path}: it has {rows} of the {written} rows that were written, so it was cut off or "
        "edited",
        stacklevel=1,
    )


def _check_without_list(path: Path, numbers: np.ndarray, moments: np.ndarray) -> None:
    if (repeated := np.diff(moments) == 0).any():
        raise InputError(
            f"{path}: frame {numbers[repeated.argmax()]} and the next have the same time. If the "
            f"times were rounded, put the run's {FRAMES} beside it"
        )
    if (skipped := np.diff(numbers) > 1).any():
        warnings.warn(
            f"{path}: frames are absent, such as after {numbers[skipped.argmax()]}, and "
            f"nobody is taken to be in them. Put the run's {FRAMES} beside it",
            stacklevel=1,
        )
