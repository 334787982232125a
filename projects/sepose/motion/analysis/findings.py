"""All that is found about one person."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sepose.motion.analysis import space, summary, trust
from sepose.motion.analysis.angles import angles
from sepose.motion.analysis.body import Body
from sepose.motion.analysis.edits import EventEdit, edited
from sepose.motion.analysis.events import Movement, find_movement
from sepose.motion.analysis.repetitions import repetition_table
from sepose.motion.analysis.signals import between, median_of_known, widened
from sepose.motion.analysis.soundness import AROUND, LEG_PARTS, at_the_edge, hidden, out_of_shape
from sepose.motion.analysis.steps import Event
from sepose.motion.analysis.strides import step_table
from sepose.motion.analysis.trust import Doubt, View
from sepose.motion.skeleton import SIDES

_AROUND_EVENTS = 0.3  # seconds that belong to a pass or a jump


@dataclass(frozen=True)
class Findings:
    """Times are real seconds. Whatever cannot be trusted is NaN, or left out.

    Attributes:
        activity: such as 'walk', 'run+jump', 'repetitions' or 'none'.
        times: (T,) of the frames of the person's track.
        span: the first and the last of those that were analysed.
        angles: (T,) degrees, under the names that `figures.sides_of` gives.
        metres: (T, K, 3) of the skeleton's joints, if there is a scale. X is to the picture's
            right, Y up from a level floor, and Z toward the camera, or 0 without depth.
        steps, jumps, repetitions: a row for each.
        cycles: by angle, (N, 101) degrees through each stride of that side, or each repetition.
        cycle: which of those two they are, 'stride' or 'repetition'.
        strides: (N, 2) times from strike to strike of the left foot, in the gait that is summed up.
        figures: by their columns in the summary, which `figures.FIGURES` describes.
        intervals: by the same columns, the half-width of each figure's 95% interval.
        notes: what is doubtful or withheld, and why. They name no flag.
        advice: the flags that would give more, for whoever ran the command.
    """

    activity: str
    view: View
    times: np.ndarray
    span: tuple[float, float]
    angles: dict[str, np.ndarray]
    metres: np.ndarray | None
    events: list[Event]
    steps: pd.DataFrame
    jumps: pd.DataFrame
    repetitions: pd.DataFrame
    cycles: dict[str, np.ndarray]
    cycle: str
    strides: np.ndarray
    figures: dict[str, float]
    intervals: dict[str, float]
    notes: list[str]
    advice: list[str]

    def differs(self, asymmetry: str) -> bool:
        """Whether left and right differ by more than that column's interval."""
        return abs(self.figures.get(asymmetry, 0)) > self.intervals.get(asymmetry, np.inf)


