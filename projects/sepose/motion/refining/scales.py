"""The sizes of a person and of a model's scores and errors."""

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, uniform_filter1d

from sepose.motion.media.clock import frame_rate

_SPAN = 2.0  # seconds in which a crouching person is likely to stretch
_GLITCH = 5  # frames, of which fewer than half may be wild
_NOISE_STEP, _NOISE_SPAN = 1 / 30, 1.0  # seconds
_FOURTH_DIFFERENCE = 10.5  # its mean length, for 2D noise of unit deviation
_UNKNOWN_NOISE = 0.01


def frames_in(seconds: float, times: np.ndarray) -> int:
    """The odd number of frames that is nearest to a span, and no more than twice all of them."""
    return 1 + 2 * int(min(seconds * frame_rate(times) / 2, len(times)))


def body_sizes(times: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(T,) pixels: the longest diagonal of the box round (T, K, 2) points, about each time."""
    diagonals = np.hypot(*(np.fmax.reduce(points, 1) - np.fmin.reduce(points, 1)).T)
    if not (known := diagonals > 0).any():
        return np.ones(len(times))
    diagonals = np.interp(times, times[known], median_filter(diagonals[known], _GLITCH))
    span = frames_in(_SPAN, times)
    return uniform_filter1d(maximum_filter1d(diagonals, span), span)


def noise_levels(times: np.ndarray, points: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(T, K) body sizes by which a joint scatters about each time, from its fourth differences."""
    lag = max(1, round(_NOISE_STEP * frame_rate(times)))
    for _ in range(4):
        points = points[lag:] - points[:-lag]
    scatter = np.full((len(times), points.shape[1]), np.nan)
    scatter[2 * lag :][: len(points)] = np.linalg.norm(points, axis=-1) / _FOURTH_DIFFERENCE
    total, count = (
        uniform_filter1d(values.astype(float), frames_in(_NOISE_SPAN, times), 0)
        for values in (np.nan_to_num(scatter), ~np.isnan(scatter))
    )
    return np.where(count > 1e-6, total / count.clip(1e-6) / sizes[:, None], _UNKNOWN_NOISE)


def confidences(scores: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """(T, K) scores as shares of a good one for this person. A point that was not seen has 0."""
    known = scores[seen & ~np.isnan(scores)]
    good = np.quantile(known, 0.75) if len(known) else 0
    shares = np.nan_to_num(scores / good, nan=1) if good > 0 else np.ones(scores.shape)
    return np.where(seen, np.clip(shares, 0.1, 1), 0)
