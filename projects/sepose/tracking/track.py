"""One person over time, and the box that their crop is taken from.

Distances are shares of the box's longer side.
"""

import numpy as np

from sepose.tracking import boxes
from sepose.tracking.flow import follow
from sepose.tracking.looks import look_of, unlikeness

DEAD_ZONE = 0.005  # less movement than this leaves the box where it is
TOLERANCE = 0.1  # a box further than this from the person is replaced
STIR = 0.025  # until some joint has moved this far, nothing replaces the box
MARGIN = 1.15  # a box's size, over that of its keypoints
SUDDEN_CHANGE = 0.35  # of look, between two frames
SCORE_DROP = 0.6  # of the score when the person was last confirmed
MEMORY = 0.2  # seconds over which velocity and look are averaged
MAX_GAP = 1.5  # seconds for which a hidden person keeps their identity


class Track:
    """A person, from the frame in which they were first found."""

    def __init__(
        self, person: int, box: np.ndarray, image: np.ndarray, time: float, joints: int
    ) -> None:
        self.person, self.box = person, box
        self.pose = np.full((joints, 3), np.nan)
        self.expected = self.pose[:, :2]
        self.visible, self.last_seen = True, time
        self.look = self._last_look = look_of(image, box)
        self._velocity, self._pending = np.zeros(2), np.zeros(2)
        self._travel = np.zeros((joints, 2))  # of each joint, since the box was last replaced
        self._clear_centre, self.last_clear = boxes.centre(box), time
        self._confirmed_score: float | None = None

    def advance(self, before: np.ndarray, image: np.ndarray, time: float) -> bool:
        """Carry the box and the keypoints into a new frame. False if the person seems gone."""
        moved = follow(before, image, self.box, self.pose[:, :2])
        coasting = self._velocity * (time - self.last_seen)
        body, joints = moved or (coasting, np.nan)
        self.expected = self.pose[:, :2] + joints
        self._pending, self._travel = self._pending + body, self._travel + joints
        if np.hypot(*self._pending) > DEAD_ZONE * boxes.side(self.box):
            self.box, self._pending = self.box + np.tile(self._pending, 2), np.zeros(2)
        look, self._last_look = self._last_look, look_of(image, self.box)
        return unlikeness(look, self._last_look) < SUDDEN_CHANGE

    def confirm(self, box: np.ndarray, image: np.ndarray, hold: bool) -> None:
        """Take a detector's box. With `hold`, only if the one in use is clearly off."""
        slip = np.abs(boxes.centre(box) - boxes.centre(self.box)).max() / boxes.side(box)
        zoom = abs(np.log(boxes.side(box) / boxes.side(self.box)))
        widening = (boxes.size(box) - boxes.size(self.box)).max() / boxes.side(box)
        off = max(slip, zoom, widening / 2) > TOLERANCE and self._has_stirred()
        if off or not (hold and self.visible):
            self._replace_box(box)
            self._pending, self._last_look = np.zeros(2), look_of(image, box)
        if not self.visible or (off and slip > 2 * TOLERANCE):  # the flow followed something else
            self.expected = np.full_like(self.expected, np.nan)
        self.visible, self._confirmed_score = True, None

    def observe(self, pose: np.ndarray) -> bool:
        """Take this frame's keypoints. False if their scores have collapsed."""
        self.pose = np.nan_to_num(pose)
        score = float(self.pose[:, 2].mean())
        if self._confirmed_score is None:
            self._confirmed_score = score
        return score >= SCORE_DROP * self._confirmed_score

    def remember(self, time: float, clear: bool) -> None:
        """End a frame in which the person was seen, `clear` of others or not."""
        self.last_seen = time
        if not clear and time - self.last_clear < MAX_GAP:
            return
        middle, elapsed = boxes.centre(self.box), time - self.last_clear
        if elapsed > 0:
            share = 1 - np.exp(-elapsed / MEMORY)
            self._velocity += share * ((middle - self._clear_centre) / elapsed - self._velocity)
            self.look = np.sqrt((1 - share / 4) * self.look**2 + share / 4 * self._last_look**2)
        self._clear_centre, self.last_clear = middle, time

    def reframe(self, min_score: float, resize: bool) -> None:
        """Move the box to keypoints that have left it. With `resize`, also fit it to them."""
        seen = self.pose[self.pose[:, 2] >= min_score, :2]
        if not resize:  # a joint that has leapt far out of the box is on somebody else
            reach = boxes.size(self.box) / 2 + 2 * TOLERANCE * boxes.side(self.box)
            seen = seen[(np.abs(seen - boxes.centre(self.box)) < reach).all(1)]
        if 2 * len(seen) < len(self.pose) or not (resize or self._has_stirred()):
            return
        extent, unit = np.concatenate([seen.min(0), seen.max(0)]), boxes.side(self.box)
        outside = ((self.box - extent) * [1, 1, -1, -1]).max() / unit
        wanted = MARGIN * boxes.size(extent)
        whole = len(seen) >= 0.8 * len(self.pose)
        if resize and whole and wanted.max() < (1 - 2 * TOLERANCE) * unit:
            self._replace_box(boxes.around(boxes.centre(extent), wanted))
        elif outside > TOLERANCE / 2:
            grown = np.maximum(boxes.size(self.box), wanted)
            self._replace_box(boxes.around(boxes.centre(extent), grown))

    def mismatch(self, box: np.ndarray, look: np.ndarray, time: float) -> float:
        """The cost of taking a detection for this person. Over 1, it is somebody else."""
        # In a crossing the flow may follow the wrong body, so momentum has a say too.
        unseen = time - self.last_clear
        coasted = self._clear_centre + self._velocity * min(unseen, MAX_GAP)
        places = (boxes.centre(self.box), coasted)
        near, far = (np.hypot(*(boxes.centre(box) - place)) for place in places)
        unit = max(boxes.side(box), boxes.side(self.box)) * (1 + time - self.last_seen)
        distance = (0.7 * min(near, far) + 0.3 * far) / unit
        zoom = abs(np.log(boxes.side(box) / boxes.side(self.box)))
        return float(distance + 0.4 * zoom + unlikeness(self.look, look))

    def _has_stirred(self) -> bool:
        # NaN, where the flow has failed, counts as movement.
        return not (np.hypot(*self._travel.T) <= STIR * boxes.side(self.box)).all()

    def _replace_box(self, box: np.ndarray) -> None:
        self.box, self._travel = box, np.zeros_like(self._travel)
