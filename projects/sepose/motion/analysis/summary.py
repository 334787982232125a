"""A person's figures, each with its interval, under the name of its column in the summary."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from sepose.motion.analysis.figures import ANGLES, CONTACT_ANGLES
from sepose.motion.analysis.jumps import Jump
from sepose.motion.analysis.signals import between, bridged, median_of_known, rolling_median
from sepose.motion.analysis.steps import Pass
from sepose.motion.skeleton import SIDES

JUMP_COLUMNS = ("take_off", "flight_time_s", "height_m", "contact_time_s")
LEAST_FOR_ASYMMETRY = 2  # steps or cycles on each side
_LONGEST_REBOUND = 1.0  # seconds on the ground between a landing and the jump that it starts
_TRIMMED = 1.12  # times a plain mean's error
_SPIKE = 15  # degrees from both of its neighbours
_SMALL_RANGE = 20  # degrees. A ratio of two that are smaller is noise
_WHOLE = 0.9  # of a cycle's frames must have the angle
# What the method itself errs by, however many steps there are.
_EVENT_ERROR, _END_ON_ERROR = 0.012, 0.04  # seconds, or else half a frame
_SCALE_ERROR = 0.05
_PLACE_ERROR, _WIDTH = 0.015, 0.15  # metres: of a foot, and between the feet in an oblique view
_ANGLE_NOISE = 3  # degrees
_TWO_ENDS = 2**0.5  # times an angle's error, as each end of a range has its own


class Estimate(NamedTuple):
    """`interval` is a half-width, and NaN for a count. It is typical `among` so many values."""

    value: float
    interval: float = np.nan
    among: int = 1


Estimates = dict[str, Estimate]


def typical(values: Sequence[float] | np.ndarray, noise: float, bias: float = 0) -> Estimate:
    """The mean of the middle values, with the 95% interval of their spread, widened by `bias`.

    The `noise` of one value counts as two more of them, so that even one has an interval.
    """
    known = np.sort(np.asarray(values, float))
    known = known[~np.isnan(known)]
    if (count := len(known)) == 0:
        return Estimate(np.nan, np.nan, 0)
    cut = (count + 1) // 4
    value = known[cut : count - cut].mean()
    errors = np.abs(known - value)
    errors = np.minimum(errors, 3 * max(1.48 * np.median(errors), noise))
    deviation = np.sqrt(((errors**2).sum() + 2 * noise**2) / (count + 1))
    chance = stdtrit(count + 1, 0.975) * _TRIMMED * deviation / np.sqrt(count)
    return Estimate(float(value), float(np.hypot(chance, bias)), count)


def asymmetry(left: Estimate, right: Estimate, opposed: bool = False) -> Estimate:
    """Left less right, in percent of their mean. If `opposed`, one gains what the other loses."""
    mean = (left.value + right.value) / 2
    if not mean > 0:
        return Estimate(np.nan)
    both = left.interval + right.interval if opposed else np.hypot(left.interval, right.interval)
    return Estimate(100 * (left.value - right.value) / mean, 100 * both / mean)


def event_error(fps: float) -> float:
    return max(0.5 / fps, _EVENT_ERROR)


def gait(steps: pd.DataFrame, passes: Sequence[Pass], fps: float, angle_error: float) -> Estimates:
    """`steps` are the rows of `passes`."""
    if steps.empty:
        return {}
    error = _END_ON_ERROR if all(walk.end_on for walk in passes) else event_error(fps)
    stride = typical(steps["stride_time_s"], 2**0.5 * error)
    if not stride.among:  # the ankles' passings are the surer guide to so few steps
        stride = typical([2 * walk.step_time for walk in passes], 3 * error)
    share = 100 * error / stride.value
    across = np.repeat([not w.end_on for w in passes], [len(w.strikes) for w in passes])
    steps = steps[across]
    turn = median_of_known([walk.turn for walk in passes if not walk.end_on])
    found = {
        "cadence_steps_per_min": Estimate(
            120 / stride.value, 120 * stride.interval / stride.value**2
        ),
        "speed_m_per_s": _scaled(typical(steps["speed_m_per_s"], 2 * _PLACE_ERROR)),
        "flight_time_s": typical(steps["flight_time_s"], error, 2 * error),
        "double_support_percent": typical(steps["double_support_percent"], 2 * share, 4 * share),
    }
    # Each column, with a step's noise, the method's bias, and whether the sides are opposed.
    sided = {
        "step_time_s": (error, error, True),
        "contact_time_s": (error, 2 * error, False),
        "step_length_m": (2 * _PLACE_ERROR, _PLACE_ERROR + _WIDTH * turn, True),
        "stance_percent": (share, 2 * share, None),
        **{f"{a}_at_contact_degrees": (_ANGLE_NOISE, angle_error, None) for a in CONTACT_ANGLES},
    }
    for column, (noise, bias, opposed) in sided.items():
        left, right = (typical(steps[column][steps["side"] == s], noise, bias) for s in SIDES)
        if opposed is not None and min(left.among, right.among) >= LEAST_FOR_ASYMMETRY:
            found[f"{column[:-2]}_asymmetry_percent"] = asymmetry(left, right, opposed)
        for side, estimate in zip(SIDES, (left, right), strict=True):
            found[f"{side}_{column}"] = _scaled(estimate) if column.endswith("_m") else estimate
    return found


def _scaled(estimate: Estimate) -> Estimate:
    return estimate._replace(interval=np.hypot(estimate.interval, _SCALE_ERROR * estimate.value))


def jump_table(jumps: Sequence[Jump]) -> pd.DataFrame:
    """Whole jumps. A contact is the time since the landing before, as in a drop jump."""
    landings, rows = [np.nan, *(np.fmin(*jump.strikes) for jump in jumps)], []
    for jump, landing in zip(jumps, landings, strict=False):
        take_off = np.fmax(*jump.lift_offs)
        contact = take_off - landing if 0 < take_off - landing < _LONGEST_REBOUND else np.nan
        rows += [(take_off, jump.flight, jump.height, contact)] * (not np.isnan(jump.flight))
    return pd.DataFrame(rows, columns=JUMP_COLUMNS, dtype=float)


def jumping(jumps: pd.DataFrame, fps: float) -> Estimates:
    if jumps.empty:
        return {}
    best = jumps.sort_values(["height_m", "flight_time_s"], na_position="first").iloc[-1]
    error = 2 * event_error(fps)
    height_error = 2 * best["height_m"] * error / best["flight_time_s"]
    mean = typical(jumps["height_m"], height_error / 2, height_error / 2)
    return {
        "jumps": Estimate(len(jumps)),
        "best_jump_height_m": Estimate(best["height_m"], height_error),
        "mean_jump_height_m": mean._replace(value=jumps["height_m"].mean()),
        "best_jump_flight_time_s": Estimate(best["flight_time_s"], error),
        "best_jump_contact_time_s": Estimate(best["contact_time_s"], error),
    }


def repeating(table: pd.DataFrame, fps: float, angle_error: float) -> Estimates:
    if table.empty:
        return {}
    error = max(2 / fps, 0.1)  # a repetition starts and ends gently
    angle_error = _TWO_ENDS * _error_of(table["joint"].iloc[0], angle_error)
    total = table["end"].iloc[-1] - table["start"].iloc[0]
    found = {
        "repetitions": Estimate(len(table)),
        "repetitions_total_time_s": Estimate(total, 2 * error),
        "repetition_range_degrees": typical(table["range_degrees"], _ANGLE_NOISE, angle_error),
    }
    for way in ("down", "up"):
        found[f"repetition_{way}_time_s"] = typical(table[f"{way}_time_s"], error / 2, error)
    for column in ("mean_speed_m_per_s", "peak_speed_m_per_s"):
        share = median_of_known(table[column]) / 10
        found[f"repetition_{column}"] = _scaled(typical(table[column], share / 2, share))
    return found


def strides_of(steps: pd.DataFrame, side: str) -> np.ndarray:
    """(N, 2) seconds from each strike of that foot to its next."""
    own = steps[(steps["side"] == side) & steps["stride_time_s"].notna()]
    return np.column_stack([own["strike"] - own["stride_time_s"], own["strike"]]).astype(float)


def whole_cycles(times: np.ndarray, degrees: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Those of the (N, 2) `spans` of time through which the angle is known."""
    frames = np.searchsorted(times, spans)
    known = np.diff(np.r_[0, np.cumsum(~np.isnan(degrees))][frames])
    return spans[(known > _WHOLE * np.diff(frames))[:, 0]]


