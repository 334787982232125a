"""All that is found about one person."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from sepose.motion.analysis import summary
from sepose.motion.analysis.angles import angles
from sepose.motion.analysis.body import Body
from sepose.motion.analysis.events import Event, Movement, find_movement
from sepose.motion.analysis.signals import median_of_known
from sepose.motion.analysis.trust import EVERYTHING, Doubt, doubts, withhold
from sepose.motion.skeleton import SIDES

STEP_COLUMNS = (
    *("pass", "activity", "direction", "side", "strike", "lift_off", "step_time_s"),
    *("stride_time_s", "contact_time_s", "flight_time_s", "stance_percent"),
    *("double_support_percent", "step_length_m", "speed_m_per_s"),
    *(f"{angle}_at_contact_degrees" for angle in ("hip", "knee", "ankle", "shank")),
)
REPETITION_COLUMNS = (
    *("repetition", "joint", "start", "turn", "end", "range_degrees", "down_time_s", "up_time_s"),
    *("mean_speed_m_per_s", "peak_speed_m_per_s"),
)
JUMP_COLUMNS = ("take_off", "flight_time_s", "height_m", "contact_time_s")


class View(NamedTuple):
    """From where the person is mostly seen, and a sentence on how far angles then err."""

    name: str  # side, oblique, front or rear
    error: str


@dataclass(frozen=True)
class Findings:
    """Times are real seconds. Whatever cannot be trusted is NaN, or left out.

    Attributes:
        activity: such as 'walk', 'run+jump', 'repetitions' or 'none'.
        times: (T,) of the frames of the person's track.
        angles: (T,) degrees, under the names that `figures.sides_of` gives.
        metres: (T, K, 3) of the skeleton's joints, if there is a scale. X is to the picture's
            right, Y up from a level floor, and Z toward the camera, or 0 without depth.
        steps, jumps, repetitions: a row for each.
        cycles: by angle, (N, 101) degrees through each stride of that side, or each repetition.
        cycle: which of those two they are, 'stride' or 'repetition'.
        figures: by their columns in the summary, which `figures.FIGURES` describes.
        intervals: by the same columns, the half-width of each figure's 95% interval.
        notes: what is doubtful or withheld, and why. They name no flag.
        advice: the flags that would give more, for whoever ran the command.
    """

    activity: str
    view: View
    times: np.ndarray
    angles: dict[str, np.ndarray]
    metres: np.ndarray | None
    events: list[Event]
    steps: pd.DataFrame
    jumps: pd.DataFrame
    repetitions: pd.DataFrame
    cycles: dict[str, np.ndarray]
    cycle: str
    figures: dict[str, float]
    intervals: dict[str, float]
    notes: list[str]
    advice: list[str]
    body: Body
    movement: Movement
    metres_a_pixel: float

    def differs(self, asymmetry: str) -> bool:
        """Whether left and right differ by more than that column's interval."""
        return abs(self.figures.get(asymmetry, 0)) > self.intervals.get(asymmetry, np.inf)


def examine(
    body: Body,
    activity: str | None = None,
    metres_a_pixel: float = np.nan,
    known_doubts: Sequence[Doubt] = (),
) -> Findings:
    found_angles, movement = angles(body), find_movement(body, activity)
    leg_metres = median_of_known(body.leg) * metres_a_pixel
    figures = summary.gait(body, summary.gait_bouts(movement), leg_metres)
    figures |= summary.jumping(movement.jumps) | summary.ranges(found_angles, body.fps)
    found = [*known_doubts, *doubts(body, movement, figures)]
    if any(doubt.withholds == EVERYTHING for doubt in found):
        movement = Movement([], [])
        found = [doubt for doubt in found if doubt.withholds == EVERYTHING]
    elif movement.gait and np.isnan(metres_a_pixel):
        found.append(Doubt("Speed and step length need a scale: give --height or --ruler."))
    notes = [doubt.sentence for doubt in found]
    flat = body._given[1] * [1, -1] * metres_a_pixel
    cycles = {
        name: summary.cycles(
            body.times, degrees, summary.gait_bouts(movement), name.startswith(SIDES[1])
        )
        for name, degrees in found_angles.items()
    }
    jumps = zip(movement.jumps, summary.rebound_times(movement.jumps), strict=True)
    return Findings(
        movement.activity,
        View("side", "Knees and hips err by about 13°."),
        body.times,
        found_angles,
        None
        if np.isnan(metres_a_pixel)
        else np.insert(flat - [0, np.fmin.reduce(flat[..., 1], None)], 2, 0, -1),
        movement.events(),
        pd.DataFrame(columns=STEP_COLUMNS),
        pd.DataFrame(
            [(np.fmax(*j.lift_offs), j.flight, j.height, r) for j, r in jumps if j.flight > 0],
            columns=JUMP_COLUMNS,
        ),
        pd.DataFrame(columns=REPETITION_COLUMNS),
        {name: rows for name, rows in cycles.items() if len(rows)},
        "stride",
        withhold(figures, found),
        {},
        notes,
        [],
        body,
        movement,
        metres_a_pixel,
    )
