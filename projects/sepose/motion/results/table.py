"""A table as CSV, and as a DataFrame."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sepose.files import replacing
from sepose.motion.results.folder import FRAMES, KEYPOINTS
from sepose.motion.track import MARKS, Poses, Table

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ("frame", "time", "person", "keypoint", "x", "y", "score")
MARK_COLUMN, DEPTH_COLUMN = "mark", "z"
_DIGITS, _TIME_DIGITS = (3, 3, 4, 3), 6  # of a pose's channels, and of a time


def as_text(name: str) -> str:
    """A name on one line, which no spreadsheet takes for a formula."""
    name = " ".join(name.split())
    return f"'{name}" if re.match(r"[=+\-@]", name) else name


def cell(value: float, digits: int = 3) -> str:
    return "" if math.isnan(value) else f"{value:.{digits}f}"


def as_stored(table: Table) -> Table:
    """The table as it would be read back, so that work on it need not parse what was written."""
    return replace(table, times=table.times.round(_TIME_DIGITS), poses=rounded(table.poses))


def rounded(poses: np.ndarray) -> np.ndarray:
    scales = 10.0 ** np.array(_DIGITS[: poses.shape[-1]])
    return (np.round(poses * scales) / scales).astype(np.float32)


def as_frame(table: Table) -> "pd.DataFrame":
    """The rows and columns of its CSV."""
    import pandas as pd  # slow to import

    count, poses = len(table.skeleton), table.poses.reshape(-1, table.poses.shape[-1])
    whose = (table.numbers[table.frame_of], table.times[table.frame_of], table.person_of)
    joints = pd.Categorical.from_codes(np.arange(len(poses)) % count, list(table.skeleton))
    values = (*(column.repeat(count) for column in whose), joints, *poses.T[:3])
    frame = pd.DataFrame(dict(zip(COLUMNS, values, strict=True)))
    if table.marks is not None:
        frame[MARK_COLUMN] = pd.Categorical.from_codes(table.marks.ravel(), list(MARKS))
    if table.has_depth:
        frame[DEPTH_COLUMN] = poses[:, 3]
    return frame


@contextmanager
def table_writer(
    keypoints: Path, frames: Path, joints: Sequence[str], marked: bool = False, deep: bool = False
) -> Iterator[Callable[..., None]]:
    """Yield a function that appends a frame. However the run ends, the files hold whole frames.

    It takes a number, a time and the people, and if the table is `marked`, their (N, K) marks.
    """
    names = [_line([as_text(joint)]).rstrip("\n") for joint in joints]
    forms = [f"%.{digits}f" for digits in _DIGITS]
    cells = (",".join(forms[:3] + ["%s"] * marked + forms[3:] * deep) + "\n") * len(names)
    words = np.array(MARKS, object)
    with keypoints.open("wb", buffering=0) as long, frames.open("wb", buffering=0) as short:
        _append(long, _line([*COLUMNS, *[MARK_COLUMN] * marked, *[DEPTH_COLUMN] * deep]))
        _append(short, _line(COLUMNS[:2]))

        def append(
            number: int, time: float, people: Poses, marks: np.ndarray | None = None
        ) -> None:
            when, rows = f"{number},{cell(time, _TIME_DIGITS)}", []
            for place, (person, pose) in enumerate(sorted(people.items())):
                if marks is not None:
                    pose = np.column_stack([pose[:, :3], words[marks[place]], pose[:, 3:]])
                ends = (cells % tuple(pose.ravel().tolist())).replace("nan", "").splitlines()
                rows += [f"{when},{person},{n},{end}\n" for n, end in zip(names, ends, strict=True)]
            _append(long, "".join(rows))
            _append(short, f"{when}\n")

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


def _line(cells: Sequence[str]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(cells)
    return text.getvalue()


def _append(file: io.FileIO, text: str) -> None:
    data, whole = text.encode(), file.tell()
    try:
        while data:
            data = data[file.write(data) :]
    except BaseException as error:
        file.truncate(whole)
        if isinstance(error, OSError):
            error.filename = file.name
        raise