def cycles(times: np.ndarray, degrees: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """(N, 101) degrees through each of the (N, 2) `spans`."""
    return np.interp(np.linspace(spans[:, 0], spans[:, 1], 101, axis=1), times, bridged(degrees))


def ranges(
    times: np.ndarray,
    angles: Mapping[str, np.ndarray],
    spans: Mapping[str, np.ndarray],
    angle_error: float,
) -> Estimates:
    """The typical extremes within each angle's (N, 2) `spans`."""
    found: Estimates = {}
    for name, degrees in angles.items():
        calm = rolling_median(degrees, 3)
        degrees = np.where(np.abs(degrees - calm) > _SPIKE, calm, degrees)
        parts = [degrees[between(times, *span)] for span in spans[name]]
        least, most = (
            np.array([ends.reduce(part, initial=np.nan) for part in parts])
            for ends in (np.fmin, np.fmax)
        )
        error = _error_of(name, angle_error)
        low, high = (typical(values, _ANGLE_NOISE, error) for values in (least, most))
        whole = typical(most - least, _ANGLE_NOISE, _TWO_ENDS * error)
        found[f"{name}_min_degrees"], found[f"{name}_max_degrees"] = low, high
        found[f"{name}_range_degrees"] = whole._replace(value=high.value - low.value)
    for angle in ANGLES:
        left, right = (found.get(f"{side}_{angle}_range_degrees") for side in SIDES)
        if left and right and max(left.value, right.value) > _SMALL_RANGE:
            # One extreme may be one bad moment, and a limb that is often hidden seems stiff.
            fewer, more = sorted((left.among, right.among))
            if fewer >= max(LEAST_FOR_ASYMMETRY, more / 2):
                found[f"{angle}_range_asymmetry_percent"] = asymmetry(left, right)
    return found


def _error_of(angle: str, angle_error: float) -> float:
    return angle_error * (2 if "shoulder" in angle or "elbow" in angle else 1)
