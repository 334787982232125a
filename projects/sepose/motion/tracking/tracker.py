"""Following everybody from frame to frame, and detecting only when there is a reason to."""

import itertools
from collections.abc import Callable

import numpy as np
from scipy.optimize import linear_sum_assignment

from sepose.motion.protocols import PoseModel
from sepose.motion.tracking import boxes
from sepose.motion.tracking.crops import HeldCrop
from sepose.motion.tracking.identity import look_of, unlikeness
from sepose.motion.tracking.posing import poser_for
from sepose.motion.tracking.search import Search, least_side
from sepose.motion.tracking.settings import TrackerSettings
from sepose.motion.tracking.target import Target
from sepose.motion.tracking.watcher import Watcher

_Detected = dict[Target, np.ndarray]  # those who have a detector's box in this frame
_NESTED = 0.5
_SMALL = 0.1  # of the frame's longer side: such a person may show only in a tile


class BoxFollower:
    """Follows the one person who starts in `box`, with no detector.

    After a cut, only somebody in the same place and colours is taken for them.
    """

    def __init__(self, model: PoseModel, tuned: TrackerSettings, box: np.ndarray) -> None:
        self._poser, self._tuned, self._box = poser_for(model, tuned), tuned, box
        self._track: Target | None = None
        self._before, self._watcher = np.empty(0), Watcher()
        self.cut = self._wary = False

    def __call__(self, image: np.ndarray, time: float) -> list[Target]:
        poser, tuned, track = self._poser, self._tuned, self._track
        before, self._before = self._before, image.copy()
        self.cut = self._watcher.see(image) and before.size > 0
        self._wary |= self.cut and track is not None
        if track and track.visible and not self.cut:
            track.advance(before, image, time)
            holding = poser.follow([track], image)
            if not holding and not isinstance(track.crop, HeldCrop):
                self._look_again(track, image)
        else:  # the box waits where they were last seen
            track = track or Target(self._box, image, time, len(poser.model.skeleton), tuned)
            track.person, track.visible = 0, False
            holding = self._look_again(track, image)
        alike = unlikeness(track.look, look_of(image, track.box)) < tuned.sudden_change
        enough = 3 * (track.pose[:, 2] >= tuned.min_score).sum() >= len(track.pose)
        trusted = not self._wary and (holding or poser.is_sure(track))
        track.visible = bool(enough and (alike or trusted))
        if not track.visible:
            return []
        self._track, self._wary = track, False
        poser.settle(track, image)
        track.course.advance(time)
        track.remember(image, time, None)
        return [track]

    def _look_again(self, track: Target, image: np.ndarray) -> bool:
        usual = track.usual_score
        self._poser.confirm(track, track.box, image)
        if isinstance(track.crop, HeldCrop):  # no detector will correct its size
            track.crop = HeldCrop(track.crop.box, resize=True)
        score, track.usual_score = track.usual_score, usual or track.usual_score
        return score >= self._tuned.score_drop * usual


