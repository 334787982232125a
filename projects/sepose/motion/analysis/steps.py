"""Straight passes of walking and running, over ground or on a treadmill, and their events.

The ankles pass each other once in every step, while one foot is down. That foot's velocity is the
ground's, and a foot is down for as long as it keeps close to that velocity. Between two passings
the foot that lands is the one ahead, whatever a model calls it.
"""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sepose.motion.analysis.body import END_ON, Body
from sepose.motion.analysis.rhythm import SHUFFLE, leg_gap, runs_of_passings
from sepose.motion.analysis.signals import (
    between,
    first_fall,
    length,
    mean_of_known,
    median_of_known,
)
from sepose.motion.skeleton import SIDES

STRIKE, LIFT_OFF = "strike", "lift_off"
_SLOWEST = 0.25  # leg lengths a second
# A foot is down below these shares of the body's speed over the ground.
_HEEL_SPEED = 0.6
_TOE_SPEED = {"walk": 0.8, "run": 0.4}
_DOUBLE_SUPPORT = 0.1  # of a step; about a fifth in a walk, and under zero in a run
_FASTEST_WALK = 142  # steps a minute, where nothing else tells a walk from a run
_RUN_LAG = 0.2  # of a step
_STANCE, _BOUND = 0.91, 0.1  # leg lengths: the straighter leg's reach, and the hips' rise
_STEP_WIDTH = 0.18  # leg lengths
_DOWN = 0.25  # of a step on either side of a passing, for which even a runner's foot is down
_ACROSS = 0.5  # leg lengths by which the feet must swing across the picture to be timed there
_CREEP = 0.12  # of the body's speed, by which a foot on still ground seems to move
_ASTRAY = 0.25  # of a step, from where the rhythm puts a strike
_CONFUSED = 0.1  # leg lengths by which the wrong foot is ahead
_SIDED = 0.5  # the labels' agreement with an alternation, from 0 for chance to 1
_NEARING = 0.03  # of the person's size, in each step
_TREADING = 0.05  # leg lengths: the mean gap of steps on the spot, which swaying does not reach
_CLIMB = 0.5  # leg lengths, by which the hips do not rise within a step or two
_ON_THE_SPOT = (3, 6)  # the fewest passings, from the side and from the front


class Event(NamedTuple):
    time: float
    side: str
    kind: str


@dataclass(frozen=True)
class Pass:
    """Unbroken walking or running, with no turn. Speeds are in leg lengths a second."""

    activity: str
    passings: np.ndarray  # the times at which the ankles pass, which part the steps
    events: list[Event]
    turn: float  # 0 from the side, and 1 from the front or the back
    backward: bool = False
    sided: bool = True  # whether left and right can be told apart
    heading: int = 0  # 1 toward the picture's right, or -1
    ground_speed: float = np.nan  # against the heading: a treadmill's, or a following camera's
    confused: list[int] = field(default_factory=list)  # frames in which the legs are exchanged

    @property
    def end_on(self) -> bool:
        """From the front or the back, steps can be counted but not closely timed."""
        return self.heading == 0

    @property
    def strikes(self) -> list[Event]:
        return [event for event in self.events if event.kind == STRIKE]

    @property
    def step_time(self) -> float:
        return median_of_known(np.diff(self.passings))


def find_passes(body: Body, activity: str | None = None) -> list[Pass]:
    """`activity` is 'walk' or 'run', or by default found for each pass."""
    passes, gap = [], leg_gap(body)
    hips = body.middle("hip")[:, :2]
    for passings in runs_of_passings(body, gap):
        span = between(body.times, *passings[[0, -1]])
        if _pedals(body, passings, hips[:, 1]):
            continue
        edges = np.r_[2 * passings[0] - passings[1], passings, 2 * passings[-1] - passings[-2]]
        turn = float(np.median(body.turn[span]))
        swing = np.ptp(body.across("ankle")[span, 0] / body.leg[span])
        found = None
        if abs(turn) < END_ON or swing > _ACROSS:
            found = _across(body, edges, activity, hips)
        if abs(turn) > END_ON and not found:
            found = _end_on(body, edges, turn, activity, gap)
        if found and len(found.strikes) > 1:
            passes.append(found)
    return passes


def _pedals(body: Body, passings: np.ndarray, hips: np.ndarray) -> bool:
    """On foot, one leg is always nearly straight, except while the hips bound through the air."""
    frames = body.frames_at(passings)
    steps = [slice(first, last + 1) for first, last in itertools.pairwise(frames)]
    reach = median_of_known([body.reach[:, step].max(0).min() for step in steps])
    bound = median_of_known([np.ptp(hips[step]) / body.leg[step.start] for step in steps])
    return reach + min(bound, _BOUND) < _STANCE


