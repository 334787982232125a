"""People over time: the one form of poses, from the tracker's output to the report.

A pose is (K, 3) x, y and score, or (K, 4) from a model that sees depth. That fourth, z, is in the
pixels of x and y, and grows away from the camera, from 0 between the hips. NaN is missing.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from sepose.motion.skeleton import Skeleton

MARKS = ("", "repaired", "filled", "corrected")
SEEN, REPAIRED, FILLED, CORRECTED = range(len(MARKS))

Poses = Mapping[int, np.ndarray]
"""The pose of each person in a frame."""


@dataclass(frozen=True)
class Track:
    """One person in each of the T frames from their first to their last. NaN is missing."""

    first: int  # an index into the table's frames
    times: np.ndarray  # (T,)
    poses: np.ndarray  # (T, K, 3 or 4)
    marks: np.ndarray  # (T, K) places in MARKS

    @property
    def points(self) -> np.ndarray:
        """(T, K, 2) positions."""
        return self.poses[..., :2]

    @property
    def scores(self) -> np.ndarray:
        """(T, K), on the model's own scale."""
        return self.poses[..., 2]

    @property
    def depths(self) -> np.ndarray | None:
        """(T, K), if the model sees depth."""
        return self.poses[..., 3] if self.poses.shape[-1] > 3 else None

    @property
    def frames(self) -> slice:
        """Its place among the table's frames."""
        return slice(self.first, self.first + len(self.times))


@dataclass(frozen=True)
class Table:
    """Its R rows are each one person in one frame, in the order of frames and then of people."""

    skeleton: Skeleton
    numbers: np.ndarray  # (F,) of every frame, empty ones included
    times: np.ndarray  # (F,)
    frame_of: np.ndarray  # (R,) indices into those two
    person_of: np.ndarray  # (R,)
    poses: np.ndarray  # (R, K, 3 or 4)
    marks: np.ndarray | None = None  # (R, K), once refined

    @property
    def has_depth(self) -> bool:
        return self.poses.shape[-1] > 3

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
            (*np.zeros((2, 0), int), self.poses[:0], np.zeros((0, len(self.skeleton)), np.uint8))
        ]
        for person, track in tracks.items():
            there = np.flatnonzero(gaps | ~np.isnan(track.points).all((1, 2)))
            who = np.full(len(there), person)
            parts.append((track.first + there, who, track.poses[there], track.marks[there]))
        frame_of, person_of, poses, marks = map(np.concatenate, zip(*parts, strict=True))
        table = Table(self.skeleton, self.numbers, self.times, frame_of, person_of, poses, marks)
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
