"""Small operations on series in time, whose first axis is frames. NaN is missing."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, median_filter


def mean_of_known(values: np.ndarray | list, axis: int = 0) -> np.ndarray:
    """The mean that ignores NaN, and is NaN without a warning where nothing is known."""
    known = ~np.isnan(values)
    count = known.sum(axis)
    return np.where(known, values, 0).sum(axis) / np.where(count, count, np.nan)


def median_of_known(values: np.ndarray | list) -> float:
    known = np.asarray(values, float)[~np.isnan(values)]
    return float(np.median(known)) if known.size else np.nan


def bridged(values: np.ndarray) -> np.ndarray:
    """Values with a straight line across each gap, and held at the ends."""
    if values.ndim > 1:
        return np.apply_along_axis(bridged, 0, values)
    known = np.flatnonzero(~np.isnan(values))
    return np.interp(np.arange(len(values)), known, values[known]) if len(known) else values


def without_short_gaps(
    times: np.ndarray, points: np.ndarray, filled: np.ndarray, longest: float
) -> np.ndarray:
    """(T, D) points, with gaps of up to `longest` seconds closed, and longer `filled` ones open."""
    seen = times[~(filled | np.isnan(points[:, 0]))]
    bounds = np.r_[-np.inf, seen, np.inf]
    gaps = bounds[np.searchsorted(bounds, times)] - bounds[np.searchsorted(seen, times, "right")]
    return np.where((gaps <= longest)[:, None], bridged(points), np.nan)


def rolling_median(values: np.ndarray, frames: float, ends: str = "mirror") -> np.ndarray:
    """(T,) medians over about so many frames. Gaps are bridged."""
    width = int(min(frames, len(values)) // 2 * 2 + 1)
    return median_filter(bridged(values), width, mode=ends)


def blurred(values: np.ndarray, frames: float) -> np.ndarray:
    """The mean of the known values under a Gaussian of so many frames. NaN is far from any."""
    known = ~np.isnan(values)
    sums, weights = (
        gaussian_filter1d(part, max(frames, 0.01), axis=0, mode="constant", truncate=3)
        for part in (np.where(known, values, 0.0), known.astype(float))
    )
    return sums / np.where(weights > 0, weights, np.nan)


def widened(chosen: np.ndarray, frames: float) -> np.ndarray:
    """The `chosen` frames, and so many more on either side."""
    return maximum_filter1d(chosen, 2 * round(frames) + 1, axis=0)


def stretches(chosen: np.ndarray) -> list[slice]:
    """Each unbroken run of (T,) `chosen` frames."""
    ends = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
    return [slice(*pair) for pair in ends.tolist()]


def velocity(times: np.ndarray, values: np.ndarray, blur: float) -> np.ndarray:
    """The rate of change, under a Gaussian of `blur` frames, which moves no event in time."""
    if len(times) < 2:
        return np.full_like(values, np.nan)
    rates = np.gradient(values, times, axis=0)
    return gaussian_filter1d(rates, blur, axis=0, mode="nearest", truncate=2)


def between(times: np.ndarray, start: float, end: float) -> slice:
    """The frames from `start` to `end`, in seconds."""
    return slice(np.searchsorted(times, start), np.searchsorted(times, end, "right"))


def first_fall(times: np.ndarray, values: np.ndarray, level: float) -> float:
    """When `values`, which start above `level`, first reach it. NaN if a gap comes first."""
    fallen = np.flatnonzero(~(values > level))
    if len(fallen) == 0 or fallen[0] == 0:
        return np.nan
    before, after = fallen[0] - 1, fallen[0]
    share = (values[before] - level) / (values[before] - values[after])
    return float(times[before] + share * (times[after] - times[before]))


def turn_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Degrees anticlockwise from (..., 2) vectors to others."""
    cross = first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]
    return np.degrees(np.arctan2(cross, (first * second).sum(-1)))


def length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(dot(vectors, vectors))


def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i", first, second)


def unit(vectors: np.ndarray) -> np.ndarray:
    """NaN for one with no length."""
    lengths = length(vectors)[..., None]
    return vectors / np.where(lengths > 0, lengths, np.nan)