def _alternation(lead: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, bool]:
    """The sign that the left foot's `lead` should have in each frame, and if it mostly does."""
    signs = (-1) ** steps
    agreement = np.nansum(lead * signs) / max(np.nansum(np.abs(lead)), 1e-9)
    return signs * (1 if agreement > 0 else -1), bool(abs(agreement) > _SIDED)


def _across(
    body: Body, edges: np.ndarray, activity: str | None, all_hips: np.ndarray
) -> Pass | None:
    """A pass that is seen from the side, or obliquely."""
    passings, span = edges[1:-1], between(body.times, edges[0] - 0.1, edges[-1] + 0.1)
    times, leg, frames = body.times[span], body.leg[span], body.frames_at(passings) - span.start
    parts = ("ankle", "heel", "big_toe")
    feet = np.array([[body[f"{side}_{part}"][span] for side in SIDES] for part in parts])
    feet[:, :, body.turning[span]] = np.nan
    lead = (feet[0, 0, :, 0] - feet[0, 1, :, 0]) / leg - _STEP_WIDTH * body.turn[span]
    signs, sided = _alternation(lead, np.searchsorted(passings, times))
    confused = (lead * signs < -_CONFUSED) & (times > edges[0]) & (times < edges[-1])
    feet[:, :, confused] = feet[:, ::-1][:, :, confused]
    ankles, heels, toes = np.moveaxis(body.velocity(np.moveaxis(feet, 2, 0), span), 0, 2)
    rears, soles = mean_of_known([ankles, heels]), np.where(np.isnan(toes), ankles, toes)

    rightward = (signs[np.searchsorted(times, passings, "right")] < 0).astype(int)
    drift = float(mean_of_known(body.velocity(all_hips[span], span)[frames[0] : frames[-1] + 1, 0]))
    heading, ground = _way_and_ground(soles[..., 0], feet[0, ..., 1], frames, rightward, drift)
    speed = heading * (drift - ground)
    # Legs that swing in the air also pass each other, but seldom for long, or as far as they go.
    on_the_spot = -heading * ground > speed / 2
    stride = speed * np.median(np.diff(passings)) / np.fmax.reduce(np.abs(lead))
    if not (speed > _SLOWEST and stride > 0.5) or heading * ground > speed / 2:
        return None
    hoisted = np.nanmax(all_hips[span, 1]) - np.nanmin(all_hips[span, 1]) > _CLIMB * leg.mean()
    if (on_the_spot or hoisted) and len(passings) < _ON_THE_SPOT[0]:
        return None

    # A backward step is a forward one played in reverse: the toe lands, and the heel leaves.
    backward = bool(heading * body.facing[span][frames].mean() < 0)
    heel = heading * (rears[..., 0] - ground) / speed
    toe = length((soles if backward else toes) - [ground, 0]) / speed
    ahead = (np.r_[1 - rightward[0], rightward] + (heading < 0)) % 2
    steps, ends = [between(times, *pair) for pair in itertools.pairwise(edges)], {}
    for kind, level in _TOE_SPEED.items():
        landing, leaving = ((heel, _HEEL_SPEED), (toe, level))[:: -1 if backward else 1]
        ends[kind] = np.array(
            [
                (
                    _end_of_swing(times[step], landing[0][side, step], landing[1]),
                    _end_of_swing(times[step][::-1], leaving[0][1 - side, step][::-1], leaving[1]),
                )
                for side, step in zip(ahead, steps, strict=True)
            ]
        )
    # Both feet down is a surer sign than the hips, which rise by only a few pixels.
    overlap = median_of_known(np.diff(ends["run"])[:, 0] / np.diff(edges))
    kind = activity or (
        "walk" if overlap > _DOUBLE_SUPPORT else _walk_or_run(all_hips[span, 1], frames)
    )
    widest = np.array([np.fmax.reduce(np.abs(lead[step]), initial=0) for step in steps])
    ends[kind][widest < SHUFFLE * np.median(widest)] = np.nan  # as before the first step
    strikes, lift_offs = ends[kind].T
    strikes = _in_time(strikes, edges)
    events = events_of(strikes, ahead, STRIKE) + events_of(lift_offs, 1 - ahead, LIFT_OFF)
    # Perspective turns a body at the picture's sides, so the path's own slant is the least.
    turn = float(np.percentile(np.abs(body.turn[span]), 10))
    mixed = (span.start + np.flatnonzero(confused)).tolist()
    return Pass(
        kind, passings, sorted(events), turn, backward, sided, heading, -heading * ground, mixed
    )


