"""One person's joints by name, with their size and the way that they face."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import uniform_filter1d

from sepose.motion.analysis.signals import (
    blurred,
    bridged,
    dot,
    length,
    mean_of_known,
    median_of_known,
    rolling_median,
    turn_between,
    unit,
    velocity,
    without_short_gaps,
)
from sepose.motion.media.clock import frame_rate
from sepose.motion.skeleton import SIDES, plain_name

# Shares of a person's height, from Winter's tables. Widths are between keypoints, not bones.
LEG, TRUNK, _ARM = 0.491, 0.288, 0.332
_WIDTHS = {"shoulder": 0.2, "hip": 0.12}
# The share of its width that a body shows: the sine of its turn from a true side view.
OBLIQUE, SIDE_VIEW, FRONT_VIEW, END_ON = 0.45, 0.7, 0.8, 0.9
_SQUARE = (0.25, 0.55)
_LONGEST_GUESS = 0.17  # seconds between sightings, across which an event can still be timed
_BLUR = 0.015  # seconds, for velocities
_TURNING, _TURN_TIME = 40, 0.7  # degrees, within so many seconds


@dataclass(frozen=True)
class Body:
    """Joints are read with x to the right, y up and z toward the camera. One it lacks is NaN.

    Attributes:
        points: (T, K, 2) pixels of the picture, or (T, K, 3) with a depth away from the camera.
        filled: (T, K), which of them were not seen.
        size: the picture's width and height, if they are known.
        scores: (T, K) on the model's own scale, and NaN for a point that is not as it gave it.
    """

    times: np.ndarray
    joints: Sequence[str]
    points: np.ndarray
    filled: np.ndarray | None = None
    size: Sequence[float] | None = None
    scores: np.ndarray | None = None

    @property
    def deep(self) -> bool:
        return self.points.shape[-1] > 2

    @cached_property
    def fps(self) -> float:
        return frame_rate(self.times) if len(self.times) > 1 else 1.0

    @cached_property
    def places(self) -> dict[str, int]:
        return {plain_name(joint): k for k, joint in enumerate(self.joints)}

    @cached_property
    def space(self) -> np.ndarray:
        """(T, K, 3), where z is 0 without depth."""
        depths = -self.points[..., 2] if self.deep else 0 * self.points[..., 0]
        return np.dstack([self.points[..., :2] * [1, -1], depths])

    def solid(self, joint: str) -> np.ndarray:
        """(T, 3)."""
        place = self.places.get(joint)
        return np.full((len(self.times), 3), np.nan) if place is None else self.space[:, place]

    def __getitem__(self, joint: str) -> np.ndarray:
        """(T, 2)."""
        return self.solid(joint)[:, :2]

    def at(self, space: np.ndarray) -> "Body":
        """The same person with another `space`."""
        return replace(self, points=(space * [1, -1, -1])[..., : self.points.shape[-1]])

    def without(self, unwanted: np.ndarray) -> "Body":
        """The same, less the (T, K) or (T, 1) `unwanted` joints."""
        return replace(self, points=np.where(unwanted[..., None], np.nan, self.points))

    def for_timing(self) -> "Body":
        """The same, with a joint known in every frame except where it was long out of sight."""
        filled = np.zeros(self.points.shape[:2], bool) if self.filled is None else self.filled
        longest = max(_LONGEST_GUESS, 1.5 / self.fps)
        closed = [
            without_short_gaps(self.times, self.points[:, k], filled[:, k], longest)
            for k in range(len(self.joints))
        ]
        return replace(self, points=np.stack(closed, 1), filled=None)

    def among(self, parts: Sequence[str], sides: Sequence[str] = SIDES) -> np.ndarray:
        """(K,), which joints are those parts."""
        names = [f"{side}_{part}" for side in sides for part in parts]
        return np.array([plain_name(joint) in names for joint in self.joints], bool)

    def has(self, part: str) -> bool:
        """Whether the skeleton has that part on either side."""
        return any(f"{side}_{part}" in self.places for side in SIDES)

    def middle(self, part: str) -> np.ndarray:
        """(T, 3). From the side, one stands for both while the other is hidden."""
        return mean_of_known([self.solid(f"{side}_{part}") for side in SIDES])

    def lowest(self, part: str) -> np.ndarray:
        """(T,) heights of whichever side's is lower."""
        return np.fmin(*(self[f"{side}_{part}"][:, 1] for side in SIDES))

    def segment(self, side: str, start: str, end: str) -> np.ndarray:
        """(T, 3)."""
        return self.solid(f"{side}_{end}") - self.solid(f"{side}_{start}")

    def across(self, part: str) -> np.ndarray:
        """(T, 3) from the right one to the left."""
        return self.solid(f"left_{part}") - self.solid(f"right_{part}")

    def velocity(self, points: np.ndarray, frames: slice = slice(None)) -> np.ndarray:
        """Of the (T, ...) `points` of those frames, in leg lengths a second."""
        return (velocity(self.times[frames], points, _BLUR * self.fps).T / self.leg[frames]).T

    def frames_at(self, moments: np.ndarray | float) -> np.ndarray:
        """The nearest frame to each."""
        return np.searchsorted(self._halfway, moments)

    @cached_property
    def _halfway(self) -> np.ndarray:
        return (self.times[1:] + self.times[:-1]) / 2

    @cached_property
    def trunk(self) -> np.ndarray:
        """(T, 3) from the hips to the shoulders."""
        return self.middle("shoulder") - self.middle("hip")

    def _limb(self, root: str, middle: str, end: str) -> np.ndarray:
        bones = [
            (self.segment(side, root, middle), self.segment(side, middle, end)) for side in SIDES
        ]
        return mean_of_known([length(upper) + length(lower) for upper, lower in bones])

    @cached_property
    def leg(self) -> np.ndarray:
        """(T,) pixels of thigh and shank. It changes only as slowly as distance does."""
        legs = self._limb("hip", "knee", "ankle")
        if np.isnan(legs).all():
            legs = length(self.trunk) * LEG / TRUNK
        if np.isnan(legs).all():
            legs = self._limb("shoulder", "elbow", "wrist") * LEG / _ARM
        steady = rolling_median(np.where(legs > 0, legs, np.nan), self.fps)
        return rolling_median(steady, 3 * self.fps, "nearest")  # which keeps a trend to its ends

    @cached_property
    def height(self) -> float:
        """Standing height in pixels, from the lengths of segments, so that no pose is needed."""
        leg, trunk = median_of_known(self.leg), median_of_known(length(self.trunk))
        return leg / LEG if np.isnan(trunk) else (leg + trunk) / (LEG + TRUNK)

    @property
    def span(self) -> tuple[float, float]:
        """When they are first and last seen."""
        seen = self.times[~np.isnan(self.points[..., 0]).all(1)]
        return (seen[0], seen[-1]) if len(seen) else (np.nan, np.nan)

    @property
    def presence(self) -> float:
        """Larger for somebody who is nearer, and seen for longer."""
        return float(np.nansum(self.leg[~np.isnan(self.points[..., 0]).all(1)]))

    @cached_property
    def reach(self) -> np.ndarray:
        """(2, T) from each hip to its ankle, in leg lengths: 1 for a straight leg."""
        return np.array([length(self.segment(side, "hip", "ankle")) for side in SIDES]) / self.leg

    @cached_property
    def turn(self) -> np.ndarray:
        """(T,) 0 from the side, 1 from the front and -1 from behind."""
        up = np.where(np.isnan(self.trunk[:, :2]), [0, 1], self.trunk[:, :2])
        right = unit(up[:, ::-1] * [1, -1])
        widths = np.array([self.across(part) for part in _WIDTHS])
        shown = dot(widths[..., :2], right)
        usual = np.outer(list(_WIDTHS.values()), self.leg / LEG)
        full = np.where(np.isnan(shown), np.nan, length(widths) if self.deep else usual)
        share = np.nansum(shown, 0) / np.where((full > 0).any(0), np.nansum(full, 0), np.nan)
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
        bends = [(self.solid("nose") - self.middle("shoulder"), self.trunk, 1.0)]
        for side in SIDES:
            shank, arm = (
                self.segment(side, "knee", "ankle"),
                self.segment(side, "shoulder", "elbow"),
            )
            bends += [
                (shank, self.segment(side, "hip", "knee"), 1),
                (shank, self.segment(side, "ankle", "big_toe"), 1),
                (arm, self.segment(side, "elbow", "wrist"), 1 / 4),  # arms also swing outwards
            ]
        turns = [weight * turn_between(a[:, :2], b[:, :2]) for a, b, weight in bends]
        votes = np.nansum(np.sin(np.radians(turns)), 0)
        votes = uniform_filter1d(votes, max(round(self.fps), 1))
        sure = np.abs(votes) >= min(0.25, np.abs(votes).max())
        return np.where(bridged(np.where(sure, np.sign(votes), np.nan)) < 0, -1, 1)

    @cached_property
    def turning(self) -> np.ndarray:
        """(T,), whether the person is turning about."""
        sine = np.clip(self.turn / END_ON, -1, 1)
        heading = np.column_stack([self.facing * np.sqrt(1 - sine**2), sine])
        before, after = (self.frames_at(self.times + _TURN_TIME * way / 2) for way in (-1, 1))
        degrees = np.abs(turn_between(heading[before], heading[after]))
        return rolling_median(degrees, _TURN_TIME * self.fps / 2) > _TURNING

    def leftward(self, part: str) -> np.ndarray:
        """(T, 3) unit vectors across the hips or the shoulders, for a body with depth."""
        across = unit(self.across(part))
        # From the side a model may take one for the other, but the knees tell which way is forward.
        swapped = across[:, 2] * self.facing > FRONT_VIEW
        steady = blurred(np.where(swapped[:, None], -across, across), 0.1 * self.fps)
        square = np.outer(self.facing, [0, 0, -1])
        share = self.obliqueness[:, None]
        return unit(share * np.where(np.isnan(steady), square, steady) + (1 - share) * square)

    @cached_property
    def obliqueness(self) -> np.ndarray:
        """(T,) from 0 to 1. Square on to the side, the picture is truer without a model's depth."""
        return np.interp(np.abs(self.turn), _SQUARE, [0, 1])

    @cached_property
    def oblique(self) -> np.ndarray:
        """(T,), whether a sideways angle shows in the picture, and not in depth alone."""
        return self.obliqueness == 1
