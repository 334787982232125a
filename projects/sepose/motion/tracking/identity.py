"""What tells people apart, whatever their poses: where they are heading, and their colours."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from sepose.motion.tracking import boxes

# For the box's middle, top and bottom, as shares of its longer side. A stride moves the middle,
# whereas the head and the ground tell apart two people who overlap.
_NOISE = np.array([0.05, 0.02, 0.02])
_FIRST_SPEED = np.array([0.8, 0.3, 0.3])  # a second
_SWERVE = np.array([0.3, 0.2, 0.2])  # the change of speed in a second
_FREEDOM = 3  # of Student's t, as a box may hold half of somebody, or two people
_BINS = 10
_CORE = np.array([0.6, 0.8])  # the share of a box that is mostly person
_SAMPLES = np.array([24, 48])


class Course:
    """Kalman filters of constant velocity, for a box's middle, top and bottom. Time must not fall.

    Attributes:
        box: where they should be by now, as wide as they were last seen.
    """

    def __init__(self, box: np.ndarray, time: float) -> None:
        self.box, self._time, self._side = box, time, boxes.side(box)
        self._state = np.column_stack([_marks(box), np.zeros(3)])
        self._doubt = np.square([_NOISE, _FIRST_SPEED]).T[..., None] * np.eye(2) * self._side**2

    @property
    def velocity(self) -> np.ndarray:
        """(2,) pixels a second."""
        return np.array([self._state[0, 1], self._state[1:, 1].mean()])

    def advance(self, time: float) -> None:
        step, self._time = time - self._time, time
        motion = np.array([[1, step], [0, 1]])
        spread = np.array([[step**3 / 3, step**2 / 2], [step**2 / 2, step]])
        swerve = _SWERVE * self._side
        self._state = self._state @ motion.T
        self._doubt = motion @ self._doubt @ motion.T + swerve[:, None, None] ** 2 * spread
        self.box = self.box + np.tile(self.velocity * step, 2)

    def surprise(self, box: np.ndarray) -> float:
        """The negative log likelihood of a box, which is 0 at best."""
        noise = (_NOISE * self._side) ** 2
        variance = self._doubt[:, 0, 0] + noise
        misses = (_marks(box) - self._state[:, 0]) ** 2 / variance
        tails = (_FREEDOM + 1) * np.log1p(misses / _FREEDOM)
        return float((tails + np.log(variance / noise)).sum() / 2)

    def correct(self, box: np.ndarray, free: bool) -> None:
        """Take a box of this frame. Unless they are `free` of others, a wild one counts little."""
        noise, miss = (_NOISE * self._side) ** 2, _marks(box) - self._state[:, 0]
        if not free:
            noise = noise * np.maximum(1, miss**2 / (self._doubt[:, 0, 0] + noise) / _FREEDOM)
        gain = self._doubt[:, :, 0] / (self._doubt[:, 0, 0] + noise)[:, None]
        self._state = self._state + gain * miss[:, None]
        self._doubt = self._doubt - gain[:, :, None] * self._doubt[:, None, 0]
        (middle, top, bottom), half = self._state[:, 0], boxes.size(box)[0] / 2
        self.box = np.array([middle - half, top, middle + half, max(bottom, top + 1)])
        self._side = boxes.side(self.box)


def _marks(box: np.ndarray) -> np.ndarray:
    return np.array([boxes.centre(box)[0], box[1], box[3]])


def look_of(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    """A unit vector: the square roots of the colour histograms of the upper and lower halves."""
    core = boxes.around(boxes.centre(box), boxes.size(box) * _CORE)
    matrix = np.column_stack([np.diag(boxes.size(core) / _SAMPLES), core[:2]])
    patch = cv2.warpAffine(image, matrix, tuple(_SAMPLES), flags=cv2.WARP_INVERSE_MAP)
    counts = [
        cv2.calcHist([h], [0, 1, 2], None, [_BINS] * 3, [0, 256] * 3) for h in np.split(patch, 2)
    ]
    # Smoothed, so that a colour on the edge of a bin does not flicker.
    smooth = gaussian_filter(np.array(counts), (0, 0.5, 0.5, 0.5)).ravel()
    return np.sqrt(smooth / smooth.sum())


def unlikeness(first: np.ndarray, second: np.ndarray) -> float:
    """Hellinger's distance, from 0 for the same colours to 1 for none in common."""
    return float(np.linalg.norm(first - second) / np.sqrt(2))
