"""The table of steps: a row for each strike, worked from the events of its pass."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.ndimage import uniform_filter1d

from sepose.motion.analysis.body import Body
from sepose.motion.analysis.figures import CONTACT_ANGLES
from sepose.motion.analysis.signals import between, bridged, median_of_known
from sepose.motion.analysis.steps import LIFT_OFF, Pass
from sepose.motion.skeleton import SIDES

STEP_COLUMNS = (
    *("pass", "activity", "direction", "side", "strike", "lift_off", "step_time_s"),
    *("stride_time_s", "contact_time_s", "flight_time_s", "stance_percent"),
    *("double_support_percent", "step_length_m", "speed_m_per_s"),
    *(f"{angle}_at_contact_degrees" for angle in CONTACT_ANGLES),
)
_LONGEST = 1.9  # usual steps. A longer one has a strike missing
_PARALLAX = (0.008, 0.15)  # the least and the most that is believed: a width over its distance


def step_table(
    body: Body, passes: Sequence[Pass], angles: Mapping[str, np.ndarray], leg_metres: float
) -> pd.DataFrame:
    """A step ends at its row's strike, and a contact starts there. `leg_metres` may be NaN."""
    tables, hips = [], body.middle("hip")[:, 0]
    for number, walk in enumerate(passes, 1):
        columns = _timed(walk)
        if not walk.end_on:
            columns |= _measured(body, hips, walk, columns, leg_metres)
            columns |= _at_contact(body, columns, angles)
        direction = "backward" if walk.backward else "forward"
        kind = {"pass": number, "activity": walk.activity, "direction": direction}
        tables.append(pd.DataFrame(kind | columns).reindex(columns=STEP_COLUMNS))
    if not tables:
        return pd.DataFrame(columns=STEP_COLUMNS, dtype=float)
    return pd.concat(tables, ignore_index=True)


def _timed(walk: Pass) -> dict[str, np.ndarray]:
    usual = walk.step_time
    strikes, sides = (np.array([event[part] for event in walk.strikes]) for part in (0, 1))
    step = np.diff(strikes, prepend=np.nan)
    step[(np.roll(sides, 1) == sides) | (step > _LONGEST * usual)] = np.nan
    stride = step + np.r_[np.nan, step[:-1]]
    own, other = np.full((2, len(strikes)), np.nan)
    for side in SIDES:
        lifts = np.array([*(e.time for e in walk.events if e[1:] == (side, LIFT_OFF)), np.inf])
        for found, whose, earliest, latest in (
            (own, sides == side, 0, _LONGEST),
            (other, sides != side, -0.75, 0.75),
        ):
            nearest = lifts[np.searchsorted(lifts, strikes[whose] + earliest * usual)]
            found[whose] = np.where(nearest < strikes[whose] + latest * usual, nearest, np.nan)
    ahead = np.r_[stride[2:], np.nan, np.nan][: len(strikes)]
    ahead = np.where(np.isnan(ahead), 2 * usual, ahead)
    overlap = np.where((other > strikes) & (walk.activity == "walk"), other - strikes, np.nan)
    flight = np.where((other < strikes) & (walk.activity == "run"), strikes - other, np.nan)
    return {
        **{"side": sides, "strike": strikes, "lift_off": own},
        **{"step_time_s": step, "stride_time_s": stride, "contact_time_s": own - strikes},
        "flight_time_s": flight,
        "stance_percent": 100 * (own - strikes) / ahead,
        "double_support_percent": 200 * overlap / ahead,
    }


def _measured(
    body: Body, hips: np.ndarray, walk: Pass, timed: Mapping[str, np.ndarray], leg_metres: float
) -> dict[str, np.ndarray]:
    strikes, step = timed["strike"], timed["step_time_s"]
    span = between(body.times, strikes[0] - walk.step_time, strikes[-1] + walk.step_time)
    times, leg = body.times[span], np.median(body.leg[span])
    left, right = (body[f"{side}_ankle"][span, 0] for side in SIDES)
    hip = bridged(hips[span])
    slope, centre = _parallax(body, walk, span, hip)
    left, right = (x - way * slope * (x - centre) / 2 for x, way in ((left, 1), (right, -1)))
    foremost = np.fmax(*walk.heading * bridged(np.transpose([left, right])).T)
    settled = strikes + walk.step_time / 4
    advances = [
        (np.diff(np.interp(when, times, x), prepend=np.nan) / leg + walk.ground_speed * step)
        for when, x in ((settled, foremost), (strikes, walk.heading * hip))
    ]
    lengths, travels = np.multiply(advances, leg_metres)
    return {"step_length_m": lengths, "speed_m_per_s": travels / step}


def _parallax(body: Body, walk: Pass, span: slice, hip: np.ndarray) -> tuple[float, float]:
    """One foot is nearer the lens, so the left seems right of the other by slope × (x − centre).

    Returns those two. The centre is the picture's, which is where the hips show no width.
    """
    width = max(round(2 * walk.step_time * body.fps), 1)  # a stride, over which the swing cancels
    stepping = between(
        body.times[span], *walk.passings[[0, -1]] + [-walk.step_time / 2, walk.step_time / 2]
    )
    series = bridged(np.transpose([hip, *(body.across(p)[span, 0] for p in ("ankle", "hip"))]))
    means = uniform_filter1d(series, width, axis=0)[stepping][width // 2 : -(width // 2) or None]
    travels = len(means) > 2 and np.ptp(means[:, 0]) > median_of_known(body.leg[span])
    if walk.confused or not travels or np.isnan(means).any():
        return 0, 0
    (feet, hips), (_, offset) = np.polyfit(means[:, 0], means[:, 1:], 1)
    if not (abs(hips) > _PARALLAX[0] and feet * hips > 0 and abs(feet) < _PARALLAX[1]):
        return 0, 0
    return feet, -offset / hips if body.size is None else body.size[0] / 2


def _at_contact(
    body: Body, timed: Mapping[str, np.ndarray], angles: Mapping[str, np.ndarray]
) -> dict[str, np.ndarray]:
    found = {}
    for angle in CONTACT_ANGLES:
        left, right = (
            np.interp(timed["strike"], body.times, angles[name]) if name in angles else np.nan
            for name in (f"{side}_{angle}" for side in SIDES)
        )
        found[f"{angle}_at_contact_degrees"] = np.where(timed["side"] == SIDES[0], left, right)
    return found
