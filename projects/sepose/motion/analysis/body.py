"""One person's joints by name, with their size and the way that they face."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.ndimage import uniform_filter1d

from sepose.motion.analysis.signals import (
    bridged,
    mean_of_known,
    median_of_known,
    rolling_median,
    turn_between,
    velocity,
    without_short_gaps,
)
from sepose.motion.media.clock import frame_rate
from sepose.motion.skeleton import SIDES, plain_name

# Shares of a person's height, from Winter's tables. Widths are between keypoints, not bones.
LEG, TRUNK = 0.491, 0.288
_WIDTHS = {"shoulder": 0.2, "hip": 0.12}
# The share of its width that a body shows: the sine of its turn from a true side view.
OBLIQUE, SIDE_VIEW, FRONT_VIEW = 0.45, 0.7, 0.8
_LONGEST_GUESS = 0.17  # seconds between sightings, across which an event can still be timed
_BLUR = 0.015  # seconds, for velocities


class Body:
    """(T, K, 2) image `points` at `times`, held with y up. A joint that it lacks reads as NaN."""

    def __init__(
        self,
        times: np.ndarray,
        joints: Sequence[str],
        points: np.ndarray,
        filled: np.ndarray | None = None,
    ) -> None:
        self.times = times
        self._filled = np.zeros(points.shape[:2], bool) if filled is None else filled
        self._given = joints, points
        self.fps = frame_rate(times) if len(times) > 1 else 1.0
        self._points = {plain_name(joint): points[:, k] * [1, -1] for k, joint in enumerate(joints)}
        self._absent = np.full((len(times), 2), np.nan)

    def __getitem__(self, joint: str) -> np.ndarray:
        return self._points.get(joint, self._absent)

    def for_timing(self) -> "Body":
        """The same, with a joint known in every frame except where it was long out of sight."""
        joints, points = self._given
        longest = max(_LONGEST_GUESS, 1.5 / self.fps)
        closed = [
            without_short_gaps(self.times, points[:, k], self._filled[:, k], longest)
            for k in range(len(joints))
        ]
        return Body(self.times, joints, np.stack(closed, 1))

    def share_filled(self, parts: Sequence[str]) -> float:
        """Of those parts' known points."""
        joints, points = self._given
        chosen = [plain_name(joint).partition("_")[2] in parts for joint in joints]
        return self._filled[:, chosen].sum() / max((~np.isnan(points[:, chosen, 0])).sum(), 1)

    def has(self, part: str) -> bool:
        """Whether the skeleton has that part on either side."""
        return any(f"{side}_{part}" in self._points for side in SIDES)

    def middle(self, part: str) -> np.ndarray:
        """Between left and right. From the side, one stands for both while the other is hidden."""
        return mean_of_known([self[f"{side}_{part}"] for side in SIDES])

    def segment(self, side: str, start: str, end: str) -> np.ndarray:
        return self[f"{side}_{end}"] - self[f"{side}_{start}"]

    def velocity(self, points: np.ndarray) -> np.ndarray:
        """(T, 2), in leg lengths a second."""
        return velocity(self.times, points, _BLUR * self.fps) / self.leg[:, None]

    @cached_property
    def trunk(self) -> np.ndarray:
        """(T, 2) from the hips to the shoulders."""
        return self.middle("shoulder") - self.middle("hip")

    @cached_property
    def leg(self) -> np.ndarray:
        """(T,) pixels of thigh and shank. It changes only as slowly as distance does."""
        legs = mean_of_known(
            [
                length(self.segment(side, "hip", "knee"))
                + length(self.segment(side, "knee", "ankle"))
                for side in SIDES
            ]
        )
        legs = length(self.trunk) * LEG / TRUNK if np.isnan(legs).all() else legs
        return rolling_median(np.where(legs > 0, legs, np.nan), 3 * self.fps)

    @cached_property
    def height(self) -> float:
        """Standing height in pixels, from the lengths of segments, so that no pose is needed."""
        leg, trunk = median_of_known(self.leg), median_of_known(length(self.trunk))
        return leg / LEG if np.isnan(trunk) else (leg + trunk) / (LEG + TRUNK)

    @property
    def presence(self) -> float:
        """Larger for somebody who is nearer, and seen for longer."""
        return float(np.nansum(self.leg[~np.isnan(self.middle("hip")[:, 0])]))

    @cached_property
    def turn(self) -> np.ndarray:
        """(T,) 0 from the side, 1 from the front and -1 from behind."""
        up = np.where(np.isnan(self.trunk), [0, 1], self.trunk)
        right = up[:, ::-1] * [1, -1] / np.maximum(length(up), 1e-9)[:, None]
        parts = [part for part in _WIDTHS if self.has(part)]
        widths = np.reshape(
            [((self[f"left_{p}"] - self[f"right_{p}"]) * right).sum(1) for p in parts],
            (len(parts), len(up)),
        )
        full = np.where(np.isnan(widths), 0, np.reshape([_WIDTHS[p] for p in parts], (-1, 1)))
        share = np.nansum(widths, 0) / np.where(full.any(0), full.sum(0), np.nan) * LEG / self.leg
        # Shoulders swing with every step. And only from the side is half of a body always hidden.
        return np.nan_to_num(rolling_median(share, self.fps))

    @cached_property
    def side_on(self) -> np.ndarray:
        return np.abs(self.turn) < SIDE_VIEW

    @cached_property
    def face_on(self) -> np.ndarray:
        return np.abs(self.turn) > FRONT_VIEW

    @cached_property
    def facing(self) -> np.ndarray:
        """(T,) 1 for somebody who would face the picture's right if upright, or else -1.

        Knees bend backwards, and elbows, toes and the nose point forwards, even upside down.
        """
        turns = [turn_between(self["nose"] - self.middle("shoulder"), self.trunk)]
        for side in SIDES:
            shank = self.segment(side, "knee", "ankle")
            arm, forearm = (
                self.segment(side, *ends) for ends in (("shoulder", "elbow"), ("elbow", "wrist"))
            )
            turns += [
                turn_between(shank, self.segment(side, "hip", "knee")),
                turn_between(shank, self.segment(side, "ankle", "big_toe")),
                turn_between(arm, forearm) / 4,  # the least sure, since arms also swing outwards
            ]
        votes = np.nansum(np.sin(np.radians(turns)), 0) * self.side_on
        votes = uniform_filter1d(votes, max(round(self.fps), 1))
        sure = np.abs(votes) >= min(0.25, np.abs(votes).max())
        return np.where(bridged(np.where(sure, np.sign(votes), np.nan)) < 0, -1, 1)


def length(vectors: np.ndarray) -> np.ndarray:
    return np.hypot(vectors[..., 0], vectors[..., 1])
