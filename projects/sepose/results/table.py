"""Everybody's keypoints in every frame, and writing them as CSV."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sepose.files import replacing
from sepose.results.folder import FRAMES, KEYPOINTS

COLUMNS = ("frame", "time", "person", "keypoint", "x", "y", "score")
MARK_COLUMN = "mark"
MARKS = ("", "repaired", "filled")
SEEN, REPAIRED, FILLED = range(len(MARKS))

Poses = Mapping[int, np.ndarray]
"""For each person, (K, 3) x, y and score. The position of a joint that was not seen is NaN."""


@dataclass(frozen=True)
class Track:
    """One person in each of the T frames from their first to their last. NaN is missing."""

    first: int  # an index into the table's frames
    times: np.ndarray  # (T,)
    poses: np.ndarray  # (T, K, 3)
    marks: np.ndarray  # (T, K) SEEN, REPAIRED or FILLED

    @property
    def points(self) -> np.ndarray:
        """(T, K, 2) positions."""
        return self.poses[..., :2]

    @property
    def frames(self) -> slice:
        """Its place among the table's frames."""
        return slice(self.first, self.first + len(self.times))


@dataclass(frozen=True)
class Table:
    """Its R rows are each one person in one frame, in the order of frames and then of people."""

    joints: list[str]
    numbers: np.ndarray  # (F,) of every frame, empty ones included
    times: np.ndarray  # (F,)
    frame_of: np.ndarray  # (R,) indices into those two
    person_of: np.ndarray  # (R,)
    poses: np.ndarray  # (R, K, 3)
    marks: np.ndarray | None = None  # (R, K), once refined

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

    def tracks(self) -> dict[int, Track]:
        """Each person as arrays in time."""
        tracks = {}
        for person, rows in self.people().items():
            first, last = self.frame_of[rows[[0, -1]]].tolist()
            places = self.frame_of[rows] - first
            poses = np.full((last + 1 - first, *self.poses.shape[1:]), np.nan)
            marks = np.full(poses.shape[:2], SEEN, np.uint8)
            poses[places] = self.poses[rows]
            if self.marks is not None:
                marks[places] = self.marks[rows]
            tracks[person] = Track(first, self.times[first : last + 1], poses, marks)
        return tracks

    def with_tracks(self, tracks: Mapping[int, Track], gaps: bool = False) -> "Table":
        """The same frames with other people, who keep their empty rows only if `gaps`."""
        parts = [
            (*np.zeros((2, 0), int), self.poses[:0], np.zeros((0, len(self.joints)), np.uint8))
        ]
        for person, track in tracks.items():
            there = np.flatnonzero(gaps | ~np.isnan(track.points).all((1, 2)))
            who = np.full(len(there), person)
            parts.append((track.first + there, who, track.poses[there], track.marks[there]))
        frame_of, person_of, poses, marks = map(np.concatenate, zip(*parts, strict=True))
        table = Table(self.joints, self.numbers, self.times, frame_of, person_of, poses, marks)
        return table.rows(np.lexsort((person_of, frame_of)))

    def rows(self, chosen: np.ndarray) -> "Table":
        """The same frames, with only the `chosen` rows."""
        return replace(
            self,
            frame_of=self.frame_of[chosen],
            person_of=self.person_of[chosen],
            poses=self.poses[chosen],
            marks=None if self.marks is None else self.marks[chosen],
        )


def as_text(name: str) -> str:
    """A name on one line, which no spreadsheet takes for a formula."""
    name = " ".join(name.split())
    return f"'{name}" if re.match(r"[=+\-@]", name) else name


def cell(value: float, digits: int = 3) -> str:
    return "" if math.isnan(value) else f"{value:.{digits}f}"


@contextmanager
def table_writer(
    keypoints: Path, frames: Path, joints: Sequence[str], marked: bool = False
) -> Iterator[Callable[..., None]]:
    """Yield a function that appends a frame. However the run ends, the files hold whole frames.

    It takes a number, a time and the people, and if the table is `marked`, their (N, K) marks.
    """
    names = list(map(as_text, joints))
    with keypoints.open("wb", buffering=0) as long, frames.open("wb", buffering=0) as short:
        _append(long, [(*COLUMNS, MARK_COLUMN) if marked else COLUMNS])
        _append(short, [COLUMNS[:2]])

        def append(
            number: int, time: float, people: Poses, marks: np.ndarray | None = None
        ) -> None:
            when = (number, cell(time, 6))
            rows: list[tuple] = [
                (*when, person, name, cell(x), cell(y), cell(score, 4))
                for person, pose in sorted(people.items())
                for name, (x, y, score) in zip(names, pose.tolist(), strict=True)
            ]
            if marks is not None:
                rows = [(*row, MARKS[mark]) for row, mark in zip(rows, marks.flat, strict=True)]
            _append(long, rows)
            _append(short, [when])

        yield append


def write_table(folder: Path, table: Table) -> None:
    with (
        replacing(folder / KEYPOINTS) as keypoints,
        replacing(folder / FRAMES) as frames,
        table_writer(keypoints, frames, table.joints, table.marks is not None) as append,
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
