"""One person, as a page or a shared video shows them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sepose.motion.analysis.clip import Analysis
from sepose.motion.analysis.edits import EventEdit
from sepose.motion.analysis.figures import ANGLES, sides_of
from sepose.motion.analysis.findings import Findings
from sepose.motion.results.trust import CORRECTED, Moment, PersonTrust
from sepose.motion.skeleton import side_of
from sepose.motion.track import Track

_LEG_ANGLES = ("knee", "hip", "ankle")
_SEGMENTS = ("thigh", "shank")  # which mostly repeat the hip and the knee
_OFTEN = 0.2  # of the frames, in which an angle must be known to be shown unasked
_ACTIVITIES = {"walk": "walking", "run": "running", "jump": "jumping", "none": "no steps or jumps"}
EVENTS = {"strike": "strike", "lift_off": "lift-off"}


class Span(NamedTuple):
    """A moment of the trust report or an edited event, as places in a subject's frames."""

    kind: str
    reason: str
    first: int
    last: int


def activity_in_words(activity: str) -> str:
    return " and ".join(_ACTIVITIES.get(name, name) for name in activity.split("+")).capitalize()


def nearest(times: np.ndarray, wanted: float | np.ndarray) -> np.ndarray:
    """The places in increasing `times` that are closest to those `wanted`."""
    return np.searchsorted((times[1:] + times[:-1]) / 2, wanted)


@dataclass(frozen=True)
class Subject:
    """A *place* counts this person's frames from 0, and a *number* is a frame's in the source."""

    analysis: Analysis
    person: int
    track: Track
    chosen: Sequence[str] = ()

    @classmethod
    def everybody(cls, analysis: Analysis) -> list["Subject"]:
        """The main person is first."""
        tracks = analysis.results.tracks()
        return [cls(analysis, person, tracks[person]) for person in analysis.people]

    @property
    def found(self) -> Findings:
        return self.analysis.people[self.person]

    @property
    def numbers(self) -> np.ndarray:
        return self.analysis.results.table.numbers[self.track.frames]

    def place_at(self, time: float) -> int:
        return int(nearest(self.found.times, time))

    @cached_property
    def measured(self) -> slice:
        """The places from the first angle to the last, which leaves out what was trimmed."""
        known = np.flatnonzero(np.isfinite([*self.found.angles.values()]).any(0))
        first, last = known[[0, -1]].tolist() if known.size else (0, len(self.numbers) - 1)
        return slice(first, last + 1)

    @cached_property
    def angles(self) -> dict[str, dict[str, np.ndarray]]:
        """The degrees of each angle that was ever measured, by side. The trunk's side is ''."""
        known = {n: values for n, values in self.found.angles.items() if np.isfinite(values).any()}
        sided = {a: {side_of(n) or "": known[n] for n in sides_of(a) if n in known} for a in ANGLES}
        return {angle: sides for angle, sides in sided.items() if sides}

    @cached_property
    def shown(self) -> list[str]:
        """The angles that are `chosen`, or else up to three that say most, with the best first."""
        if self.chosen:
            return list(self.chosen)
        joints = list(map(str, self.found.repetitions["joint"]))
        usual = [joint.removeprefix(f"{side_of(joint)}_") for joint in joints]
        usual += _LEG_ANGLES if self.found.events else ()
        spreads = {}
        for angle, sides in self.angles.items():
            degrees = np.array([*sides.values()])[:, self.measured]
            if np.isfinite(degrees).any(0).mean() > _OFTEN and angle not in _SEGMENTS:
                spreads[angle] = np.ptp(np.nanpercentile(degrees, [5, 95]))
        widest = sorted(spreads, key=lambda angle: -spreads[angle])
        moving = [angle for angle in widest if spreads[angle] >= spreads[widest[0]] / 4]
        best = [angle for angle in dict.fromkeys(usual + moving) if angle in spreads]
        return (best or list(self.angles))[:3]

    @cached_property
    def trust(self) -> PersonTrust | None:
        trust = self.analysis.results.trust
        return next((p for p in trust.people if p.person == self.person), None) if trust else None

    @cached_property
    def spans(self) -> list[Span]:
        """Those that touch what was measured."""
        moments = [*(self.trust.moments if self.trust else ()), *self._edited_events()]
        spans = [
            Span(m.kind, m.reason, *nearest(self.track.times, np.array([m.start, m.end])).tolist())
            for m in moments
        ]
        return [s for s in spans if s.last >= self.measured.start and s.first < self.measured.stop]

    def _edited_events(self) -> Iterator[Moment]:
        for edit in self.analysis.edits:
            if isinstance(edit, EventEdit) and edit.person == self.person:
                verb = "added" if edit.old is None else "deleted" if edit.new is None else "moved"
                reason = f"you {verb} a {edit.side} {EVENTS[edit.kind]}"
                time = next(time for time in (edit.new, edit.old) if time is not None)
                yield Moment(time, time, reason, CORRECTED)

    @cached_property
    def cycles(self) -> np.ndarray:
        """(N, M) times of the same M moments in each repetition, stride or jump."""
        moments = self.found.strides
        if self._repeated == "repetitions":
            moments = self.found.repetitions[["start", "turn", "end"]].to_numpy(float)
        elif self._repeated == "jumps":
            flights = self.found.jumps[["take_off", "flight_time_s"]].to_numpy(float)
            moments = flights[:, :1] + flights[:, 1:] * [0, 0.5, 1]
        return moments[np.isfinite(moments).all(1)]

    @property
    def _repeated(self) -> str:
        """Whichever there are most of."""
        return max(("strides", "repetitions", "jumps"), key=lambda n: len(getattr(self.found, n)))

    def key_moments(self) -> list[tuple[int, str]]:
        """The places and names of a few frames that stand for the whole clip."""
        found, middle = self.found, len(self.cycles) // 2
        if len(self.cycles) and self._repeated == "repetitions":
            words = (f"Repetition {middle + 1}: {word}" for word in ("start", "turn", "end"))
            moments = list(zip(self.cycles[middle], words, strict=True))
        elif len(self.cycles) and self._repeated == "jumps":
            longest = self.cycles[np.ptp(self.cycles, axis=1).argmax()]
            moments = list(zip(longest, ("Take-off", "Top of the jump", "Landing"), strict=True))
        elif len(self.cycles):
            start, end = self.cycles[middle] - 1e-6  # for rounding
            events = (event for event in found.events if start <= event.time < end)
            moments = [(e.time, f"{e.side.capitalize()} {EVENTS[e.kind]}") for e in events]
        else:
            moments = []
            for angle in self.shown[:2]:
                degrees, label = np.fmax.reduce([*self.angles[angle].values()]), ANGLES[angle].label
                moments.append((found.times[np.nanargmin(degrees)], f"Least {label.lower()}"))
                moments.append((found.times[np.nanargmax(degrees)], f"Most {label.lower()}"))
        return sorted({self.place_at(time): name for time, name in moments}.items())
