"""When each foot strikes the ground and lifts off, whatever the activity."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from sepose.motion.analysis.body import Body
from sepose.motion.analysis.jumps import Jump, find_jumps
from sepose.motion.analysis.steps import Event, Pass, find_passes

_SAME_EVENT = 0.15  # seconds
_ENOUGH = 4  # steps forward, which then count rather than any number backward


@dataclass(frozen=True)
class Movement:
    """What somebody does with their feet."""

    passes: list[Pass]
    jumps: list[Jump]

    @property
    def gait(self) -> str | None:
        """Whichever of 'walk' and 'run' has more steps."""
        steps = Counter(walk.activity for walk in self.passes for _ in walk.strikes)
        return max(sorted(steps), key=steps.__getitem__, default=None)

    @property
    def main(self) -> list[Pass]:
        """The passes that are summed up. Walks and runs are never averaged, nor both directions."""
        gait = self.gait
        forward, backward = (
            [walk for walk in self.passes if (walk.activity, walk.backward) == (gait, way)]
            for way in (False, True)
        )
        ahead, back = (sum(len(walk.strikes) for walk in way) for way in (forward, backward))
        return forward if ahead >= min(back, _ENOUGH) else backward

    @property
    def main_numbers(self) -> list[int]:
        """Their places among the passes, from 1."""
        main = set(map(id, self.main))
        return [number for number, walk in enumerate(self.passes, 1) if id(walk) in main]

    @property
    def activities(self) -> list[str]:
        found = {walk.activity for walk in self.passes}
        jumped = any(not np.isnan(jump.flight) for jump in self.jumps)
        return sorted(found, reverse=True) + ["jump"] * jumped

    def events(self) -> list[Event]:
        events = [
            event for whose in (self.passes, self.jumps) for one in whose for event in one.events
        ]
        # The step before a jump, or between two passes, is found twice.
        last: dict[tuple[str, str], float] = {}
        kept = []
        for event in sorted(events):
            if event.time - last.get(event[1:], -np.inf) > _SAME_EVENT:
                last[event[1:]] = event.time
                kept.append(event)
        return kept


def find_movement(body: Body, activity: str | None = None) -> Movement:
    """Look for steps and jumps, or only for `activity`."""
    body = body.for_timing()
    passes = find_passes(body, activity) if activity != "jump" else []
    jumps = find_jumps(body) if activity in (None, "jump") else []
    # A bounding stride has a flight too, and is still a step.
    spans = np.reshape([walk.passings[[0, -1]] for walk in passes], (-1, 2))
    moments = [np.fmin.reduce([*jump.lift_offs, *jump.strikes]) for jump in jumps]
    stepping = np.searchsorted(spans.ravel(), moments) % 2
    return Movement(passes, [jump for jump, step in zip(jumps, stepping, strict=True) if not step])
