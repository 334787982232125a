"""All that is found about one person."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sepose.motion.analysis import summary
from sepose.motion.analysis.angles import angles
from sepose.motion.analysis.body import Body
from sepose.motion.analysis.events import Movement, find_movement
from sepose.motion.analysis.signals import median_of_known
from sepose.motion.analysis.trust import EVERYTHING, Doubt, doubts, withhold


@dataclass(frozen=True)
class Findings:
    body: Body
    angles: dict[str, np.ndarray]
    movement: Movement
    figures: dict[str, float]  # only those that can be trusted
    notes: list[str]
    metres_a_pixel: float  # NaN without a scale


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
    return Findings(body, found_angles, movement, withhold(figures, found), notes, metres_a_pixel)
