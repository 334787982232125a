"""Reading a saved table back, even after a spreadsheet has saved it again."""

import csv
import math
import os
import warnings
from array import array
from collections.abc import Iterator, Sequence
from decimal import Decimal
from operator import itemgetter
from pathlib import Path

import numpy as np

from sepose.errors import InputError, blaming
from sepose.results.folder import FRAMES
from sepose.results.table import COLUMNS, MARK_COLUMN, MARKS, Table, as_text

MAX_BYTES = 4 << 30
MAX_JOINTS = 1000


def read_table(path: Path, joints: Sequence[str] = ()) -> Table:
    """Read `path`, and the list of frames beside it. `joints` fixes their order, if it is known."""
    times: dict[int, float] = {}
    if (listed := path.with_name(FRAMES)).is_file():  # first, as a spreadsheet may round the table
        for line, (frame, time) in _rows(listed, COLUMNS[:2]):
            with blaming(f"{listed}, line {line}", "cannot read it", (ValueError, ArithmeticError)):
                _note_time(times, frame, time)
    places = {as_text(joint): place for place, joint in enumerate(joints)}
    keys, values, marked = array("i"), array("f"), array("B")
    spellings: dict[str, int] = {}
    last, who = None, (0, 0)
    for line, (frame, time, person, joint, x, y, score, *mark) in _rows(path, COLUMNS, MARK_COLUMN):
        try:  # as `blaming` would, which is too slow for millions of rows
            if (frame, time, person) != last:
                last, who = (frame, time, person), (_note_time(times, frame, time), _count(person))
            if joint not in spellings:
                spellings[joint] = _place(places, joint, bool(joints))
            keys.extend((*who, spellings[joint]))
            values.extend((_number(x or "nan"), _number(y or "nan"), _number(score or "nan")))
            marked.extend(map(_mark, mark))
        except (ValueError, ArithmeticError) as error:
            raise InputError(f"{path}, line {line}: cannot read it ({error})") from error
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
    if len(pairs) and (frame_of[-1] < len(numbers) - 1 or repeats[-len(places) :].min() == 0):
        _check_last_line(path, numbers[frame_of[-1]])
    marks = None
    if marked:
        marks = np.zeros(poses.shape[:2], np.uint8)
        marks[row_of, place_of] = marked
    return Table(list(places), numbers, moments, frame_of, pairs & 0xFFFFFFFF, poses, marks)


def _place(places: dict[str, int], joint: str, fixed: bool) -> int:
    if fixed and as_text(joint) not in places:
        raise ValueError(f"the run has no keypoint {joint!r}")
    if (place := places.setdefault(as_text(joint), len(places))) >= MAX_JOINTS:
        raise ValueError(f"the limit is {MAX_JOINTS} names of keypoints")
    return place


def _check_last_line(path: Path, frame: int) -> None:
    """A table that lacks its last joints or frames is whole only if its last line is."""
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        if file.read() not in b"\r\n":
            warnings.warn(f"{path}: it seems to be cut off, in frame {frame}", stacklevel=1)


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


def _rows(
    path: Path, columns: Sequence[str], optional: str | None = None
) -> Iterator[tuple[int, list[str]]]:
    """The line number and the cells under `columns`, then `optional`, of each row with any."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: it is over the limit of {MAX_BYTES >> 30} GiB")
    problem = f"it is not a UTF-8 table with the columns {','.join(columns)}"
    with (
        blaming(path, problem, (OSError, ValueError, csv.Error)),
        path.open(encoding="utf-8-sig", newline="") as file,
    ):
        first = next((line for line in file if line.strip(" ,;\t\r\n")), "")
        hinted = first.strip('"').lower().startswith("sep=")  # as Excel writes, and reads
        separator = (
            first.strip('"').ljust(5)[4] if hinted else csv.Sniffer().sniff(first, ",;\t").delimiter
        )
        file.seek(0)
        reader = csv.reader(file, delimiter=separator, skipinitialspace=separator != "\t")
        rows = (row for row in reader if any(map(str.strip, row)))
        if hinted:
            next(rows)
        header = [name.strip().lower() for name in next(rows)]
        needed = max((header.index(name) for name in columns if name in header), default=0)
        columns = [*columns, optional] if optional and optional in header else columns
        if unclear := [name for name in columns if header.count(name) != 1]:
            raise ValueError(f"it has {header.count(unclear[0])} named {unclear[0]}")
        wanted = [header.index(name) for name in columns]
        pick, padding = itemgetter(*wanted), [""] * (max(wanted) - needed)
        marks: set[str] = set()
        for row in rows:
            if len(row) <= needed or any(row[len(header) :]):
                raise ValueError(f"line {reader.line_num} has {len(row)} cells")
            cells = list(map(str.strip, pick([*row, *padding])))
            if separator != ",":  # where it is not the separator, a comma is the decimal mark
                for index, name in enumerate(columns):
                    if name != "keypoint":
                        marks |= {".", ","}.intersection(cells[index])
                        cells[index] = cells[index].replace(",", ".")
                if len(marks) > 1:
                    raise InputError(
                        f"{path}, line {reader.line_num}: its numbers hold both '.' and ','. "
                        "Save it with no thousands separator"
                    )
            yield reader.line_num, cells


def _note_time(times: dict[int, float], frame: str, time: str) -> int:
    number, moment = _count(frame), _number(time)
    gap = abs(times.setdefault(number, moment) - moment)
    if not (gap < 1e-3 or gap < 0.51 * 10.0 ** int(Decimal(time).as_tuple().exponent)):
        raise ValueError(f"frame {number} has the times {times[number]} and {moment}")
    return number


def _mark(text: str) -> int:
    if text.lower() not in MARKS:
        raise ValueError(f"its mark is {text!r}, not {' or '.join(MARKS[1:])}")
    return MARKS.index(text.lower())


def _number(text: str) -> float:
    if math.isinf(value := float(text)):
        raise ValueError(f"{text} is not finite")
    return value


def _count(text: str) -> int:
    if not (value := float(text)).is_integer() or value < 0:
        raise ValueError(f"{text} is not a whole number from 0")
    return int(value)