def examine(
    body: Body,
    activity: str | None = None,
    metres_a_pixel: float = np.nan,
    known_doubts: Sequence[Doubt] = (),
    edits: Sequence[EventEdit] = (),
) -> Findings:
    """`activity` is the only one to look for, and `edits` are in the seconds of `body`."""
    leg_metres, doubts = median_of_known(body.leg) * metres_a_pixel, [*known_doubts]
    seen = body.without(at_the_edge(body))
    if bad_legs := trust.of_the_legs(seen):
        seen = seen.without(body.among(LEG_PARTS))
    movement, unused = edited(find_movement(seen, activity), edits, activity)
    sound = space.in_depth(
        seen.without(hidden(seen) | out_of_shape(seen) | _confused(seen, movement))
    )
    roll = 0.0 if trust.CAMERA_MOVES in doubts else space.roll_of(seen, movement.passes)
    level = space.levelling(sound, roll)
    degrees, view = angles(sound.at(sound.space @ level)), trust.view_of(seen)

    steps = step_table(seen, movement.passes, degrees, leg_metres)
    jumps = summary.jump_table(movement.jumps)
    free = ~_taken_by(body, movement) & (activity in (None, "repetitions"))
    repetitions = repetition_table(seen, sound, free, degrees, leg_metres)
    main = steps[steps["pass"].isin(movement.main_numbers)]
    cycle = "stride" if len(main) > 2 * len(repetitions) else "repetition"
    cycles, extremes = _spans(body, degrees, main if cycle == "stride" else repetitions)
    found = summary.gait(main, movement.main, body.fps, view.degrees)
    if movement.gait:
        found["steps"] = summary.Estimate((steps["activity"] == movement.gait).sum())
    found |= summary.jumping(jumps, body.fps)
    found |= summary.repeating(repetitions, body.fps, view.degrees)
    found |= summary.ranges(body.times, degrees, extremes, view.degrees)
    figures = {name: float(estimate.value) for name, estimate in found.items()}

    activities = movement.activities + ["repetitions"] * (not repetitions.empty)
    photo = len(body.times) == 1
    doubts += [bad_legs] if bad_legs else trust.of_the_frames(body, sound)
    doubts += trust.of_the_view(seen, roll)
    doubts += trust.of_the_gait(seen, movement, main, figures, cycle)
    doubts += [*trust.of_the_jumps(jumps, figures, body.fps), *trust.of_the_skeleton(body)]
    doubts += [trust.of_nothing_found(body)] * (not activities and not bad_legs and not photo)
    doubts += map(_unused, unused)
    if np.isnan(metres_a_pixel) and (movement.gait or not repetitions.empty):
        doubts.append(Doubt(advice="Speeds and lengths need a scale: give --height or --ruler."))
    if movement.main:
        for name in trust.withheld(figures, doubts):
            figures[name] = np.nan
        doubts += trust.contradictions(movement.main[0].activity, figures)
    for name in trust.withheld(figures, doubts):
        del figures[name]
    figures = {name: value for name, value in figures.items() if np.isfinite(value)}
    for table, prefix in ((steps, ""), (repetitions, "repetition_"), (jumps, "best_jump_")):
        for name in trust.withheld(prefix + table.columns, doubts):
            table[name.removeprefix(prefix)] = np.nan
    scaled = not np.isnan(leg_metres)
    return Findings(
        activity="+".join(activities) or "none",
        view=view,
        times=body.times,
        span=body.span,
        angles=degrees,
        metres=space.in_metres(sound, level, leg_metres, bool(movement.passes)) if scaled else None,
        events=movement.events(),
        steps=steps,
        jumps=jumps,
        repetitions=repetitions,
        cycles={
            name: summary.cycles(body.times, degrees[name], own) for name, own in cycles.items()
        },
        cycle=cycle,
        strides=summary.strides_of(main, "left"),
        figures=figures,
        intervals={
            name: float(found[name].interval) for name in figures if found[name].interval >= 0
        },
        notes=[doubt.sentence for doubt in doubts if doubt.sentence],
        advice=[doubt.advice for doubt in doubts if doubt.advice],
    )


def _confused(body: Body, movement: Movement) -> np.ndarray:
    """(T, K): the legs, in the frames in which their steps show them to be exchanged."""
    frames = np.zeros(len(body.times), bool)
    for walk in movement.passes:
        frames[walk.confused] = True
    return np.outer(widened(frames, AROUND * body.fps), body.among(LEG_PARTS))


def _taken_by(body: Body, movement: Movement) -> np.ndarray:
    """(T,): the frames of its passes and whole jumps."""
    taken = np.zeros(len(body.times), bool)
    whole = [jump.events for jump in movement.jumps if not np.isnan(jump.flight)]
    for events in [walk.events for walk in movement.passes] + whole:
        start, end = min(events).time - _AROUND_EVENTS, max(events).time + _AROUND_EVENTS
        taken[between(body.times, start, end)] = True
    return taken


def _spans(
    body: Body, degrees: dict[str, np.ndarray], table: pd.DataFrame
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """By angle, the (N, 2) times of its whole cycles in a table of steps or repetitions.

    Also those over which to take its extremes: the same, or the whole clip if it has no cycles.
    """
    if "strike" in table:
        each = [summary.strides_of(table, side) for side in SIDES]
    else:
        each = [table[["start", "end"]].to_numpy(float)] * 2
    cycles, extremes = {}, {}
    for name, values in degrees.items():
        own = each[name.startswith(SIDES[1])]
        if abs(median_of_known(np.diff(values[body.frames_at(own)]))) > 180:
            own = own[:0]  # an arm that circles never comes back
        whole = summary.whole_cycles(body.times, values, own)
        extremes[name] = whole if len(own) else body.times[None, [0, -1]]
        if len(whole):
            cycles[name] = whole
    return cycles, extremes


def _unused(edit: EventEdit) -> Doubt:
    what = f"{edit.side} {edit.kind.replace('_', '-')} near {edit.old:.2f} s"
    return Doubt(f"There is no {what}, so the correction of it was not applied.")
