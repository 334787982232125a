"""Reading a saved table back, even after a spreadsheet has saved it again."""

import math
import warnings
from array import array
from collections.abc import Iterator, Sequence
from decimal import Decimal
from operator import itemgetter
from pathlib import Path

import numpy as np

from sepose.errors import InputError
from sepose.motion.results.folder import FRAMES
from sepose.motion.results.sheets import Sheet, measurement, whole_number
from sepose.motion.results.table import COLUMNS, MARK_COLUMN, as_text
from sepose.motion.skeleton import Skeleton
from sepose.motion.track import MARKS, Table

MAX_JOINTS = 1000
_JOINT_FIRST = ("keypoint", *(name for name in COLUMNS if name != "keypoint"))


def read_table(
    path: Path, joints: Sequence[str] = (), frames_written: int = 0, rows_written: int = 0
) -> Table:
    """Read `path`, and the list of frames beside it.

    The rest is what a run's record knows: the joints' order, and how long the two files were.
    """
    sheet = Sheet(path, COLUMNS[0], f"table with the columns {','.join(COLUMNS)}")
    listed = path.with_name(FRAMES)  # first, as a spreadsheet may round the table's times
    times = _listed_times(listed, frames_written) if listed.is_file() else {}
    places = {as_text(joint): place for place, joint in enumerate(joints)}
    keys, values, marked = array("i"), array("f"), array("B")
    spellings: dict[str, int] = {}
    last, who = None, (0, 0)
    for joint, *cells in _cells(sheet, _JOINT_FIRST, MARK_COLUMN):
        frame, time, person, x, y, score, *mark = sheet.numbers(cells)
        try:  # as `blaming` would, which is too slow for millions of rows
            if (frame, time, person) != last:
                last = frame, time, person
                who = _note_time(times, frame, time), whole_number(person)
            if joint not in spellings:
                spellings[joint] = _place(places, joint, bool(joints))
            keys.extend((*who, spellings[joint]))
            values.extend((measurement(x), measurement(y), measurement(score)))
            marked.extend(map(_mark, mark))
        except (ValueError, ArithmeticError) as error:
            raise sheet.error(error) from error
    numbers = np.array(sorted(times), int)
    moments = np.array([times[number] for number in numbers])
    if (np.diff(moments) < 0).any():
        raise InputError(
            f"{path}: time runs backwards at frame {numbers[np.diff(moments).argmin()]}"
        )
    if not listed.is_file():
        _check_without_list(path, numbers, moments)

    frames, people, place_of = np.reshape(keys, (-1, 3)).T
    pairs, row_of = np.unique((frames.astype(np.int64) << 32) + people, return_inverse=True)
    poses = np.full((len(pairs), len(places), 3), np.nan, np.float32)
    repeats = np.bincount(row_of * len(places) + place_of, minlength=max(1, poses[..., 0].size))
    if repeats.max() > 1:
        frame_number = pairs[repeats.argmax() // len(places)] >> 32
        raise InputError(f"{path}: frame {frame_number} has one person's keypoint twice")
    poses[row_of, place_of] = np.reshape(values, (-1, 3))
    poses[np.isnan(poses[..., :2]).any(-1), :2] = np.nan
    frame_of = np.searchsorted(numbers, pairs >> 32)
    if len(row_of) and (_lacks_last_joints(row_of, len(places)) or sheet.ends_mid_number()):
        warnings.warn(f"{path}: it seems to be cut off, in frame {frames[-1]}", stacklevel=1)
    elif len(row_of) < rows_written:
        _warn_of_loss(path, len(row_of), rows_written)
    marks = None
    if marked:
        marks = np.zeros(poses.shape[:2], np.uint8)
        marks[row_of, place_of] = marked
    return Table(Skeleton.of(places), numbers, moments, frame_of, pairs & 0xFFFFFFFF, poses, marks)


def _place(places: dict[str, int], joint: str, fixed: bool) -> int:
    if fixed and as_text(joint) not in places:
        raise ValueError(f"the run has no keypoint {joint!r}")
    if (place := places.setdefault(as_text(joint), len(places))) >= MAX_JOINTS:
        raise ValueError(f"the limit is {MAX_JOINTS} names of keypoints")
    return place


def _listed_times(path: Path, written: int) -> dict[int, float]:
    sheet = Sheet(path, COLUMNS[0], "table with the columns frame,time")
    times: dict[int, float] = {}
    for cells in _cells(sheet, COLUMNS[:2]):
        frame, time = sheet.numbers(cells)
        try:
            _note_time(times, frame, time)
        except (ValueError, ArithmeticError) as error:
            raise sheet.error(error) from error
    if len(times) < written:
        _warn_of_loss(path, len(times), written)
    elif sheet.ends_mid_number():
        warnings.warn(f"{path}: it seems to be cut off, in line {sheet.line}", stacklevel=1)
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
            f"{path}: frames are absent, such as after {numbers[skipped.argmax()]}, and so will be "
            f"from any export. Put the run's {FRAMES} beside it",
            stacklevel=1,
        )


def _cells(
    sheet: Sheet, columns: Sequence[str], optional: str | None = None
) -> Iterator[tuple[str, ...]]:
    """Each row's cells under `columns`, and then under `optional` if there is one."""
    rows = iter(sheet)
    header = [name.lower() for name in next(rows)]
    needed = max((header.index(name) for name in columns if name in header), default=0)
    columns = [*columns, optional] if optional and optional in header else columns
    if unclear := [name for name in columns if header.count(name) != 1]:
        raise sheet.error(f"of its columns, it has {header.count(unclear[0])} named {unclear[0]}")
    wanted = [header.index(name) for name in columns]
    pick, padding = itemgetter(*wanted), [""] * (max(wanted) - needed)
    for row in rows:
        if len(row) <= needed or any(row[len(header) :]):
            raise sheet.error(f"it has {len(row)} cells, not {len(header)}")
        yield pick(row + padding)


def _note_time(times: dict[int, float], frame: str, time: str) -> int:
    number, moment = whole_number(frame), measurement(time)
    if math.isnan(moment):
        raise ValueError(f"frame {number} has no time")
    gap = abs(times.setdefault(number, moment) - moment)
    if not (gap < 1e-3 or gap < 0.51 * 10.0 ** int(Decimal(time).as_tuple().exponent)):
        raise ValueError(f"frame {number} has the times {times[number]} and {moment}")
    return number


def _mark(text: str) -> int:
    if text.lower() not in MARKS:
        raise ValueError(f"its mark is {text!r}, not {' or '.join(MARKS[1:])}")
    return MARKS.index(text.lower())
