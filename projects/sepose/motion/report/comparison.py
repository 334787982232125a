"""What has changed from one recording to another."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sepose.motion.analysis.figures import FIGURES, Figure
from sepose.motion.report.subject import Subject, activity_in_words, nearest
from sepose.motion.report.tables import write_csv
from sepose.motion.results.table import cell
from sepose.motion.skeleton import SIDES


class Change(NamedTuple):
    """`interval` is the half-width of the change's 95% interval, or NaN if it has none."""

    figure: Figure
    part: str  # left, right, asymmetry or ''
    column: str
    before: float
    after: float
    interval: float

    @property
    def change(self) -> float:
        return self.after - self.before

    @property
    def is_clear(self) -> bool:
        return abs(self.change) > self.interval


@dataclass(frozen=True)
class Comparison:
    """The main person of each recording."""

    after: Subject
    before: Subject

    @cached_property
    def changes(self) -> list[Change]:
        """Of each figure that both recordings give."""
        after, before, changes = self.after.found, self.before.found, []
        for figure in FIGURES:
            columns = {side: figure.column(side) for side in (SIDES if figure.sided else [""])}
            columns |= {"asymmetry": figure.asymmetry} if figure.compared else {}
            # Each view errs in its own way, which the spread from step to step does not show.
            alike = after.view.name == before.view.name or figure.unit != "°"
            for part, column in columns.items():
                if column in after.figures and column in before.figures:
                    spreads = (found.intervals.get(column, math.nan) for found in (after, before))
                    interval = math.hypot(*spreads) if alike else math.nan
                    values = before.figures[column], after.figures[column]
                    changes.append(Change(figure, part, column, *values, interval))
        return changes

    @property
    def notes(self) -> list[str]:
        after, before, notes = self.after.found, self.before.found, []
        if after.activity != before.activity:
            was, now = (activity_in_words(found.activity).lower() for found in (before, after))
            notes.append(f"The recordings show different things: {was} before, and {now} now.")
        if after.view.name != before.view.name:
            notes.append(
                f"The view was {before.view.name} before and is {after.view.name} now. That alone "
                "changes angles, so their changes have no interval."
            )
        return notes

    def partners(self) -> np.ndarray:
        """For each of the later frames, the earlier table's frame at the same point of a cycle."""
        times, earlier = self.after.found.times, self.before.found.times
        ours, theirs = self.after.cycles, self.before.cycles
        if not (len(ours) and len(theirs) and ours.shape[1] == theirs.shape[1]):
            ours = times[None, self.after.measured][:, :1]
            theirs = earlier[None, self.before.measured][:, :1]
        matched, starts = np.empty_like(times), np.searchsorted(times, ours[1:, 0])
        for count, places in enumerate(np.split(np.arange(len(times)), starts)):
            moments, now = ours[count], times[places]
            outside = now - now.clip(moments[0], moments[-1])  # where both run at their own speed
            matched[places] = np.interp(now, moments, theirs[count % len(theirs)]) + outside
        return self.before.track.first + nearest(earlier, matched)

    def write(self, path: Path) -> None:
        rows = (
            (c.column, *map(cell, (c.before, c.after, c.change, c.interval))) for c in self.changes
        )
        write_csv(path, ("figure", "before", "after", "change", "interval"), rows)
