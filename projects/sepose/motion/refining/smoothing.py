"""The likeliest path of each joint, given its keypoints, their scores and the optical flow.

A path is the least-squares balance of three things: its distance from the keypoints, the gap
between its velocity and the flow, and its jerk. Each round weighs them afresh, so that keypoints
and flow that stray from the path count for little, and a joint that moves fast may turn sharply.
The system is banded, so time is linear in the clip's length.
"""

import math

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import uniform_filter1d

from sepose.motion.media.clock import frame_rate
from sepose.motion.refining.scales import frames_in, noise_levels
from sepose.motion.refining.settings import Settings

_ROUNDS = 5
_FIRST_STIFFNESS = 0.1  # of that at rest, before anything is known of the motion
# With less than these, the system is too ill-conditioned for float64.
_LEAST_WEIGHT, _LEAST_STEP = 1e-3, 0.002
_ANCHOR = 1e3  # keypoints that one placed by the user outweighs, at the least
_LEAST_NOISE = 0.0015  # body sizes
_CHUNK = 200_000  # points solved at once, to bound memory


def smooth(
    times: np.ndarray,
    points: np.ndarray,
    confidences: np.ndarray,
    flow: np.ndarray,
    sizes: np.ndarray,
    settings: Settings,
    placed: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The paths of (T, K, 2) points, with short gaps filled, and which (T, K) were outliers.

    Args:
        confidences: (T, K), from 0 to 1.
        flow: (T, K, 3) as `flow_at` gives it, NaN where it is unknown.
        sizes: (T,) the body's size in pixels.
        placed: (T, K) the points that are the user's, through which a path must pass.
    """
    seen = ~np.isnan(points[..., 0])
    if len(times) < 4:
        return points.copy(), np.zeros_like(seen)
    clock = _solvable(times)
    live, paths = bridged(times, seen, settings.max_gap), np.full(points.shape, np.nan)
    noise = _LEAST_NOISE + noise_levels(times, points, sizes)
    joints = np.flatnonzero(seen.any(0))
    at_once = max(1, _CHUNK // len(times))
    for some in (joints[start : start + at_once] for start in range(0, len(joints), at_once)):
        arrays = (
            a[:, some].swapaxes(0, 1) for a in (points, noise, confidences, flow, live, placed)
        )
        paths[:, some] = _fit(clock, sizes, settings, *arrays).swapaxes(0, 1)
    outliers = np.linalg.norm(paths - points, axis=-1) > settings.outlier * sizes[:, None]
    before, after = _waits(times, seen & ~outliers)
    near = outliers & (np.minimum(before, after) <= settings.max_gap / 2)
    paths[~(near | bridged(times, seen & ~outliers, settings.max_gap))] = np.nan
    return paths, outliers


def smooth_depths(
    times: np.ndarray,
    depths: np.ndarray,
    confidences: np.ndarray,
    paths: np.ndarray,
    settings: Settings,
) -> np.ndarray:
    """(T, K) depths, known wherever the (T, K, 2) `paths` are.

    Depth is the noisiest axis, and the flow says nothing of it, so its stiffness is the same
    throughout.
    """
    if len(times) < 4:
        return depths
    clock = _solvable(times)
    jerk, live = _Derivative(clock, 3), ~np.isnan(paths[..., 0])
    stiffness = min(settings.depth_smoothing, settings.smoothing) ** 6
    smoothed = np.full(depths.shape, np.nan)
    for joint in np.flatnonzero(~np.isnan(depths).all(0)):
        known = ~np.isnan(depths[:, joint])
        bands = np.zeros((4, 1, len(times)))
        bands[0] = np.maximum(known * confidences[:, joint] ** settings.score_power, _LEAST_WEIGHT)
        targets = bands[0, 0] * np.interp(clock, clock[known], depths[known, joint])
        jerk.add_square(bands, stiffness * jerk.within(live[None, :, joint]))
        smoothed[:, joint] = solveh_banded(bands[:, 0], targets, lower=True)
    return np.where(live, smoothed, np.nan)


def bridged(times: np.ndarray, seen: np.ndarray, max_gap: float) -> np.ndarray:
    """(T, K) `seen`, and the gaps within it whose missing frames last `max_gap` at most."""
    return seen | (sum(_waits(times, seen)) - 1 / frame_rate(times) <= max_gap + 1e-4)


def _solvable(times: np.ndarray) -> np.ndarray:
    """The times, with no step so short that the system is ill-conditioned."""
    return np.cumsum(np.maximum(np.diff(times, prepend=times[0]), _LEAST_STEP))


def _waits(times: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The seconds since each joint was last seen, and until it is next."""
    now = times[:, None]
    last = np.maximum.accumulate(np.where(seen, now, -np.inf))
    following = np.minimum.accumulate(np.where(seen, now, np.inf)[::-1])[::-1]
    return now - last, following - now


def _fit(
    times: np.ndarray,
    sizes: np.ndarray,
    settings: Settings,
    points: np.ndarray,
    noise: np.ndarray,
    confidences: np.ndarray,
    flow: np.ndarray,
    live: np.ndarray,
    placed: np.ndarray,
) -> np.ndarray:
    """Arrays are (K, T, ...) here, and positions complex. Only `live` frames are tied together."""
    found = points[..., 0] + 1j * points[..., 1]
    found = np.array([np.interp(times, times[~np.isnan(z)], z[~np.isnan(z)]) for z in found])
    velocity, jerk = _Derivative(times, 1), _Derivative(times, 3)
    steps, step_sizes = np.diff(times), sizes[1:]
    flowed = np.nan_to_num(flow[:, :-1, 0] + 1j * flow[:, :-1, 1]) / steps
    round_trips = flow[:, :-1, 2] / steps / step_sizes
    flow_weights = settings.flow_span**2 * np.nan_to_num(_cauchy(round_trips / settings.round_trip))
    flow_weights *= velocity.within(live)
    weights = confidences**settings.score_power
    stiffness = settings.smoothing**6 * jerk.within(live)
    anchor = _ANCHOR * (1 + (settings.smoothing / np.median(steps)) ** 2)
    span = frames_in(settings.easing_span, times)

    fits, flow_fits, calm = np.ones(found.shape), np.ones(flowed.shape), _FIRST_STIFFNESS
    for _ in range(_ROUNDS):
        bands = np.zeros((4, *found.shape))
        bands[0] = np.where(placed, anchor, np.maximum(weights * fits, _LEAST_WEIGHT))
        targets = bands[0] * found + velocity.transposed(flow_weights * flow_fits * flowed)
        velocity.add_square(bands, flow_weights * flow_fits)
        jerk.add_square(bands, stiffness * calm)
        solved = solveh_banded(bands.reshape(4, -1), _as_pairs(targets).reshape(-1, 2), lower=True)
        path = (solved[:, 0] + 1j * solved[:, 1]).reshape(found.shape)

        fits = _cauchy(np.abs(path - found) / sizes / settings.noise)
        moves = velocity(path)
        # Flow that was measured at an outlier is that of something else.
        flow_fits = fits[:, :-1] * _cauchy(abs(moves - flowed) / step_sizes / settings.flow_noise)
        speeds = _mean(abs(moves) / step_sizes * velocity.within(live), span)[:, 1:-1]
        jerks = _mean((abs(jerk(path)) / sizes[3:] * jerk.within(live)) ** 2, span)
        haste = 1 + (speeds / settings.calm_speed) ** 2
        calm = 1 / (haste + jerks / (settings.calm_jerk * noise[:, 2:-1]) ** 2)
    return _as_pairs(path)


class _Derivative:
    """Divided differences of one order along the last axis, which allow uneven times."""

    def __init__(self, times: np.ndarray, order: int) -> None:
        self._length = len(times)
        self._taps = [slice(tap, len(times) - order + tap) for tap in range(order + 1)]
        self._factors = [
            math.factorial(order)
            / np.prod([times[tap] - times[other] for other in self._taps if other != tap], axis=0)
            for tap in self._taps
        ]

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.sum([f * values[:, tap] for f, tap in self._terms()], axis=0)

    def within(self, live: np.ndarray) -> np.ndarray:
        """The differences that are made of `live` frames alone."""
        return np.all([live[:, tap] for tap in self._taps], axis=0)

    def transposed(self, values: np.ndarray) -> np.ndarray:
        result = np.zeros((len(values), self._length), values.dtype)
        for factor, tap in self._terms():
            result[:, tap] += factor * values
        return result

    def add_square(self, bands: np.ndarray, weights: np.ndarray) -> None:
        """Add DᵀWD to the lower `bands` of a symmetric matrix."""
        for first, (factor, tap) in enumerate(self._terms()):
            for band, other in enumerate(self._factors[first:]):
                bands[band, :, tap] += weights * (factor * other)

    def _terms(self) -> list[tuple[np.ndarray, slice]]:
        return list(zip(self._factors, self._taps, strict=True))


def _cauchy(deviations: np.ndarray) -> np.ndarray:
    return 1 / (1 + deviations**2)


def _mean(values: np.ndarray, frames: int) -> np.ndarray:
    return np.maximum(uniform_filter1d(values, frames, mode="nearest"), 0)


def _as_pairs(values: np.ndarray) -> np.ndarray:
    return np.stack([values.real, values.imag], -1)
