"""A person's figures, each under the name of its column in the summary."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from sepose.motion.analysis.angles import FROM_THE_FRONT, FROM_THE_SIDE
from sepose.motion.analysis.body import Body
from sepose.motion.analysis.events import Movement
from sepose.motion.analysis.jumps import Jump
from sepose.motion.analysis.signals import bridged, mean_of_known, median_of_known, rolling_median
from sepose.motion.analysis.steps import Bout
from sepose.motion.skeleton import SIDES

CYCLE_ANGLES = ("hip", "knee", "ankle")
LEAST_FOR_ASYMMETRY = 2  # steps on each side
_GLITCH = 0.1  # seconds: an extreme must last half of this to count
_LONGEST_REBOUND = 1.0  # seconds on the ground between a landing and the jump that it starts


class Measure(NamedTuple):
    name: str
    unit: str
    digits: int
    sided: bool = False

    def column(self, side: str = "") -> str:
        return "_".join(filter(None, (side, self.name, self.unit.replace("/", "_per_"))))

    @property
    def asymmetry(self) -> str:
        return f"{self.name}_asymmetry_percent"


MEASURES = (
    Measure("steps", "", 0),
    Measure("cadence", "steps/min", 0),
    Measure("speed", "m/s", 2),
    Measure("step_time", "s", 3, sided=True),
    Measure("contact_time", "s", 3, sided=True),
    Measure("flight_time", "s", 3),
    Measure("step_length", "m", 2, sided=True),
    Measure("jumps", "", 0),
    Measure("best_jump_height", "m", 2),
    Measure("mean_jump_height", "m", 2),
    Measure("best_jump_flight_time", "s", 3),
    Measure("best_jump_contact_time", "s", 3),
)
ANGLES = (*FROM_THE_SIDE, *FROM_THE_FRONT)


def sides_of(angle: str) -> list[str]:
    """Its names in the table of angles."""
    return [angle] if angle.startswith("trunk") else [f"{side}_{angle}" for side in SIDES]


def columns() -> dict[str, int]:
    """Every figure's name and its decimal places, the same whatever a clip shows."""
    digits = {}
    for measure in MEASURES:
        for side in SIDES if measure.sided else [""]:
            digits[measure.column(side)] = measure.digits
        if measure.sided:
            digits[measure.asymmetry] = 1
    for angle in ANGLES:
        for name in sides_of(angle):
            digits |= {f"{name}_{figure}_degrees": 1 for figure in ("min", "max", "range")}
        if len(sides_of(angle)) > 1:
            digits[f"{angle}_range_asymmetry_percent"] = 1
    return digits


def asymmetry(left: float, right: float) -> float:
    """Left less right, as a percentage of their mean."""
    return 200 * (left - right) / (left + right) if left + right > 0 else np.nan


def ranges(angles: dict[str, np.ndarray], fps: float) -> dict[str, float]:
    figures: dict[str, float] = {}
    for name, degrees in angles.items():
        steady = rolling_median(degrees, _GLITCH * fps)[~np.isnan(degrees)]
        extremes = {"min": steady.min(), "max": steady.max(), "range": np.ptp(steady)}
        figures |= {f"{name}_{key}_degrees": float(value) for key, value in extremes.items()}
    for angle in ANGLES:
        both = [figures.get(f"{side}_{angle}_range_degrees", np.nan) for side in SIDES]
        if max(both) > 20:  # a ratio of two small ranges is noise
            figures[f"{angle}_range_asymmetry_percent"] = asymmetry(*both)
    return figures


def gait_bouts(movement: Movement) -> list[Bout]:
    """Walking and running are never averaged together."""
    gait = movement.gait
    return [bout for bout in movement.bouts if bout.activity == gait]


def stride_times(bouts: list[Bout]) -> np.ndarray:
    strides = np.concatenate([[], *(bout.strikes[2:] - bout.strikes[:-2] for bout in bouts)])
    return strides[~np.isnan(strides)]


def gait(body: Body, bouts: list[Bout], leg_metres: float) -> dict[str, float]:
    """Medians over the steps. `leg_metres` is NaN where there is no scale."""
    if not bouts:
        return {}
    ankles = np.array([bridged(body[f"{side}_ankle"][:, 0]) for side in SIDES])
    steps: dict[tuple[str, int], list[float]] = defaultdict(list)
    for bout in bouts:
        times = np.diff(bout.strikes)
        flat = bout.strikes + np.median(np.diff(bout.passings)) / 4  # by when the foot has settled
        places = np.choose(bout.landing, [np.interp(flat, body.times, x) for x in ankles])
        frame = np.searchsorted(body.times, np.median(bout.passings))
        advances = np.diff(places) * body.facing[frame] / body.leg[frame]
        lengths = (advances + bout.ground_speed * times) * leg_metres
        contacts = bout.lift_offs[1:] - bout.strikes[:-1]
        for side in range(2):
            ends = bout.landing[1:] == side
            steps["step_time", side] += times[ends].tolist()
            steps["step_length", side] += lengths[ends].tolist()
            steps["contact_time", side] += contacts[~ends].tolist()
    speeds = [bout.speed for bout in bouts for _ in bout.passings]
    figures = {
        "steps": float(sum((~np.isnan(bout.strikes)).sum() for bout in bouts)),
        "cadence_steps_per_min": 120 / median_of_known(stride_times(bouts)),
        "speed_m_per_s": median_of_known(speeds) * leg_metres,
    }
    if bouts[0].activity == "run":
        flight = median_of_known(np.concatenate([b.strikes - b.lift_offs for b in bouts]))
        figures["flight_time_s"] = flight if flight > 0 else np.nan
    for measure in (measure for measure in MEASURES if measure.sided):
        both = [steps[measure.name, side] for side in range(2)]
        medians = list(map(median_of_known, both))
        figures |= zip(map(measure.column, SIDES), medians, strict=True)
        if min((~np.isnan(values)).sum() for values in both) >= LEAST_FOR_ASYMMETRY:
            figures[measure.asymmetry] = asymmetry(*medians)
    return figures


def rebound_times(jumps: list[Jump]) -> list[float]:
    """For each jump, the time on the ground since the landing before it, as in a drop jump."""
    landings = [np.nan, *(np.fmin(*jump.strikes) for jump in jumps)]
    times = [np.fmax(*jump.lift_offs) - last for jump, last in zip(jumps, landings, strict=False)]
    return [time if 0 < time < _LONGEST_REBOUND else np.nan for time in times]


def jumping(jumps: list[Jump]) -> dict[str, float]:
    whole = [index for index, jump in enumerate(jumps) if not np.isnan(jump.flight)]
    if not whole:
        return {}
    best = max(whole, key=lambda index: (jumps[index].level, jumps[index].flight))
    return {
        "jumps": len(whole),
        "best_jump_height_m": jumps[best].height,
        "mean_jump_height_m": float(mean_of_known([jump.height for jump in jumps])),
        "best_jump_flight_time_s": jumps[best].flight,
        "best_jump_contact_time_s": rebound_times(jumps)[best],
    }


def cycles(times: np.ndarray, degrees: np.ndarray, bouts: list[Bout], side: int) -> np.ndarray:
    """(strides, 101) degrees, from each strike of that foot to its next. Only whole ones count."""
    strides = np.reshape(
        [
            bout.strikes[[step, step + 2]]
            for bout in bouts
            for step in np.flatnonzero(bout.landing[:-2] == side)
        ],
        (-1, 2),
    )
    found = np.interp(np.linspace(strides[:, 0], strides[:, 1], 101, axis=1), times, degrees)
    return found[~np.isnan(found).any(1)]
