"""Low-pass filters, in hertz on real timestamps. A missing position is NaN, and stays so."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from tqdm import tqdm

from sepose.errors import InputError
from sepose.motion.media.clock import frame_rate
from sepose.motion.track import Table

LONG_GAP = 0.25  # seconds that no filter reaches across
LEAST_CUTOFF = 0.01
SPEED_GAIN = 0.02  # One-Euro's hertz for each pixel per second
SPEED_CUTOFF = 1.0
# Two passes halve the power at a lower frequency than one does (Winter's correction).
_TWO_PASSES = (math.sqrt(2) - 1) ** 0.25


@dataclass(frozen=True)
class Smoothing:
    """A filter, 'butterworth' or 'one_euro', and its cutoff."""

    kind: str
    hertz: float

    def check(self, fps: float = math.inf) -> None:
        require_cutoff(self.hertz, fps if self.kind == "butterworth" else math.inf)

    def apply(self, table: Table, cuts: Sequence[int] = ()) -> Table:
        """Filter each shot apart. `cuts` are the numbers of their first frames."""
        poses, fps = table.poses.copy(), frame_rate(table.times)
        if len(table.times) < 3:
            return table
        self.check(fps)
        shots = np.searchsorted(sorted(cuts), table.numbers[table.frame_of], "right")
        pieces = [
            piece
            for rows in table.people().values()
            for piece in np.split(rows, np.flatnonzero(np.diff(shots[rows])) + 1)
        ]
        axes = np.array([0, 1, 3] if table.has_depth else [0, 1])
        for rows in tqdm(pieces, "Filtering", delay=2):
            times, points = table.times[table.frame_of[rows]], poses[rows][..., axes].astype(float)
            if self.kind == "butterworth":
                points = butterworth(times, points, self.hertz, fps)
            else:
                smooth = OneEuro(self.hertz, len(table.skeleton), len(axes))
                points = np.array(list(map(smooth, times, points)))
            poses[np.ix_(rows, np.arange(len(table.skeleton)), axes)] = points
        return replace(table, poses=poses)


def require_cutoff(hertz: float, fps: float = math.inf) -> None:
    """Refuse a cutoff that frames at this rate cannot carry."""
    if not LEAST_CUTOFF <= hertz < fps / 2:
        limit = f" and under {fps / 2:g} Hz, half the frame rate" if fps < math.inf else ""
        raise InputError(f"a filter's cutoff must be at least {LEAST_CUTOFF}{limit}, not {hertz:g}")


def butterworth(times: np.ndarray, points: np.ndarray, hertz: float, fps: float) -> np.ndarray:
    """(T, K, 2) points through a fourth-order filter with no lag, 3 dB down at `hertz`."""
    from scipy.signal import butter, sosfiltfilt  # slow to import

    require_cutoff(hertz, fps)
    corner = math.atan(math.tan(math.pi * hertz / fps) / _TWO_PASSES) * 2 / math.pi
    sections, filtered = butter(2, corner, output="sos"), points.copy()
    for joint in range(points.shape[1]):
        seen = np.flatnonzero(~np.isnan(points[:, joint]).any(-1))
        gaps = np.diff(times[seen]) > _longest_step(1 / fps)
        for run in np.split(seen, np.flatnonzero(gaps) + 1):
            if len(run) < 3:
                continue
            moments = times[run]
            grid = np.linspace(moments[0], moments[-1], round(np.ptp(moments) * fps) + 1)
            padding = min(len(grid) - 1, math.ceil(3 * fps / hertz))
            even = [np.interp(grid, moments, values) for values in points[run, joint].T]
            for axis, smooth in enumerate(sosfiltfilt(sections, even, padlen=padding)):
                filtered[run, joint, axis] = np.interp(moments, grid, smooth)
    return filtered


class OneEuro:
    """Casiez, Roussel and Vogel's filter, for one person's (K, 2) points as they arrive.

    Its cutoff is `hertz` for a joint at rest, and rises with the joint's speed.
    """

    def __init__(self, hertz: float, joints: int, axes: int = 2) -> None:
        require_cutoff(hertz)
        self.hertz, self._last_call, self._frame_step = hertz, -math.inf, math.inf
        self._times = np.full((joints, 1), -np.inf)
        self._points, self._speeds = np.zeros((2, joints, axes))

    def __call__(self, time: float, points: np.ndarray) -> np.ndarray:
        self._frame_step, self._last_call = min(self._frame_step, time - self._last_call), time
        seen = ~np.isnan(points).any(1, keepdims=True)
        elapsed = np.maximum(time - self._times, 1e-9)
        fresh = np.isinf(elapsed) | (elapsed > _longest_step(self._frame_step))
        change = points - self._points
        speeds = self._speeds + _share(SPEED_CUTOFF, elapsed) * (change / elapsed - self._speeds)
        cutoff = self.hertz + SPEED_GAIN * np.linalg.norm(speeds, axis=1, keepdims=True)
        filtered = np.where(fresh, points, self._points + _share(cutoff, elapsed) * change)
        self._speeds = np.where(seen, np.where(fresh, 0, speeds), self._speeds)
        self._points = np.where(seen, filtered, self._points)
        self._times = np.where(seen, time, self._times)
        return filtered


def _longest_step(frame_step: float) -> float:
    """At a very low rate, the step from one frame to the next is no gap."""
    return max(LONG_GAP, 1.5 * frame_step)


def _share(hertz: float | np.ndarray, elapsed: np.ndarray) -> np.ndarray:
    return 1 / (1 + 1 / (2 * np.pi * hertz * elapsed))