class Tracker:
    """Gives the visible people of each frame, numbered as they appear, the largest first.

    Attributes:
        cut: whether the last frame began a new shot.
    """

    def __init__(
        self, model: PoseModel, tuned: TrackerSettings, detect: Callable, still: bool = False
    ) -> None:
        self._poser, self._tuned = poser_for(model, tuned), tuned
        self._find = Search(detect, tuned, still)
        self._watcher, self._numbers = Watcher(), itertools.count()
        self._tracks: list[Target] = []
        self._before: np.ndarray | None = None
        self._detected_at, self._undetected, self._patience = 0.0, 0, tuned.shortest_wait
        self.cut = False

    def __call__(self, image: np.ndarray, time: float) -> list[Target]:
        # A copy, since the caller may draw on the frame or read the next one into it.
        before, self._before = self._before, image.copy()
        new_shot = self._watcher.see(image)
        self.cut = new_shot and before is not None
        self._undetected += 1
        if new_shot or before is None:
            self._tracks = []
            detected = self._search(image, time, None)
        else:
            gap = self._tuned.max_gap
            self._tracks = [t for t in self._tracks if t.visible or time - t.last_seen <= gap]
            for track in self._tracks:
                track.course.advance(time)
            detected = self._follow(before, image, time)
        self._separate(detected, image)
        for track in self._visible():
            track.visible = not track.is_sliver()
        visible = self._visible()
        for track in visible:
            if track.person < 0:
                track.person = next(self._numbers)
            crowded = track.among_others = self._is_crowded(track)
            track.confined &= crowded
            if not crowded or isinstance(track.crop, HeldCrop):
                self._poser.settle(track, image)
            track.remember(image, time, detected.get(track))
        self._tracks = [track for track in self._tracks if track.person >= 0]
        self._watcher.explain(track.box for track in visible)
        return visible

    def _follow(self, before: np.ndarray, image: np.ndarray, time: float) -> _Detected:
        tuned, visible = self._tuned, self._visible()
        for track in visible:
            track.advance(before, image, time)
        holding = tuned.hold and self._poser.follow(visible, image)
        self._watcher.explain(track.box for track in visible)
        places = self._watcher.movement(least_side(track.box for track in visible))
        waited = time - self._detected_at
        if waited >= tuned.longest_wait:
            return self._search(image, time, None)
        moved = len(places) > 0 and waited >= self._patience
        watchful = waited >= tuned.shortest_wait and self._is_eventful()
        overdue = self._undetected >= (tuned.detect_every or np.inf)
        if holding and not (moved or watchful or overdue or self._has_just_lost(time)):
            return {}
        small = (t.box for t in self._tracks if boxes.side(t.box) < _SMALL * max(image.shape))
        return self._search(image, time, np.vstack([places, *map(boxes.centre, small)]))

    def _search(self, image: np.ndarray, time: float, places: np.ndarray | None) -> _Detected:
        tuned, count = self._tuned, len(self._visible())
        followed = [(track.crop.box, track.crop.turn) for track in self._visible() if tuned.hold]
        detected = self._match(self._find(image, time, places, followed), image, time)
        self._watcher.reset()
        self._detected_at, self._undetected = time, 0
        self._patience = min(2 * self._patience, tuned.fruitless_wait)
        if len(self._visible()) != count:
            self._patience = tuned.shortest_wait
        return detected

    def _visible(self) -> list[Target]:
        return [track for track in self._tracks if track.visible]

    def _is_crowded(self, track: Target) -> bool:
        others = (other for other in self._visible() if other is not track)
        return any(boxes.nesting(track.box, other.box) > self._tuned.crowded for other in others)

    def _has_just_lost(self, time: float) -> bool:
        """Whether somebody has vanished in the open, as into glare or a blur."""
        lost = (t for t in self._tracks if not (t.visible or t.among_others or t.is_at_edge()))
        return any(time - track.last_seen <= self._tuned.pursuit for track in lost)

    def _is_eventful(self) -> bool:
        """Whether somebody is confined, or two are passing, even if one is hidden by now."""
        if any(track.confined for track in self._visible()):
            return True
        for first, second in itertools.combinations(self._tracks, 2):
            places = [t.box if t.visible else t.course.box for t in (first, second)]
            speed = np.hypot(*(first.course.velocity - second.course.velocity))
            passing = speed > 0.2 * boxes.side(places[0])
            if passing and (first.visible or second.visible) and boxes.nesting(*places) > 0:
                return True
        return False

    def _match(self, found: np.ndarray, image: np.ndarray, time: float) -> _Detected:
        poser, tuned = self._poser, self._tuned
        looks = [look_of(image, box[:4]) for box in found]
        costs = np.ones((len(self._tracks), len(found)))
        for row, column in np.ndindex(costs.shape):
            track, box = self._tracks[row], found[column]
            # A doubtful box must not win a person from a sure one, who would then be found anew.
            doubt = 0.2 * (box[4] < tuned.person_score)
            costs[row, column] = min(track.mismatch(box[:4], looks[column], time) + doubt, 1)
        rows, columns = linear_sum_assignment(costs)
        matches = {r: c for r, c in zip(rows, columns, strict=True) if costs[r, c] < 1}
        detected = {self._tracks[row]: found[column, :4] for row, column in matches.items()}
        for row, column in matches.items():
            poser.confirm(self._tracks[row], found[column, :4], image, _axis(found[column]))
        for track in self._visible():
            if track not in detected:
                track.visible = poser.is_sure(track) and not (track.confined or track.is_at_edge())
        for column, box in enumerate(found):
            if column not in matches.values() and box[4] >= tuned.person_score:
                track = Target(box[:4], image, time, len(poser.model.skeleton), tuned)
                track.visible, track.among_others = False, self._is_crowded(track)
                doubtful = 1 - box[4] > tuned.crowd_doubt * (1 - tuned.person_score)
                known = (other.box for other in self._visible() if other.person >= 0)
                if doubtful and any(boxes.nesting(box, other) > _NESTED for other in known):
                    continue  # detectors give second boxes to people who overlap
                poser.confirm(track, box[:4], image, _axis(box))
                track.visible = poser.is_believable(track) or not track.among_others
                self._tracks.append(track)
                detected[track] = box[:4]
        return detected

    def _separate(self, detected: _Detected, image: np.ndarray) -> None:
        """Where two crops show the same body, it goes to the person whose box it fits."""

        def claim(track: Target) -> tuple:
            return track.person >= 0, track in detected, boxes.overlap(track.pose_box(), track.box)

        for pair in itertools.combinations(self._visible(), 2):
            if not self._are_one_body(*pair):
                continue
            stranger = min(pair[::-1], key=claim)
            if not stranger.confined and (stranger in detected or not detected):
                self._poser.confine(stranger, image)
            stranger.visible = self._poser.is_believable(stranger) and not self._are_one_body(*pair)

    def _are_one_body(self, first: Target, second: Target) -> bool:
        if not (first.visible and second.visible and boxes.nesting(first.box, second.box)):
            return False
        # To the nearest joint, as the two may disagree on left and right.
        apart = np.linalg.norm(first.seen[:, None] - second.seen, axis=-1)
        sides = (np.fmin.reduce(apart, axis) for axis in (0, 1))
        nearest = min(sides, key=lambda distances: np.isfinite(distances).sum())
        unit = min(boxes.side(first.box), boxes.side(second.box))
        return np.isfinite(nearest).any() and np.nanmedian(nearest) < self._tuned.same_pose * unit


def _axis(detection: np.ndarray) -> np.ndarray | None:
    return detection[5:].reshape(2, 2) if len(detection) > 5 else None
