"""What the tracker knows of one person, from frame to frame."""

import numpy as np

from sepose.motion.media.flow import sparse_flow
from sepose.motion.tracking import boxes
from sepose.motion.tracking.crops import AxisCrop, HeldCrop, PoseCrop
from sepose.motion.tracking.identity import Course, look_of, unlikeness
from sepose.motion.tracking.settings import TrackerSettings

_EDGE_DOUBT, _EDGE_ENOUGH = 3, 0.6  # a joint at the edge needs that many least scores, or this
_FLOW_REACH = 1.6  # the side of the patch in which the flow is found, over the box's
_FLOW_PATCH = 256  # pixels, so that a window covers about the same share of any person
_FLOW_WINDOW, _FLOW_LEVELS = 17, 3
_ROUND_TRIP = 1.0  # patch pixels within which a point must come back
_LEAST_POINTS = 4


class Target:
    """A person, from the frame in which they were first found.

    Attributes:
        person: their number, or −1 until their first pose has shown that they are somebody new.
        box: where they are, upright. The model sees `crop`.
        pose: (K, 3) x, y and score.
        expected: (K, 2) pixels to which the flow has carried the last pose, or NaN.
        confined: whether the model is shown only what is in `box`, as it would pose a neighbour.
    """

    def __init__(
        self, box: np.ndarray, image: np.ndarray, time: float, joints: int, tuned: TrackerSettings
    ) -> None:
        self.person, self.box, self._tuned = -1, box, tuned
        self.crop: HeldCrop | PoseCrop | AxisCrop = HeldCrop(box)
        self.pose = np.full((joints, 3), np.nan)
        self.expected = self.pose[:, :2]
        self.visible, self.last_seen, self.usual_score = True, time, 0.0
        self.look = look_of(image, box)
        self.course = Course(box, time)
        self.among_others = self.confined = False
        self._size = image.shape[1::-1]
        self._clear_box, self._last_clear = box, time

    @property
    def seen(self) -> np.ndarray:
        """(K, 2) keypoints, NaN where a joint scores too little or lies outside the frame."""
        points = self.pose[:, :2]
        room = np.minimum(points + 1, self._size - points).min(1)
        # Models put a joint that lies beyond the edge just inside it.
        least = self._tuned.min_score
        at_edge = max(least, min(_EDGE_DOUBT * least, _EDGE_ENOUGH))
        needed = np.where(room < boxes.FLESH * boxes.side(self.box), at_edge, least)
        shown = (room > 0) & (self.pose[:, 2] >= needed)
        return np.where(shown[:, None], points, np.nan)

    def advance(self, before: np.ndarray, image: np.ndarray, time: float) -> None:
        """Carry the person into a new frame."""
        drift = self.course.velocity * (time - self.last_seen)
        coasting = drift, np.full((len(self.pose), 2), np.nan)
        body, moves = _flow(before, image, self.box, self.pose[:, :2]) or coasting
        self.expected = self.pose[:, :2] + moves
        self.crop.carry(body, moves, self.seen)
        self.box = self.crop.box if isinstance(self.crop, HeldCrop) else self.box + np.tile(body, 2)

    def forget_pose(self) -> None:
        self.expected = np.full_like(self.expected, np.nan)

    def pose_box(self) -> np.ndarray:
        """The box that a detector would draw round the pose."""
        points = self.seen[~np.isnan(self.seen[:, 0])]
        return self.box if len(points) < 2 else boxes.of_body(points, self._size)

    def place(self, box: np.ndarray, image: np.ndarray) -> None:
        self.box = box
        self._size = image.shape[1::-1]  # a camera's may change while a box is followed

    def remember(self, image: np.ndarray, time: float, detected: np.ndarray | None) -> None:
        """End a frame in which the person was seen, perhaps in a box that was `detected`."""
        self.last_seen, free = time, not self.among_others
        if detected is None and not free and time - self._last_clear < self._tuned.max_gap:
            return  # the pose and the flow may both have gone over to a neighbour
        self.course.correct(self.box if detected is None else detected, free)
        if free:
            self.look = look_of(image, self.box)
        self._clear_box, self._last_clear = self.box, time

    def mismatch(self, box: np.ndarray, look: np.ndarray, time: float) -> float:
        """The cost of taking a detection for this person. From 1 up, it is somebody else."""
        zoom = abs(np.log(boxes.side(box) / boxes.side(self.course.box)))
        place = self.course.surprise(box) / self._tuned.most_surprise
        unlike = unlikeness(self.look, look)
        cost = place + self._tuned.zoom_weight * zoom + unlike
        # At the frame's edge, a box and its colours show only a part of somebody.
        if self.visible and self.is_at_edge() and boxes.nesting(box, self.box) > 0.7:
            return min(float(cost), 0.7)
        # Glare or a tuck can change both, but nobody else takes a lone person's place so soon.
        lately = time - self.last_seen <= self._tuned.pursuit
        # A file may hold one frame for so long that the course expects them nowhere in particular.
        unchanged = self.visible and unlike < self._tuned.sudden_change
        if (lately or unchanged) and not self.among_others and boxes.nesting(box, self.box) > 0.3:
            return min(float(cost), 0.7 + float(cost) / 100)
        return float(cost)

    def is_sliver(self) -> bool:
        """Whether next to nothing shows, as when the detector finds a sleeve at the edge."""
        return self.is_at_edge() and np.isfinite(self.seen[:, 0]).sum() < min(2, len(self.pose))

    def is_at_edge(self) -> bool:
        room = np.concatenate([self._clear_box[:2], self._size - self._clear_box[2:]])
        return bool(room.min() < boxes.FLESH * boxes.side(self.box))


def _flow(
    before: np.ndarray, after: np.ndarray, box: np.ndarray, keypoints: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """The body's (2,) movement and each of (K, 2) keypoints' own, or None if the flow fails."""
    region = boxes.around(boxes.centre(box), _FLOW_REACH * boxes.side(box))
    shrink = max(1, round(boxes.side(region) / _FLOW_PATCH))
    # Points halfway to the middle lie on the trunk, even where a limb's has missed it.
    points = np.concatenate([keypoints, (keypoints + np.median(keypoints, 0)) / 2])
    flows = sparse_flow((before, after), points, points, region, shrink, _FLOW_WINDOW, _FLOW_LEVELS)
    moves, good = flows[:, :2], flows[:, 2] < _ROUND_TRIP * shrink
    if good.sum() < _LEAST_POINTS:
        return None
    body = np.median(moves[good], 0)
    return body, np.where(good[:, None], moves, body)[: len(keypoints)]