def _way_and_ground(
    speeds: np.ndarray, heights: np.ndarray, frames: np.ndarray, rightward: np.ndarray, drift: float
) -> tuple[int, float]:
    """Which way the person goes, and the ground's velocity to the picture's right.

    The feet have (2, T) `speeds` and `heights`, and the hips a `drift`. In each of the `frames`,
    one foot goes `rightward` of the other. It is in the air if the other is still, or lower.
    """
    half = max(round(_DOWN * np.median(np.diff(frames))), 1)
    around = np.clip(frames + np.arange(-half, half + 1)[:, None], 0, speeds.shape[1] - 1)
    grounds = {way: median_of_known(speeds[rightward ^ (way > 0), around]) for way in (1, -1)}
    planted = [way for way, ground in grounds.items() if abs(ground) < way * (drift - ground) / 3]
    higher = np.nansum(heights[rightward, frames] - heights[1 - rightward, frames]) > 0
    way = planted[0] if planted else 1 if higher else -1
    return way, grounds[way] if abs(grounds[way]) > _CREEP * abs(drift) else 0.0


def _in_time(strikes: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Every step between two passings was taken, even one whose foot was not seen to stop."""
    lengths = np.diff(edges)
    usual = edges[:-1] + median_of_known((strikes - edges[:-1]) / lengths) * lengths
    astray = (np.abs(strikes - usual) > _ASTRAY * lengths) & ((~np.isnan(strikes)).sum() > 3)
    usual[[0, -1]] = np.nan
    return np.where(astray | np.isnan(strikes), usual, strikes)


def _end_on(
    body: Body, edges: np.ndarray, turn: float, activity: str | None, gap: np.ndarray
) -> Pass | None:
    """A pass that is seen from the front or the back. A foot lands when the gap is widest."""
    passings, span = edges[1:-1], between(body.times, edges[0], edges[-1])
    times, sizes = body.times[span], body.leg[body.frames_at(passings[[0, -1]])]
    nearing = np.log(sizes[1] / sizes[0]) / (len(passings) - 1)
    travels = abs(nearing) > _NEARING and abs(nearing) * (len(passings) - 1) > 3 * _NEARING
    treads = len(passings) >= _ON_THE_SPOT[1] and np.nanmean(np.abs(gap[span])) > _TREADING
    if not (travels or treads):
        return None
    backward = bool(nearing * turn < -_NEARING)
    kind = activity or ("run" if 60 / np.median(np.diff(passings)) > _FASTEST_WALK else "walk")
    apart = body.across("ankle")[span]
    # Without depth, the nearer foot is the lower in the picture, and so is a runner's as it lands.
    toward = -np.sign(turn) if backward else np.sign(turn)
    lead = toward * apart[:, 2] if body.deep else -apart[:, 1] * (toward if kind == "walk" else 1)
    steps = np.searchsorted(passings, times)
    signs, sided = _alternation(lead - mean_of_known(lead), steps)
    weights = np.nan_to_num(np.where(body.turning[span], 0, gap[span])) ** 2
    sums = np.bincount(steps, weights, len(edges) - 1)
    strikes = np.bincount(steps, weights * times, len(sums)) / np.where(sums > 0, sums, np.nan)
    for end in (0, -1):  # a step that is cut short, or a foot that only comes to rest
        whole = body.times[0] <= edges[end] <= body.times[-1] and sums[end] > np.median(sums) / 4
        strikes[end] = strikes[end] if whole else np.nan
    if kind == "run":  # a runner's heel is highest a little after the other foot has landed
        strikes = np.maximum(strikes - _RUN_LAG * np.diff(edges), body.times[0])
    ahead = (np.arange(len(sums)) + steps[0] + (signs[0] < 0)) % 2
    return Pass(kind, passings, events_of(strikes, ahead, STRIKE), 1, backward, sided)


def events_of(moments: np.ndarray, sides: Iterable[int], kind: str) -> list[Event]:
    """Those that are known. `sides` are places in SIDES."""
    pairs = zip(moments.tolist(), sides, strict=True)
    return [Event(time, SIDES[side], kind) for time, side in pairs if not np.isnan(time)]


def _walk_or_run(heights: np.ndarray, passings: np.ndarray) -> str:
    """As the ankles pass, a walker's hips are at their highest, and a runner's are low."""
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
