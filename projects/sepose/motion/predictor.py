"""From frames to people, as a stream."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from sepose.errors import InputError
from sepose.motion.media.footage import capture_rate, open_footage
from sepose.motion.media.frames import Frame
from sepose.motion.protocols import Detector, PoseModel
from sepose.motion.refining.filters import OneEuro, require_cutoff
from sepose.motion.tracking.settings import TrackerSettings
from sepose.motion.tracking.tracker import BoxFollower, Tracker

DETECT_EVERY = 15  # for a model that needs a detector's boxes


@dataclass(frozen=True)
class Person:
    """One person in one frame.

    Attributes:
        keypoints: (K, 2) pixels of the upright frame, NaN for a joint that was not seen.
        scores: (K,), on the model's own scale.
        filtered: `keypoints` after the One-Euro filter, if one was asked for.
        depths: (K,) z in the same pixels, if the model sees depth. It grows away from the camera,
            from 0 between the hips.
    """

    keypoints: np.ndarray
    scores: np.ndarray
    filtered: np.ndarray | None = None
    depths: np.ndarray | None = None

    @classmethod
    def of(cls, seen: np.ndarray, pose: np.ndarray) -> "Person":
        """From (K, 2) keypoints, and the (K, 3 or 4) pose whose seen joints they are."""
        depths = np.where(np.isnan(seen[:, 0]), np.nan, pose[:, 3]) if pose.shape[1] > 3 else None
        return cls(seen, pose[:, 2], depths=depths)

    @property
    def pose(self) -> np.ndarray:
        """(K, 3) x, y and score, or (K, 4) with z."""
        depths = [] if self.depths is None else [self.depths]
        return np.column_stack([self.keypoints, self.scores, *depths])


@dataclass(frozen=True)
class PoseFrame:
    """A frame's number in its source, its time in seconds, its BGR image, and who is in it.

    `cut` is true where a new shot begins, and everybody gets a new number.
    """

    number: int
    time: float
    image: np.ndarray
    people: dict[int, Person]
    cut: bool = False


class BasePredictor:
    """Follows people with an open pose model, and a detector that opens when it is needed."""

    def __init__(
        self,
        model: PoseModel,
        open_detector: Callable[[], Detector],
        steady: bool = True,
        detect_every: int | None = None,
        min_score: float | None = None,
        person_score: float | None = None,
    ) -> None:
        self._model, self._open_detector, self.skeleton = model, open_detector, model.skeleton
        self.has_depth = model.has_depth
        usual = None if model.framed_by_pose else DETECT_EVERY
        self._steady, self._detect_every = steady, (detect_every or usual) if steady else 1
        self._min_score = model.min_score if min_score is None else min_score
        self._person_score = person_score

    @property
    def joints(self) -> list[str]:
        """The keypoints' names, in their order."""
        return list(self.skeleton.joints)

    @property
    def links(self) -> list[tuple[int, int]]:
        """The pairs of keypoints that a drawing joins."""
        return list(self.skeleton.links)

    def stream(
        self,
        source: str | Path | Iterable[tuple[float, np.ndarray]],
        *,
        box: Sequence[float] | None = None,
        person: int | None = None,
        start: float = 0,
        end: float = math.inf,
        capture_fps: float | None = None,
        one_euro: float | None = None,
    ) -> Iterator[PoseFrame]:
        """Yield each frame with its people, before the next one is read.

        Args:
            source: a video or an image, or (seconds, BGR image) pairs, as from a camera.
            box: (x1, y1, x2, y2) of one person in the first frame, to follow with no detector.
            person: give only this one. 0 is the largest of the first people to appear.
            start, end: the part of a file to read, in seconds as it plays.
            capture_fps: the rate at which a slow-motion file was filmed. Times are then real ones.
            one_euro: a cutoff in hertz, with which to fill in each person's `filtered`.
        """
        check_selection(box, person, start, end, capture_fps)
        if one_euro is not None:
            require_cutoff(one_euro)
        still = False
        if isinstance(source, str | Path):
            if Path(source).is_dir():
                raise InputError(f"{source}: it is a folder. Stream each of its files in turn")
            capture_fps = capture_fps or capture_rate(Path(source))
            footage = open_footage(Path(source), None, start, end, capture_fps)
            frames = in_real_time(footage.frames, footage.fps, capture_fps)
            still = footage.still
        elif (start, end, capture_fps) != (0, math.inf, None):
            raise InputError("start, end and capture_fps are only for a file")
        else:
            frames = _checked_frames(source)
        poses = self.follow(frames, box, person, still)
        return poses if one_euro is None else _filtered(poses, one_euro)

    def follow(
        self,
        frames: Iterable[Frame],
        box: Sequence[float] | None,
        person: int | None,
        still: bool = False,
    ) -> Iterator[PoseFrame]:
        """`stream`, for frames that are already open. If they are `still`, they are one photo."""
        follow: BoxFollower | Tracker
        if box is None:
            detect, person_score = self._detection
            tuned = TrackerSettings(self._min_score, person_score, self._detect_every, self._steady)
            follow = Tracker(self._model, tuned, detect, still)
        else:
            tuned = TrackerSettings(self._min_score, hold=self._steady)
            follow = BoxFollower(self._model, tuned, np.array(box, float))
        for index, (number, time, image) in enumerate(frames):
            size = np.array(image.shape[1::-1])
            if index == 0 and box is not None and ((box[:2] >= size).any() or min(box[2:]) <= 0):
                raise InputError(f"--box lies outside the frame, which is {size[0]}×{size[1]}")
            people = {}
            for track in follow(image, time):
                points = track.seen
                if not np.isnan(points).all() and person in (None, track.person):
                    people[track.person] = Person.of(points, track.pose)
            yield PoseFrame(number, time, image, people, follow.cut)

    def describe(self, detecting: bool) -> dict:
        """The models and settings, for a run's record."""
        facts = {
            **self._model.describe(),
            "joints": self.joints,
            "links": self.links,
            "steady": self._steady,
            "min_score": self._min_score,
            "detector": None,
        }
        if detecting:
            detect, person_score = self._detection
            facts |= {
                **detect.describe(),
                "person_score": person_score,
                "detect_every": self._detect_every,
            }
        return facts

    @cached_property
    def _detection(self) -> tuple[Detector, float]:
        detect = self._open_detector()
        return detect, detect.person_score if self._person_score is None else self._person_score


