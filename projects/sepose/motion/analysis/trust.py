"""Why a figure is absent or doubtful. No number is better than a wrong one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sepose.motion.analysis.angles import FROM_THE_SIDE
from sepose.motion.analysis.body import OBLIQUE, Body, length
from sepose.motion.analysis.events import Movement
from sepose.motion.analysis.signals import median_of_known
from sepose.motion.analysis.summary import gait_bouts, stride_times
from sepose.motion.skeleton import SIDES

MOST_FILLED = 0.25  # of the legs' keypoints
FEWEST_FRAMES = 6  # in a contact or a jump, of which one frame's error is then a sixth
_FEW_STRIDES = 6
_SLOWEST_RUN = 120  # steps a minute
_NEARER = 1.25  # times the size
_UNSTEADY, _ASTRAY = 0.1, 0.2  # errors in the length of a thigh or shank: usual, and in a tenth
_IRREGULAR = 0.25  # the spread of the middle half of the strides, over their median

# Patterns of the summary's columns.
EVERYTHING = "."
_DISTANCES = "speed|step_length"
_GAIT = f"cadence|step_time|(?<!jump_)(contact|flight)_time|{_DISTANCES}"


class Doubt(NamedTuple):
    sentence: str
    withholds: str | None = None  # a pattern of the figures that are therefore not given


CAMERA_MOVES = Doubt(
    "The camera moves, so speed and step length are not given. Events, and angles against the "
    "vertical, may be off.",
    _DISTANCES,
)


def doubts(body: Body, movement: Movement, figures: dict[str, float]) -> list[Doubt]:
    return [
        *_about_the_keypoints(body),
        *_about_the_view(body),
        *_about_the_movement(body, movement, figures),
        *_about_the_skeleton(body),
    ]


def withhold(figures: dict[str, float], found: list[Doubt]) -> dict[str, float]:
    """The figures that are known, and that no doubt rules out."""
    patterns = [doubt.withholds for doubt in found if doubt.withholds]
    return {
        name: value
        for name, value in figures.items()
        if not np.isnan(value) and not any(re.search(pattern, name) for pattern in patterns)
    }


def _about_the_skeleton(body: Body) -> Iterator[Doubt]:
    lacking: dict[str, list[str]] = {}
    for angle, parts in FROM_THE_SIDE.items():
        if absent := [part.replace("_", " ") for part in parts if not body.has(part)]:
            lacking.setdefault(" or ".join(absent), []).append(angle)
    for parts_absent, names in lacking.items():
        yield Doubt(
            f"The skeleton has no {parts_absent}, so no {' or '.join(names)} angle is given."
        )
    if not body.has("big_toe"):
        yield Doubt(
            "Lift-offs, contact times and jumps need toes, which this skeleton lacks. "
            "The athlete model has them."
        )


def _about_the_keypoints(body: Body) -> Iterator[Doubt]:
    filled = body.share_filled(("hip", "knee", "ankle"))
    if filled > MOST_FILLED:
        yield Doubt(
            f"{filled:.0%} of the legs' keypoints were filled in, so no figure is given.",
            EVERYTHING,
        )
    # Seen from the side, bones keep their length however the person moves.
    shares = [
        length(body.segment(side, *ends))[body.side_on] / body.leg[body.side_on]
        for side in SIDES
        for ends in (("hip", "knee"), ("knee", "ankle"))
    ]
    errors = np.ravel([np.abs(share / max(median_of_known(share), 1e-9) - 1) for share in shares])
    if body.side_on.mean() < 0.5 or np.isnan(errors).all():
        return
    usual, worst_tenth = np.nanpercentile(errors, [50, 90])
    if usual > _UNSTEADY:
        yield Doubt(
            f"Thighs and shanks seem to change in length by {usual:.0%}, so the legs are not "
            "well tracked, or not seen from the side. No figure is given.",
            EVERYTHING,
        )
    elif worst_tenth > _ASTRAY:
        yield Doubt(
            f"At times a thigh or shank is over {_ASTRAY:.0%} too long or short, so the legs are "
            "not always well tracked. Extremes would be wrong, so no range of motion is given.",
            "_degrees|_range_",
        )


def _about_the_view(body: Body) -> Iterator[Doubt]:
    if (turned := 1 - body.side_on.mean()) > 0.1:
        yield Doubt(
            f"For {turned:.0%} of the time the person is not seen from the side, and then no "
            "flexion angle or step is given."
        )
    if body.face_on.mean() > 0.1:
        yield Doubt(
            "Angles from the front are those in the picture. Unless the person faces the camera "
            "squarely, a bent knee or hip reads as valgus or abduction."
        )
    if body.side_on.mean() > 0.1 and np.median(np.abs(body.turn[body.side_on])) > OBLIQUE:
        yield Doubt(
            "The side view is oblique, so flexion may be off by 10° or more, and speed and step "
            "length are not given.",
            _DISTANCES,
        )
    farthest, nearest = np.percentile(body.leg, [5, 95])
    if nearest > _NEARER * farthest:
        yield Doubt(
            "The person moves toward or away from the camera: their size changes by "
            f"{nearest / farthest - 1:.0%}. Speed and step length are not given.",
            _DISTANCES,
        )


def _about_the_movement(body: Body, movement: Movement, figures: dict) -> Iterator[Doubt]:
    if movement.activity == "none":
        yield Doubt("No steps and no whole jump were found. For slow motion, give --capture-fps.")
    strides = stride_times(gait_bouts(movement))
    if movement.gait and len(strides) < _FEW_STRIDES:
        count = f"{len(strides)} whole stride{'s' * (len(strides) != 1)}"
        yield Doubt(f"With {count}, a difference between left and right may be chance.")
    if len(strides) and np.ptp(np.percentile(strides, [25, 75])) > _IRREGULAR * np.median(strides):
        yield Doubt(
            "The strides are very uneven, as when left and right are confused, so their figures "
            "are not given. Check the events against the video.",
            _GAIT,
        )
    if movement.gait == "run" and figures["cadence_steps_per_min"] < _SLOWEST_RUN:
        yield Doubt(
            "This is too slow for running, so its figures are not given. For slow motion, give "
            "--capture-fps. For a walk, give --activity walk.",
            _GAIT,
        )
    for what, names, pattern in (
        (
            "contact",
            [f"{side}_contact_time_s" for side in SIDES],
            "(?<!jump_)(contact|flight)_time",
        ),
        ("jump", ["best_jump_flight_time_s"], "_jump_"),
        ("rebound", ["best_jump_contact_time_s"], "jump_contact"),
    ):
        frames = median_of_known([figures.get(name, np.nan) for name in names]) * body.fps
        if frames < FEWEST_FRAMES:
            yield Doubt(
                f"At {body.fps:.0f} frames a second, a {what} lasts under {FEWEST_FRAMES} frames, "
                "which is too few to time it. Film at a higher rate.",
                pattern,
            )
    if any(not jump.level and not np.isnan(jump.flight) for jump in movement.jumps):
        yield Doubt("A jump that lands higher or lower than it took off is given no height.")
