"""When each foot strikes the ground and lifts off, whatever the activity."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sepose.motion.analysis.body import Body
from sepose.motion.analysis.jumps import Jump, find_jumps
from sepose.motion.analysis.steps import Bout, find_bouts
from sepose.motion.skeleton import SIDES

ACTIVITIES = ("walk", "run", "jump")
STRIKE, LIFT_OFF = "strike", "lift_off"
_SAME_EVENT = 0.15  # seconds


class Event(NamedTuple):
    time: float
    side: str
    kind: str


@dataclass(frozen=True)
class Movement:
    """What somebody does with their feet."""

    bouts: list[Bout]
    jumps: list[Jump]

    @property
    def gait(self) -> str | None:
        """Whichever of 'walk' and 'run' has more steps."""
        steps = [bout.activity for bout in self.bouts for _ in bout.passings]
        return max(sorted(set(steps)), key=steps.count, default=None)

    @property
    def activity(self) -> str:
        """Such as 'walk', 'run+jump' or 'none'."""
        found = {bout.activity for bout in self.bouts}
        found |= {"jump" for jump in self.jumps if not np.isnan(jump.flight)}
        return "+".join(name for name in ACTIVITIES if name in found) or "none"

    def events(self) -> list[Event]:
        events = []
        for bout in self.bouts:
            for side, strike, lift in zip(bout.landing, bout.strikes, bout.lift_offs, strict=True):
                events += [
                    Event(strike, SIDES[side], STRIKE),
                    Event(lift, SIDES[1 - side], LIFT_OFF),
                ]
        for jump in self.jumps:
            for side, strike, lift in zip(SIDES, jump.strikes, jump.lift_offs, strict=True):
                events += [Event(strike, side, STRIKE), Event(lift, side, LIFT_OFF)]
        # The step before a jump, or between two bouts, is found twice.
        last: dict[tuple[str, str], float] = {}
        kept = []
        for event in sorted(event for event in events if not np.isnan(event.time)):
            if event.time - last.get(event[1:], -np.inf) > _SAME_EVENT:
                last[event[1:]] = event.time
                kept.append(event)
        return kept


def find_movement(body: Body, activity: str | None = None) -> Movement:
    """Look for steps and jumps, or only for `activity`."""
    body = body.for_timing()
    bouts = find_bouts(body, activity) if activity != "jump" else []
    jumps = find_jumps(body) if activity in (None, "jump") else []
    # A bounding stride has a flight too, and is still a step.
    spans = np.reshape([bout.passings[[0, -1]] for bout in bouts], (-1, 2))
    moments = [np.fmin.reduce([*jump.lift_offs, *jump.strikes]) for jump in jumps]
    stepping = np.searchsorted(spans.ravel(), moments) % 2
    return Movement(bouts, [jump for jump, step in zip(jumps, stepping, strict=True) if not step])