def check_selection(
    box: Sequence[float] | None,
    person: int | None,
    start: float,
    end: float,
    capture_fps: float | None,
) -> None:
    """Refuse options of `stream` that no source could satisfy."""
    if box is not None and not (
        len(box) == 4 and np.isfinite(box).all() and box[0] < box[2] and box[1] < box[3]
    ):
        raise InputError(f"--box is X1 Y1 X2 Y2, with X1 < X2 and Y1 < Y2, not {list(box)}")
    if person is not None and person < 0:
        raise InputError(f"--person counts from 0, so cannot be {person}")
    if box is not None and person:
        raise InputError(f"--box follows one person, who is 0, so --person cannot be {person}")
    if not 0 <= start < end:
        raise InputError(f"--start must be 0 or more, and before --end, not {start:g} and {end:g}")
    if capture_fps is not None and not 0 < capture_fps < math.inf:
        raise InputError(f"--capture-fps must be above 0, not {capture_fps:g}")


def in_real_time(frames: Iterator[Frame], fps: float, capture_fps: float | None) -> Iterator[Frame]:
    """Frames that play at `fps`, with the times at which they were filmed."""
    pace = fps / (capture_fps or fps)
    return (frame._replace(time=frame.time * pace) for frame in frames)


def _checked_frames(pairs: Iterable[tuple[float, np.ndarray]]) -> Iterator[Frame]:
    last = -math.inf
    for number, pair in enumerate(pairs):
        if isinstance(pair, np.ndarray):
            raise InputError(f"frame {number}: give (seconds, image) pairs, not bare images")
        time, image = pair
        if getattr(image, "dtype", None) != np.uint8 or image.shape[2:] != (3,):
            raise InputError(f"frame {number}: it is not an (H, W, 3) array of 8-bit BGR")
        if not time > last:
            raise InputError(f"frame {number}: its time, {time}, is not after the last one's")
        last = time
        yield Frame(number, time, np.ascontiguousarray(image))


def _filtered(frames: Iterator[PoseFrame], hertz: float) -> Iterator[PoseFrame]:
    filters: dict[int, tuple[float, OneEuro]] = {}
    for frame in frames:
        if frame.cut:
            filters = {}
        for number, person in frame.people.items():
            smooth = filters[number][1] if number in filters else OneEuro(hertz, len(person.scores))
            filters[number] = frame.time, smooth
            filtered = smooth(frame.time, person.keypoints)
            frame.people[number] = replace(person, filtered=filtered)
        gap = TrackerSettings.max_gap
        filters = {n: kept for n, kept in filters.items() if frame.time - kept[0] <= gap}
        yield frame
