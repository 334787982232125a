"""Three ways to keep a person's crop on them, and still while they are."""

from collections.abc import Sequence

import numpy as np

from sepose.motion.framing import box_of_axis, trunk, turn_of, turned_box
from sepose.motion.skeleton import SIDES
from sepose.motion.tracking import boxes
from sepose.motion.tracking.settings import TrackerSettings

# Bones as shares of standing height (Drillis and Contini, 1966).
_BONES = (
    ("shoulder", "hip", 0.288),
    ("hip", "knee", 0.245),
    ("knee", "ankle", 0.246),
    ("shoulder", "elbow", 0.186),
    ("elbow", "wrist", 0.146),
)
_DEAD_ZONE = 0.005  # less movement than this leaves a held box where it is
_TOLERANCE = 0.1  # a held box further than this from the person is replaced
_MARGIN = 1.15  # a held box, over the extent of the keypoints that it is fitted to
_STIR = 0.025  # until some joint has moved this far, nothing replaces it
_OUTLINE = 12  # fewer joints than the limbs have may span only a part of the body


def limb_places(joints: Sequence[str]) -> list[int] | None:
    """The places of the 12 limb joints, if the skeleton has them all."""
    limbs = sorted({f"{side}_{end}" for side in SIDES for bone in _BONES for end in bone[:2]})
    return [joints.index(joint) for joint in limbs] if set(limbs) <= set(joints) else None


class HeldCrop:
    """A detector's box, carried along by optical flow and replaced only when it is clearly off."""

    turn = 0.0

    def __init__(self, box: np.ndarray, resize: bool = False) -> None:
        self.box, self._resize = box, resize
        self._pending: np.ndarray = np.zeros(2)
        self._travel: np.ndarray = np.zeros((1, 2))  # of each joint, since the box was replaced

    def carry(self, body: np.ndarray, moves: np.ndarray, seen: np.ndarray) -> None:
        """Into a new frame, where the body has moved by (2,) and the joints by (K, 2) or NaN."""
        self._pending, self._travel = self._pending + body, self._travel + moves
        if np.hypot(*self._pending) > _DEAD_ZONE * boxes.side(self.box):
            self.box, self._pending = self.box + np.tile(self._pending, 2), np.zeros(2)

    def is_off(self, detected: np.ndarray) -> bool:
        slip = np.abs(boxes.centre(detected) - boxes.centre(self.box)).max()
        widening = (boxes.size(detected) - boxes.size(self.box)).max() / 2
        zoom = abs(np.log(boxes.side(detected) / boxes.side(self.box)))
        off = max(max(slip, widening) / boxes.side(detected), zoom) > _TOLERANCE
        return off and self._has_stirred()

    def fit(self, seen: np.ndarray) -> None:
        """Move the box to (K, 2) keypoints that have left it. NaN is a joint that was not seen."""
        points, unit = seen[~np.isnan(seen[:, 0])], boxes.side(self.box)
        if not self._resize:  # a joint that has leapt far out of the box is on somebody else
            reach = boxes.size(self.box) / 2 + 2 * _TOLERANCE * unit
            points = points[(np.abs(points - boxes.centre(self.box)) < reach).all(1)]
        if 2 * len(points) < len(seen) or not (self._resize or self._has_stirred()):
            return
        extent = boxes.bounding(points)
        wanted = _MARGIN * boxes.size(extent)
        whole = len(seen) >= _OUTLINE and len(points) >= 0.8 * len(seen)
        if not (self._resize and whole and wanted.max() < (1 - 2 * _TOLERANCE) * unit):
            if ((self.box - extent) * [1, 1, -1, -1]).max() <= _TOLERANCE / 2 * unit:
                return
            wanted = np.maximum(boxes.size(self.box), wanted)
        self.box, self._travel = boxes.around(boxes.centre(extent), wanted), np.zeros((1, 2))

    def _has_stirred(self) -> bool:
        # NaN, where the flow has failed, counts as movement.
        return not (np.hypot(*self._travel.T) <= _STIR * boxes.side(self.box)).all()


