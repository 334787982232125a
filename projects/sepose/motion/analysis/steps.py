"""Steps in walking and running, seen from the side, over ground or on a treadmill.

The ankles pass each other once in every step, while one foot is down. That foot's velocity is the
ground's, and a foot is down for as long as it keeps close to that velocity.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sepose.motion.analysis.body import Body, length
from sepose.motion.analysis.signals import between, first_fall, mean_of_known, median_of_known
from sepose.motion.skeleton import SIDES

_PARTED = 0.12  # leg lengths between the ankles, on each side of a true passing
_STEP_TIMES = (0.15, 1.5)  # seconds, from sprinting to a shuffle
_SLOWEST = 0.25  # leg lengths a second
# A foot is down below these shares of the body's speed over the ground.
_STRIKE_SPEED = 0.6
_LIFT_OFF_SPEED = {"walk": 0.8, "run": 0.4}
_DOUBLE_SUPPORT = 0.1  # of a step; about a fifth in a walk, and under zero in a run


@dataclass(frozen=True)
class Bout:
    """Unbroken walking or running. Times are (passings + 1,) seconds, NaN where one was not seen.

    In step i, the foot `landing[i]` strikes, and the other lifts off.
    """

    activity: str
    passings: np.ndarray  # the times at which the ankles pass, which part the steps
    landing: np.ndarray  # indices into SIDES
    strikes: np.ndarray
    lift_offs: np.ndarray
    speed: float  # over the ground, in leg lengths a second
    ground_speed: float  # backwards in the picture: a treadmill's, or a following camera's


def find_bouts(body: Body, activity: str | None = None) -> list[Bout]:
    """`activity` is 'walk' or 'run', or by default found for each bout."""
    forward = np.column_stack([body.facing, np.ones(len(body.times))])
    hips = body.velocity(body.middle("hip")) * forward
    ankles, heels, toes = (
        np.array([body.velocity(body[f"{side}_{part}"]) * forward for side in SIDES])
        for part in ("ankle", "heel", "big_toe")
    )
    rears, soles = mean_of_known([ankles, heels]), np.where(np.isnan(toes), ankles, toes)
    bouts = []
    for frames, swinging, passings in _alternations(body):
        span = slice(frames[0], frames[-1] + 1)
        ground = median_of_known(soles[1 - swinging, frames, 0])
        speed = float(mean_of_known(hips[span, 0])) - ground
        # Legs that swing in the air also pass each other, but seldom for long.
        on_the_spot = -ground > speed / 2
        if not speed > _SLOWEST or ground > speed / 2 or (on_the_spot and len(frames) < 3):
            continue
        edges = np.r_[2 * passings[0] - passings[1], passings, 2 * passings[-1] - passings[-2]]
        landing = np.r_[1 - swinging[0], swinging]
        strikes = np.full(len(landing), np.nan)
        lift_offs = {kind: strikes.copy() for kind in _LIFT_OFF_SPEED}
        for step, side in enumerate(landing):
            within = between(body.times, edges[step], edges[step + 1])
            times = body.times[within]
            rear = rears[side, within, 0] - ground
            strikes[step] = _end_of_swing(times, rear / speed, _STRIKE_SPEED)
            toe = length(toes[1 - side, within] - [ground, 0])
            for kind, level in _LIFT_OFF_SPEED.items():
                lift_offs[kind][step] = _end_of_swing(times[::-1], toe[::-1] / speed, level)
        # Both feet down is a surer sign than the hips, which rise by only a few pixels.
        overlap = median_of_known((lift_offs["run"] - strikes) / np.diff(edges))
        kind = activity or ("walk" if overlap > _DOUBLE_SUPPORT else _walk_or_run(body, frames))
        if (~np.isnan(strikes)).sum() > 1:
            bouts.append(Bout(kind, passings, landing, strikes, lift_offs[kind], speed, -ground))
    return bouts


def _alternations(body: Body) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each run of passings at a stepping pace: their frames, swinging sides and times."""
    lead = body.facing * (body["left_ankle"] - body["right_ankle"])[:, 0] / body.leg
    parted = np.flatnonzero(np.abs(lead) > _PARTED)
    lowest = np.fmin(body["left_ankle"][:, 1], body["right_ankle"][:, 1])
    on_a_leg = (body.middle("hip")[:, 1] - lowest) / body.leg > 0.6
    run: list[tuple[int, int, float]] = []
    for change in np.flatnonzero(np.diff(np.sign(lead[parted]))):
        span = slice(parted[change], parted[change + 1] + 1)
        time = first_fall(body.times[span], lead[span] * np.sign(lead[span.start]), 0)
        frame = span.start + np.abs(body.times[span] - np.nan_to_num(time)).argmin()
        side = int(lead[span.start] > 0)
        if np.isnan(time) or not (body.side_on[frame] and on_a_leg[frame]):
            continue
        if run and not (
            _STEP_TIMES[0] < time - run[-1][2] < _STEP_TIMES[1]
            and side != run[-1][1]
            and body.facing[frame] == body.facing[run[-1][0]]
        ):
            yield from _if_several(run)
            run = []
        run.append((frame, side, time))
    yield from _if_several(run)


def _if_several(run: list) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    if len(run) > 1:
        frames, sides, times = map(np.array, zip(*run, strict=True))
        yield frames, sides, times


def _walk_or_run(body: Body, passings: np.ndarray) -> str:
    """As the ankles pass, a walker's hips are at their highest, and a runner's are low."""
    heights = body.middle("hip")[:, 1]
    rises = [
        (heights[start] + heights[end]) / 2 - mean_of_known(heights[start : end + 1])
        for start, end in itertools.pairwise(passings)
    ]
    return "run" if median_of_known(rises) < 0 else "walk"


def _end_of_swing(times: np.ndarray, speeds: np.ndarray, level: float) -> float:
    """When a foot that has outrun the body slows to `level` times the body's speed."""
    swinging = np.flatnonzero(speeds > 1)
    if len(swinging) == 0:
        return np.nan
    return first_fall(times[swinging[0] :], speeds[swinging[0] :], level)
