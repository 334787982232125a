"""Finding the pieces of one person's track, to which the tracker gave different numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sepose.motion.refining.scales import body_sizes
from sepose.motion.refining.settings import Settings
from sepose.motion.track import Track

_TIP = 0.3  # seconds at the end of a piece, from which its velocity is taken
_SIZES = 1.4  # the most by which two pieces' sizes may differ
_RIVAL = 1.5  # a second candidate must miss by this many times more


@dataclass(frozen=True)
class _End:
    time: float
    pose: np.ndarray  # (K, 2)
    velocity: np.ndarray  # (2,)
    size: float


def find_joins(
    tracks: Mapping[int, Track], cuts: Sequence[float], settings: Settings
) -> dict[int, int]:
    """The number of the first piece, for each piece that carries another on.

    Only a clear match is joined, and none across the times of `cuts`: two people under one number
    are worse than one under two.
    """
    people = sorted(
        (person for person, track in tracks.items() if not np.isnan(track.points).all()),
        key=lambda person: tracks[person].first,
    )
    ends = [_ends(tracks[person]) for person in people]
    starts = np.array([tracks[person].times[0] for person in people])
    cuts = sorted(cuts)
    misses: dict[tuple[int, int], float] = {}
    for earlier, person in enumerate(people):
        last = tracks[person].times[-1]
        for later in range(*np.searchsorted(starts, [last, last + settings.join_gap], "right")):
            if np.ptp(np.searchsorted(cuts, [last, starts[later]], "right")) == 0:
                misses[earlier, later] = _miss(ends[earlier][1], ends[later][0])
    onward: dict[int, list[float]] = {}
    backward: dict[int, list[float]] = {}
    for (earlier, later), miss in misses.items():
        onward.setdefault(earlier, []).append(miss)
        backward.setdefault(later, []).append(miss)
    joins: dict[int, int] = {}
    for (earlier, later), miss in misses.items():
        alike = sum(other <= _RIVAL * miss for other in onward[earlier] + backward[later])
        if miss <= settings.join_reach and alike == 2:  # itself, in both lists
            joins[people[later]] = joins.get(people[earlier], people[earlier])
    return joins


def _ends(track: Track) -> tuple[_End, _End]:
    there = ~np.isnan(track.points).all((1, 2))
    times, points = track.times[there], track.points[there]
    sizes = body_sizes(times, points)

    def end(place: int) -> _End:
        tip = np.abs(times - times[place]) <= _TIP
        moves = np.diff(points[tip], axis=0) / np.diff(times[tip]).clip(1e-4)[:, None, None]
        moves = moves[~np.isnan(moves[..., 0])]
        velocity = np.median(moves, 0) if len(moves) else np.zeros(2)
        return _End(times[place], points[place], velocity, sizes[place])

    return end(0), end(-1)


def _miss(last: _End, first: _End) -> float:
    """In body sizes, how far each piece's motion would leave it from the other, at worst."""
    moves = first.pose - last.pose
    moves = moves[~np.isnan(moves[:, 0])]
    if len(moves) == 0 or not 1 / _SIZES <= first.size / last.size <= _SIZES:
        return np.inf
    expected = np.array([last.velocity, first.velocity])[:, None] * (first.time - last.time)
    misses = np.median(np.linalg.norm(moves - expected, axis=-1), 1)
    return float(misses.max() / max(first.size, last.size))
