"""The geometry of a page's plots. They are plain SVG, which prints and needs no script.

A timeline is cut into panels, which lie end to end on a screen and one below another on paper.
Across a panel, positions are percentages, so that it can be stretched. Heights are pixels.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sepose.motion.report.subject import EVENTS, Subject
from sepose.motion.skeleton import SIDES

ROW = 124
CYCLE_WIDTH, CYCLE_HEIGHT = 250, 130
_PANEL_SECONDS = 12
_TITLE, _MARGIN = 24, 6  # above and below a row's curves
_STEPS = (5, 10, 20, 30, 45, 90, 180)  # degrees between ticks


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    top: float
    bottom: float

    @classmethod
    def holding(cls, series: Iterable[np.ndarray], top: float, bottom: float) -> "Axis":
        values = np.concatenate([np.ravel(values) for values in series])
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        slack = max(0, 20 - (high - low)) / 2  # or a still joint's noise would look like motion
        return cls(low - slack, high + slack, top, bottom)

    def y(self, degrees: np.ndarray) -> np.ndarray:
        share = (degrees - self.low) / (self.high - self.low)
        return self.bottom + share * (self.top - self.bottom)

    @property
    def ticks(self) -> list[tuple[int, float]]:
        """Degrees and their heights."""
        least = (self.high - self.low) / 4.5
        step = next((step for step in _STEPS if step >= least), 360 * math.ceil(least / 360))
        degrees = step * np.arange(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return list(zip(degrees.tolist(), self.y(degrees).round(1).tolist(), strict=True))


class Bar(NamedTuple):
    """Something that lasts, in one of the lanes above the curves. `number` is its first frame's."""

    lane: str
    style: str
    x: float
    width: float
    number: int
    label: str


class Mark(NamedTuple):
    side: str
    kind: str
    x: float
    number: int


@dataclass
class Panel:
    """`curves` holds each angle's sides, as the path of its curve and that of its strikes."""

    ticks: list[tuple[float, float]]  # seconds and x
    curves: dict[str, dict[str, tuple[str, str]]]
    marks: list[Mark] = field(default_factory=list)
    bars: list[Bar] = field(default_factory=list)


class Timeline:
    """A subject's angles and events through the span that was measured."""

    def __init__(self, subject: Subject) -> None:
        self._subject, times = subject, subject.found.times
        self.start, self.end = times[subject.measured][[0, -1]].tolist()
        count = math.ceil((self.end - self.start) / _PANEL_SECONDS)
        self._seconds = (self.end - self.start) / max(count, 1)
        self.axes = {
            angle: Axis.holding(sides.values(), _TITLE, ROW - _MARGIN)
            for angle, sides in subject.angles.items()
        }
        # An event is drawn on its nearest frame, so that the playhead can stand on it.
        events = [(subject.place_at(e.time), e.side, e.kind) for e in subject.found.events]
        self._strikes = {side: np.zeros(len(times), bool) for side in (*SIDES, "")}
        for place, side, kind in events:
            self._strikes[side][place] |= kind == "strike"
        self.panels = [self._panel(index) for index in range(count)]
        lanes = set()
        for place, side, kind in events if count else ():
            index, x = self._where(times[place])
            self.panels[index].marks.append(Mark(side, kind, x, subject.numbers[place]))
            lanes |= {*SIDES}
        for lane, style, first, last, label in _lasting(subject, events) if count else ():
            (begins, start), (ends, end) = (self._where(times[place]) for place in (first, last))
            for index in range(begins, ends + 1):
                left, right = start if index == begins else 0, end if index == ends else 100
                width = round(max(right - left, 0.4), 2)
                bar = Bar(lane, style, left, width, subject.numbers[first], label)
                self.panels[index].bars.append(bar)
            lanes.add(lane)
        self.lanes = [lane for lane in ("tracking", *SIDES, "repetitions") if lane in lanes]

    def _where(self, time: float) -> tuple[int, float]:
        """A time's panel, and its x there."""
        along = min(max(time - self.start, 0) / self._seconds, len(self.panels))
        index = min(int(along), len(self.panels) - 1)
        return index, round(100 * (along - index), 2)

    def _panel(self, index: int) -> Panel:
        times, start = self._subject.found.times, self.start + index * self._seconds
        first, last = np.searchsorted(times, [start, start + self._seconds])
        within = slice(max(first - 1, 0), last + 1)
        x = 1000 * (times[within] - start) / self._seconds
        curves: dict[str, dict[str, tuple[str, str]]] = {}
        for angle, sides in self._subject.angles.items():
            for side, degrees in sides.items():
                y = self.axes[angle].y(degrees[within])
                struck = np.where(self._strikes[side][within], y, np.nan)
                curves.setdefault(angle, {})[side] = (_path(x, y), _path(x, struck))
        step = 1 if self._seconds > 4 else 0.5 if self._seconds > 1 else 0.1
        seconds = step * np.arange(math.ceil(start / step), (start + 0.97 * self._seconds) / step)
        places = (100 * (seconds - start) / self._seconds).round(2)
        return Panel(list(zip(seconds.round(1).tolist(), places.tolist(), strict=True)), curves)


def _lasting(
    subject: Subject, events: list[tuple[int, str, str]]
) -> Iterator[tuple[str, str, int, int, str]]:
    """Each bar's lane, style, first and last place, and label."""
    for span in subject.spans:
        label = f"{span.kind.capitalize()}: {span.reason}"
        yield "tracking", span.kind, span.first, span.last, label
    for side in SIDES:
        own = [(place, kind) for place, foot, kind in events if foot == side]
        for (first, began), (last, ended) in itertools.pairwise(own):
            if [began, ended] == [*EVENTS]:
                yield side, side, first, last, "On the ground"
    for count, ends in enumerate(subject.found.repetitions[["start", "end"]].to_numpy(float), 1):
        if np.isfinite(ends).all():
            first, last = map(subject.place_at, ends)
            yield "repetitions", "repetition", first, last, str(count)


class Cycle(NamedTuple):
    """The mean of some strides or repetitions, and a band of one standard deviation."""

    style: str
    cycles: int
    mean: str
    band: str


def cycle_chart(cycles: Mapping[str, np.ndarray]) -> tuple[Axis, list[Cycle]] | None:
    """For the (N, 101) degrees of each line, by its style."""
    cycles = {style: rows[np.isfinite(rows).all(1)] for style, rows in cycles.items()}
    if not (cycles := {style: rows for style, rows in cycles.items() if len(rows)}):
        return None
    edges = {s: rows.mean(0) + np.outer([-1, 0, 1], rows.std(0)) for s, rows in cycles.items()}
    axis, lines = Axis.holding(edges.values(), _MARGIN, CYCLE_HEIGHT - _MARGIN), []
    for style, degrees in edges.items():
        low, mean, high = axis.y(degrees)
        x = np.linspace(0, CYCLE_WIDTH, len(mean))
        band = _path(np.r_[x, x[::-1]], np.r_[low, high[::-1]])
        lines.append(Cycle(style, len(cycles[style]), _path(x, mean), band))
    return axis, lines


def _path(x: np.ndarray, y: np.ndarray) -> str:
    """An SVG path in tenths of these units, which is broken where `y` is missing."""
    known, parts = np.flatnonzero(np.isfinite(y)), []
    for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1) if known.size else ():
        points = np.round(10 * np.column_stack([x[run], y[run]])).astype(int)
        steps = np.diff(points, axis=0).ravel().tolist() or [0, 0]
        parts.append(f"M{points[0, 0]} {points[0, 1]}l{' '.join(map(str, steps))}")
    return "".join(parts).replace(" -", "-")