class PoseCrop:
    """A square round the last pose, turned so that the trunk is upright in it.

    It follows with some slack, so a still person gets the very same crop in every frame.
    """

    def __init__(
        self, box: np.ndarray, turn: float, joints: Sequence[str], settings: TrackerSettings
    ) -> None:
        self.box, self.turn = box, turn
        self._joints, self._settings, self._fitted = joints, settings, False
        ends = [[f"{side}_{a}", f"{side}_{b}"] for side in SIDES for a, b, _ in _BONES]
        self._bones = np.vectorize(joints.index)(ends)
        self._shares = np.array([share for _ in SIDES for *_, share in _BONES])

    def carry(self, body: np.ndarray, moves: np.ndarray, seen: np.ndarray) -> None:
        self.fit(seen + np.where(np.isnan(moves), body, moves))

    def fit(self, seen: np.ndarray) -> None:
        """Frame (K, 2) keypoints. NaN is a joint that was not seen."""
        points, tuned = seen[~np.isnan(seen[:, 0])], self._settings
        if len(points) < 4:
            return
        slack = float(self._fitted)
        lengths = np.hypot(*np.diff(seen[self._bones], axis=1)[:, 0].T)
        # Foreshortening only shortens a bone, and the very longest may be a mistake.
        height = np.sort(np.nan_to_num(lengths / self._shares))[-3]
        up = trunk(seen, self._joints)
        if np.hypot(*up) > 0.1 * height:  # a trunk that points at the camera shows no direction
            change = _beyond((turn_of(up) - self.turn + 180) % 360 - 180, slack * tuned.turn_slack)
            self.turn = float((self.turn + change + 180) % 360 - 180)
        extent, side = turned_box(points, self.turn), boxes.side(self.box)
        reach = boxes.side(extent)
        wanted = max(tuned.margin * reach, min(tuned.least_side * height, 2 * reach))
        zoom = _beyond(np.log(wanted / side), slack * tuned.zoom_slack)
        if self._fitted:  # joints that go unseen for a moment must not take the crop with them
            zoom = np.maximum(zoom, -tuned.zoom_slack)
        middle = boxes.centre(self.box)
        middle = middle + _beyond(boxes.centre(extent) - middle, slack * tuned.slack * side)
        self.box, self._fitted = boxes.around(middle, side * np.exp(zoom)), True


class AxisCrop:
    """The square that a `FramingModel` asks for. It stays as it is while that is within its slack.

    Attributes:
        axis, presence: what the model last made of it.
    """

    def __init__(self, box: np.ndarray, turn: float, settings: TrackerSettings) -> None:
        self.box, self.turn, self._settings = box, turn, settings
        self.axis: np.ndarray | None = None
        self.presence = 0.0

    def carry(self, body: np.ndarray, moves: np.ndarray, seen: np.ndarray) -> None:
        if self.axis is None:
            return
        box, turn = box_of_axis(self.axis + body)
        middle, side, tuned = boxes.centre(self.box), boxes.side(self.box), self._settings
        zoom = np.log(boxes.side(box) / side)
        if (
            np.abs(boxes.centre(box) - middle).max() > tuned.slack * side
            or abs(zoom) > tuned.zoom_slack
            or abs((turn - self.turn + 180) % 360 - 180) > tuned.turn_slack
        ):
            # A crop that has closed in on a part of somebody never finds the rest again.
            side *= np.exp(max(zoom, -2 * tuned.zoom_slack))
            self.box, self.turn = boxes.around(boxes.centre(box), side), turn

    def fit(self, seen: np.ndarray) -> None:
        """The keypoints have no say."""


def _beyond(change: np.ndarray | float, slack: float) -> np.ndarray:
    return change - np.clip(change, -slack, slack)
