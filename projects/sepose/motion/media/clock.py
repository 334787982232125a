"""Timestamps, and slow motion."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sepose.motion.track import Table

_PART = 15  # frames, of which most must keep a rate for it to be more than dropped frames
_OTHER_RATE = 1.7  # times as fast. Less is the rounding of timestamps
_LAG = 4  # frames across which slow movement stands out from a model's jitter
_HIGH_SPEED = 100  # frames a second


def frame_rate(times: np.ndarray) -> float:
    """The usual rate of increasing timestamps, whatever their gaps and rounding."""
    steps = np.diff(times)
    return 1 / steps[steps < 1.5 * np.median(steps)].mean() if len(steps) else math.inf


def at_one_rate(times: np.ndarray, fps: float) -> np.ndarray:
    """The times of slow motion whose parts play at several speeds, if it all played at `fps`.

    They are the very same `times` if it has one speed. A dropped frame still leaves its gap.
    """
    usual = _usual_steps(times)
    if not usual.max() > _OTHER_RATE * usual.min() > 0:
        return times
    frames = np.maximum(np.round(np.diff(times) / usual), 1)
    return times[0] + np.r_[0, frames.cumsum()] / fps


def doubt_of_rates(times: np.ndarray, capture_fps: float | None) -> str | None:
    """Why a clip whose frames play at `times` may not be in real time, if its rate changes."""
    usual = _usual_steps(times)
    if not usual.max() > _OTHER_RATE * usual.min() > 0:
        return None
    slow, fast = (1 / np.diff(times)[usual == step].mean() for step in (usual.max(), usual.min()))
    rates = f"parts of it play at {slow:.0f} frames a second and others at {fast:.0f}"
    if capture_fps is None:
        slowed = fast > _HIGH_SPEED and fast > 3 * slow
        return f"{rates}. If it is slow motion, give --capture-fps" if slowed else None
    if fast * _OTHER_RATE > capture_fps:  # so even the quickest part has kept every frame
        return None
    return (
        f"{rates}. All are taken as filmed at {capture_fps:g}, which is wrong for a part that "
        "plays at normal speed. Choose the slow part with --start and --end"
    )


def doubt_of_speeds(table: Table, slowness: float) -> str | None:
    """Why slow motion may not be in real time, though its rate is even.

    Phones export it with a start at normal speed, which only the people's movement gives away.
    """
    points = max((t.points for t in table.tracks().values()), key=len, default=np.zeros(0))
    if slowness < 2 or len(points) < 6 * _PART:
        return None
    sizes = (np.fmax.reduce(points, 1) - np.fmin.reduce(points, 1)).max(1)
    moved = np.linalg.norm(points[_LAG:] - points[:-_LAG], axis=-1)
    speeds = np.nan_to_num(moved / np.maximum(sizes[_LAG:, None], 1)).mean(1)
    speeds = np.median(sliding_window_view(speeds, _PART), 1)
    quarter = len(speeds) // 4
    start, middle = speeds[: min(quarter, 2 * _PART)], speeds[quarter:-quarter]
    if not start.max() > math.sqrt(slowness) * np.percentile(middle, 75):
        return None
    return (
        "people move far faster at its start than in its middle. If only a part of it is in slow "
        "motion, the rest is wrongly timed: choose that part with --start and --end"
    )


def _usual_steps(times: np.ndarray) -> np.ndarray:
    """For each step from a frame to the next, the median of those around it."""
    if len(times) <= _PART:
        return np.ones(1)
    steps = np.pad(np.diff(times), _PART // 2, "reflect")
    return np.median(sliding_window_view(steps, _PART), 1)
