"""Writing a table as CSV."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from sepose.files import replacing
from sepose.motion.results.folder import FRAMES, KEYPOINTS
from sepose.motion.track import MARKS, Poses, Table

COLUMNS = ("frame", "time", "person", "keypoint", "x", "y", "score")
MARK_COLUMN, DEPTH_COLUMN = "mark", "z"


def as_text(name: str) -> str:
    """A name on one line, which no spreadsheet takes for a formula."""
    name = " ".join(name.split())
    return f"'{name}" if re.match(r"[=+\-@]", name) else name


def cell(value: float, digits: int = 3) -> str:
    return "" if math.isnan(value) else f"{value:.{digits}f}"


@contextmanager
def table_writer(
    keypoints: Path, frames: Path, joints: Sequence[str], marked: bool = False, deep: bool = False
) -> Iterator[Callable[..., None]]:
    """Yield a function that appends a frame. However the run ends, the files hold whole frames.

    It takes a number, a time and the people, and if the table is `marked`, their (N, K) marks.
    """
    names = list(map(as_text, joints))
    with keypoints.open("wb", buffering=0) as long, frames.open("wb", buffering=0) as short:
        _append(long, [(*COLUMNS, *[MARK_COLUMN] * marked, *[DEPTH_COLUMN] * deep)])
        _append(short, [COLUMNS[:2]])

        def append(
            number: int, time: float, people: Poses, marks: np.ndarray | None = None
        ) -> None:
            when = (number, cell(time, 6))
            rows: list[tuple] = [
                (*when, person, name, cell(x), cell(y), cell(score, 4))
                for person, pose in sorted(people.items())
                for name, (x, y, score) in zip(names, pose[:, :3].tolist(), strict=True)
            ]
            if marks is not None:
                rows = [(*row, MARKS[mark]) for row, mark in zip(rows, marks.flat, strict=True)]
            if deep:
                depths = (z for _, pose in sorted(people.items()) for z in pose[:, 3].tolist())
                rows = [(*row, cell(z)) for row, z in zip(rows, depths, strict=True)]
            _append(long, rows)
            _append(short, [when])

        yield append


def write_table(folder: Path, table: Table) -> None:
    with (
        replacing(folder / KEYPOINTS) as keypoints,
        replacing(folder / FRAMES) as frames,
        table_writer(
            keypoints, frames, table.skeleton, table.marks is not None, table.has_depth
        ) as append,
    ):
        done = 0
        for number, time, people in table.frames():
            rows, done = slice(done, done + len(people)), done + len(people)
            append(number, time, people, None if table.marks is None else table.marks[rows])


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
