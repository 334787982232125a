"""Detecting now and then, and following everybody in between."""

import itertools
import warnings
from collections.abc import Callable

import cv2
import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torchvision.ops import nms

from sepose.tracking import boxes
from sepose.tracking.looks import look_of, unlikeness
from sepose.tracking.track import MAX_GAP, SUDDEN_CHANGE, Track

Detect = Callable[[np.ndarray], np.ndarray]
Pose = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], np.ndarray]

MAX_PEOPLE = 100
CROWDED = 0.2  # IoU
SAME_BOX = 0.75  # IoU
NESTED = 0.75  # a box so far in or around somebody's may be a second one of theirs
SAME_POSE = 0.04  # the median distance between two poses, over the box's side
WATCHFUL = 3  # times as often, detection runs while people cross or have just been lost
_THUMBNAIL = (64, 36)


class _Follower:
    """What it takes to pose tracks from one frame to the next."""

    def __init__(self, pose: Pose, joints: int, min_score: float) -> None:
        self.pose, self.joints, self.min_score = pose, joints, min_score
        self._before: np.ndarray | None = None

    def _advance(self, tracks: list[Track], image: np.ndarray, time: float) -> bool:
        # A copy, since the caller may draw on the frame or read the next one into it.
        before, self._before = self._before, image.copy()
        if before is None or before.shape != image.shape:
            return False
        return all([track.advance(before, image, time) for track in tracks])

    def _observe(self, tracks: list[Track], image: np.ndarray) -> bool:
        held, expected = np.array([t.box for t in tracks]), np.array([t.expected for t in tracks])
        poses = self.pose(image, held, np.zeros(len(tracks)), expected)
        return all([track.observe(pose) for track, pose in zip(tracks, poses, strict=True)])


class BoxFollower(_Follower):
    """Follows the one person who starts in `box`, with no detector."""

    def __init__(self, pose: Pose, joints: int, min_score: float, box: np.ndarray) -> None:
        super().__init__(pose, joints, min_score)
        self.box = box
        self._track: Track | None = None

    def __call__(self, image: np.ndarray, time: float) -> list[Track]:
        track = self._track or Track(0, self.box, image, time, self.joints)
        self._advance([track] if self._track and track.visible else [], image, time)
        sure = self._observe([track], image)
        alike = unlikeness(track.look, look_of(image, track.box)) < SUDDEN_CHANGE
        enough = 3 * (track.pose[:, 2] >= self.min_score).sum() >= self.joints
        track.visible = bool(enough and (sure or alike))
        if not track.visible:  # the box waits where they were last seen
            track.expected = np.full_like(track.expected, np.nan)
            return []
        self._track = track
        track.remember(time, clear=True)
        track.reframe(self.min_score, resize=True)
        return [track]


