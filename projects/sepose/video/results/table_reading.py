"""Reading a saved table back, even after a spreadsheet has saved it again."""

import csv
import math
from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from sepose.errors import InputError, blaming
from sepose.video.results.folder import FRAMES
from sepose.video.results.table import COLUMNS, Table, as_text

MAX_BYTES = 4 << 30
MAX_JOINTS = 1000


def read_table(path: Path, joints: Sequence[str] = ()) -> Table:
    """Read `path`, and the list of frames beside it. `joints` fixes their order, if it is known."""
    times: dict[int, float] = {}
    places = {as_text(joint): place for place, joint in enumerate(joints)}
    keys, values = array("i"), array("f")
    for line, (frame, time, person, joint, *measured) in _rows(path, COLUMNS):
        with blaming(f"{path}, line {line}", "cannot read it"):
            if joints and as_text(joint) not in places:
                raise ValueError(f"the run has no keypoint {joint!r}")
            place = places.setdefault(as_text(joint), len(places))
            if place >= MAX_JOINTS:
                raise ValueError(f"the limit is {MAX_JOINTS} names of keypoints")
            keys.extend((_note_time(times, frame, time), _count(person), place))
            values.extend(_number(text) if text else math.nan for text in measured)
    if (listed := path.with_name(FRAMES)).is_file():
        for line, (frame, time) in _rows(listed, COLUMNS[:2]):
            with blaming(f"{listed}, line {line}", "cannot read it"):
                _note_time(times, frame, time)
    numbers = np.array(sorted(times), int)
    moments = np.array([times[number] for number in numbers])
    if (np.diff(moments) < 0).any():
        raise InputError(
            f"{path}: time runs backwards at frame {numbers[np.diff(moments).argmin()]}"
        )

    frames, people, place_of = np.reshape(keys, (-1, 3)).T
    pairs, row_of = np.unique((frames.astype(np.int64) << 32) + people, return_inverse=True)
    poses = np.full((len(pairs), len(places), 3), np.nan, np.float32)
    repeats = np.bincount(row_of * len(places) + place_of, minlength=1)
    if repeats.max() > 1:
        frame_number = pairs[repeats.argmax() // len(places)] >> 32
        raise InputError(f"{path}: frame {frame_number} has one person's keypoint twice")
    poses[row_of, place_of] = np.reshape(values, (-1, 3))
    poses[np.isnan(poses[..., :2]).any(-1), :2] = np.nan
    frame_of = np.searchsorted(numbers, pairs >> 32)
    return Table(list(places), numbers, moments, frame_of, pairs & 0xFFFFFFFF, poses)


def _rows(path: Path, columns: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """The line number and the cells under `columns` of each row that is not blank."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: it is over the limit of {MAX_BYTES >> 30} GiB")
    problem = f"it is not a UTF-8 table with the columns {','.join(columns)}"
    with blaming(path, problem), path.open(encoding="utf-8-sig", newline="") as file:
        first = next((line for line in file if line.strip(" ,;\t\r\n")), "")
        separator = csv.Sniffer().sniff(first, ",;\t").delimiter
        file.seek(0)
        reader = csv.reader(file, delimiter=separator, skipinitialspace=separator != "\t")
        rows = (row for row in reader if any(map(str.strip, row)))
        header = [name.strip().lower() for name in next(rows)]
        if unclear := [name for name in columns if header.count(name) != 1]:
            raise ValueError(f"it has {header.count(unclear[0])} named {unclear[0]}")
        wanted = [header.index(name) for name in columns]
        for row in rows:
            if len(row) <= max(wanted) or any(row[len(header) :]):
                raise ValueError(f"line {reader.line_num} has {len(row)} cells")
            cells = [row[index].strip() for index in wanted]
            if separator != ",":  # where it is not the separator, a comma is the decimal mark
                cells = [
                    text if name == "keypoint" else text.replace(",", ".")
                    for name, text in zip(columns, cells, strict=True)
                ]
            yield reader.line_num, cells


def _note_time(times: dict[int, float], frame: str, time: str) -> int:
    number, moment = _count(frame), _number(time)
    if not abs(times.setdefault(number, moment) - moment) < 1e-3:
        raise ValueError(f"frame {number} has the times {times[number]} and {moment}")
    return number


def _number(text: str) -> float:
    if math.isinf(value := float(text)):
        raise ValueError(f"{text} is not finite")
    return value


def _count(text: str) -> int:
    if not (value := float(text)).is_integer() or value < 0:
        raise ValueError(f"{text} is not a whole number from 0")
    return int(value)
