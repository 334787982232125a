"""Everybody's keypoints in every frame, and writing them as CSV."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sepose.files import replacing
from sepose.results.folder import FRAMES, KEYPOINTS

COLUMNS = ("frame", "time", "person", "keypoint", "x", "y", "score")

Poses = Mapping[int, np.ndarray]
"""For each person, (K, 3) x, y and score. The position of a joint that was not seen is NaN."""


@dataclass(frozen=True)
class Table:
    """Its R rows are each one person in one frame, in the order of frames and then of people."""

    joints: list[str]
    numbers: np.ndarray  # (F,) of every frame, empty ones included
    times: np.ndarray  # (F,)
    frame_of: np.ndarray  # (R,) indices into those two
    person_of: np.ndarray  # (R,)
    poses: np.ndarray  # (R, K, 3)

    def frames(self) -> Iterator[tuple[int, float, Poses]]:
        """Each frame's number, time and people."""
        ends = np.searchsorted(self.frame_of, np.arange(len(self.numbers) + 1))
        for number, time, first, last in zip(
            self.numbers, self.times, ends, ends[1:], strict=False
        ):
            people = self.person_of[first:last].tolist()
            yield int(number), float(time), dict(zip(people, self.poses[first:last], strict=True))

    def people(self) -> dict[int, np.ndarray]:
        """The rows of each person."""
        order = np.argsort(self.person_of, kind="stable")
        people, starts = np.unique(self.person_of[order], return_index=True)
        return dict(zip(people.tolist(), np.split(order, starts[1:]), strict=False))


def as_text(name: str) -> str:
    """A name on one line, which no spreadsheet takes for a formula."""
    name = " ".join(name.split())
    return f"'{name}" if re.match(r"[=+\-@]", name) else name


def cell(value: float, digits: int = 3) -> str:
    return "" if math.isnan(value) else f"{value:.{digits}f}"


@contextmanager
def table_writer(
    keypoints: Path, frames: Path, joints: Sequence[str]
) -> Iterator[Callable[[int, float, Poses], None]]:
    """Yield a function that appends a frame. However the run ends, the files hold whole frames."""
    names = list(map(as_text, joints))
    with keypoints.open("wb", buffering=0) as long, frames.open("wb", buffering=0) as short:
        _append(long, [COLUMNS])
        _append(short, [COLUMNS[:2]])

        def append(number: int, time: float, people: Poses) -> None:
            when = (number, cell(time, 6))
            rows = [
                (*when, person, name, cell(x), cell(y), cell(score, 4))
                for person, pose in sorted(people.items())
                for name, (x, y, score) in zip(names, pose.tolist(), strict=True)
            ]
            _append(long, rows)
            _append(short, [when])

        yield append


def write_table(folder: Path, table: Table) -> None:
    with (
        replacing(folder / KEYPOINTS) as keypoints,
        replacing(folder / FRAMES) as frames,
        table_writer(keypoints, frames, table.joints) as append,
    ):
        for frame in table.frames():
            append(*frame)


def _append(file: io.FileIO, rows: Iterable[Sequence]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    data, whole = text.getvalue().encode(), file.tell()
    try:
        while data:
            data = data[file.write(data) :]
    except BaseException as error:
        file.truncate(whole)
        if isinstance(error, OSError):
            error.filename = file.name
        raise