class Tracker(_Follower):
    """Gives the visible people of each frame, numbered as they appear, the largest first.

    Args:
        detect: from an image to (N, 5) boxes and scores.
        person_score: what a new person's box must score. One already followed needs half of it.
        interval: the most frames from one detection to the next.
        hold: whether a box stays in use while the detector's only wobbles around it.
    """

    def __init__(
        self,
        pose: Pose,
        joints: int,
        min_score: float,
        detect: Detect,
        person_score: float,
        interval: int,
        hold: bool,
    ) -> None:
        super().__init__(pose, joints, min_score)
        self.detect, self.person_score = detect, person_score
        self.interval, self.hold = interval, hold
        self._tracks: list[Track] = []
        self._numbers = itertools.count()
        self._suspects: list[np.ndarray] = []  # nested boxes, which must be seen twice
        self._undetected = 0
        self._crowded_since: float | None = None
        self._thumbnail: np.ndarray = np.zeros((*_THUMBNAIL[::-1], 3), np.uint8)

    def __call__(self, image: np.ndarray, time: float) -> list[Track]:
        self._tracks = [t for t in self._tracks if t.visible or time - t.last_seen <= MAX_GAP]
        self._undetected += 1
        followed = self._advance(self._visible(), image, time)
        due = self._somebody_may_have_come(image) or self._undetected >= self._interval(time)
        if due or not followed or not self._observe(self._visible(), image):
            self._match(self._detections(image), image, time)
            self._observe(self._visible(), image)
            self._undetected = 0
        self._hide_duplicates(image)
        visible = self._visible()
        crowded = (boxes.overlaps([track.box for track in visible]) > CROWDED).any(1)
        if not crowded.any():
            self._crowded_since = None
        elif self._crowded_since is None:
            self._crowded_since = time
        for track, among_others in zip(visible, crowded, strict=True):
            track.remember(time, clear=not among_others)
            track.reframe(self.min_score, resize=False)
        return visible

    def _visible(self) -> list[Track]:
        return [track for track in self._tracks if track.visible]

    def _interval(self, time: float) -> float:
        crossing = self._crowded_since is not None and time - self._crowded_since < MAX_GAP
        lost = any(not track.visible for track in self._tracks)
        return self.interval / WATCHFUL if crossing or lost or self._suspects else self.interval

    def _somebody_may_have_come(self, image: np.ndarray) -> bool:
        """Whether an empty scene has changed at a stroke."""
        before, self._thumbnail = self._thumbnail, cv2.resize(image, _THUMBNAIL)
        return not self._visible() and (cv2.absdiff(before, self._thumbnail) > 40).mean() > 0.01

    def _detections(self, image: np.ndarray) -> np.ndarray:
        found = np.asarray(self.detect(image), np.float32).reshape(-1, 5)
        sized = (found[:, 2:4] - found[:, :2] >= 1).all(1)
        found = found[sized & (found[:, 4] >= self.person_score / 2)]
        tensor = torch.from_numpy(found)
        found = found[nms(tensor[:, :4], tensor[:, 4], SAME_BOX).numpy()]
        if len(found) > MAX_PEOPLE:
            warnings.warn(f"only the {MAX_PEOPLE} largest people are followed", stacklevel=1)
        areas = (found[:, 2:4] - found[:, :2]).prod(1)
        return found[np.argsort(-areas, kind="stable")[:MAX_PEOPLE]].astype(float)

    def _match(self, found: np.ndarray, image: np.ndarray, time: float) -> None:
        looks = [look_of(image, box[:4]) for box in found]
        costs = np.ones((len(self._tracks), len(found)))
        for row, column in np.ndindex(costs.shape):
            track, box = self._tracks[row], found[column]
            # A doubtful box must not win a person from a sure one, who would then be found anew.
            doubt = 0.2 * (box[4] < self.person_score)
            costs[row, column] = min(track.mismatch(box[:4], looks[column], time) + doubt, 1)
        matches = {
            r: c for r, c in zip(*linear_sum_assignment(costs), strict=True) if costs[r, c] < 1
        }
        for row, track in enumerate(self._tracks):
            if row in matches:
                track.confirm(found[matches[row], :4], image, self.hold)
            else:
                track.visible = False
        for box in self._newcomers(found, looks, set(matches.values())):
            self._tracks.append(Track(next(self._numbers), box[:4], image, time, self.joints))

    def _newcomers(self, found: np.ndarray, looks: list[np.ndarray], taken: set[int]) -> list:
        """The sure boxes that are nobody's, nor a part of somebody that was detected by itself."""
        newcomers, suspects, self._suspects = [], self._suspects, []
        for index, (box, look) in enumerate(zip(found, looks, strict=True)):
            if index in taken or box[4] < self.person_score:
                continue
            hosts = [other for other in taken if boxes.nesting(box, found[other]) > NESTED]
            if any(unlikeness(look, looks[host]) < SUDDEN_CHANGE for host in hosts):
                continue
            if hosts and not any(boxes.nesting(box, earlier) > 0.5 for earlier in suspects):
                self._suspects.append(box)
            else:
                newcomers.append(box)
        return newcomers

    def _hide_duplicates(self, image: np.ndarray) -> None:
        """Where two crops show the same body, it goes to the person whom it looks more like."""
        for pair in itertools.combinations(self._visible(), 2):
            first, second = pair
            apart = np.median(np.hypot(*(first.pose - second.pose)[:, :2].T))
            same = apart < SAME_POSE * min(boxes.side(track.box) for track in pair)
            if same and first.visible and second.visible:
                body = np.concatenate([first.pose[:, :2].min(0), first.pose[:, :2].max(0)])
                look = look_of(image, body)
                max(pair, key=lambda track: unlikeness(track.look, look)).visible = False
