"""A user's changes to an analysis. `analyse` takes their times in seconds of keypoints.csv."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sepose.motion.analysis.events import Movement
from sepose.motion.analysis.jumps import Jump
from sepose.motion.analysis.rhythm import STEP_TIMES
from sepose.motion.analysis.steps import LIFT_OFF, STRIKE, Event, Pass
from sepose.motion.skeleton import SIDES

_NEAR = 0.25  # seconds within which an edit finds its event
_TOGETHER = 0.15  # seconds within which two feet land from a jump


class Trim(NamedTuple):
    """Analyse a person, or with None everybody, only within their trims."""

    person: int | None
    start: float
    end: float


class EventEdit(NamedTuple):
    """Move the event nearest `old` to `new`. With no `old` it is added; with no `new`, deleted."""

    person: int
    side: str
    kind: str  # strike or lift_off
    old: float | None
    new: float | None


Edit = Trim | EventEdit


def edited(
    movement: Movement, edits: Sequence[EventEdit], activity: str | None
) -> tuple[Movement, list[EventEdit]]:
    """The movement as the user has it, and the edits that fit nothing."""
    groups = [list(walk.events) for walk in movement.passes] + [j.events for j in movement.jumps]
    known, unused = len(groups), []
    for edit in edits:
        home = None
        if edit.old is not None:
            like = [(e, group) for group in groups for e in group if e[1:] == edit[1:3]]
            gaps = [abs(event.time - edit.old) for event, _ in like]
            if not min(gaps, default=np.inf) <= _NEAR:
                unused.append(edit)
                continue
            event, home = like[int(np.argmin(gaps))]
            home.remove(event)
        if edit.new is not None:
            home = _group_near(groups, edit.new) if home is None else home
            home[:] = [e for e in home if e[1:] != edit[1:3] or abs(e.time - edit.new) > _TOGETHER]
            home.append(Event(edit.new, edit.side, edit.kind))
    passes = [
        replace(w, events=sorted(own)) for w, own in zip(movement.passes, groups, strict=False)
    ]
    jumps = [
        _jump(own, j.level) for j, own in zip(movement.jumps, groups[len(passes) :], strict=False)
    ]
    for own in map(sorted, groups[known:]):
        strikes = np.array([event.time for event in own if event.kind == STRIKE])
        if len(strikes) and np.ptp(strikes) > _TOGETHER:
            kind = activity if activity in ("walk", "run") else movement.gait or "walk"
            passes.append(Pass(kind, strikes, own, 0, heading=1))
        else:
            jumps.append(_jump(own, level=True))
    passes = sorted((walk for walk in passes if walk.strikes), key=lambda walk: walk.events[0])
    jumps = sorted((jump for jump in jumps if jump.events), key=lambda jump: min(jump.events))
    return Movement(passes, jumps), unused


def _group_near(groups: list[list[Event]], time: float) -> list[Event]:
    """The pass or jump that a new event joins, or else a new one."""
    gaps = [min((abs(event.time - time) for event in group), default=np.inf) for group in groups]
    if min(gaps, default=np.inf) < STEP_TIMES[1] * 0.7:
        return groups[int(np.argmin(gaps))]
    groups.append([])
    return groups[-1]


def _jump(events: Sequence[Event], level: bool) -> Jump:
    times = {event[1:]: event.time for event in events}
    lift_offs, strikes = (
        np.array([times.get((side, kind), np.nan) for side in SIDES]) for kind in (LIFT_OFF, STRIKE)
    )
    return Jump(lift_offs, strikes, level)
