"""What the user's corrections ask of each person and point in a table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from sepose.errors import InputError
from sepose.motion.refining.corrections import OF_THE_ANALYSIS, Correction
from sepose.motion.refining.sides import paired_joints
from sepose.motion.skeleton import plain_name
from sepose.motion.track import Table

SWAP, BLANK = 1, 2  # bits that say what the user asked for a point
_REACH = 0.15  # seconds on each side through which a moved joint draws its path along


def apply_corrections(
    table: Table, corrections: Sequence[Correction], pieces: Mapping[int, tuple[int, slice]]
) -> Table:
    """The table with its people corrected, and with SWAP and BLANK as its marks.

    The last two channels of its poses are spare, and gain the x and y to which a joint was moved.
    Sides are swapped later, since the user is correcting what the automatic repair showed them.
    `pieces` gives the person and frames of each number that was joined to another.
    """
    people, asked = table.person_of.copy(), np.zeros(table.poses.shape[:2], np.uint8)
    yielding = np.zeros(len(people), bool)  # rows that lose if their person has another
    poses = table.poses.copy()
    moved = poses[..., -2:]
    free = max([people.max(initial=-1), *pieces]) + 1
    for correction in corrections:
        action, span = correction.action, frames_in_span(table, correction)[table.frame_of]
        numbers, rows = [], []
        for person in correction.people:
            number, frames = pieces.get(person, (person, slice(0, len(table.times))))
            if not (people == number).any():
                raise InputError(f"{correction.place}: there is no person {person}")
            within = (frames.start <= table.frame_of) & (table.frame_of < frames.stop)
            numbers.append(number)
            rows.append((people == number) & within & span)
        needed = rows if action == "swap people" else rows[-1:] or [span]
        if not np.any(needed):
            who = f"person {person} is in no frame" if rows else "nobody is in any frame"
            raise InputError(f"{correction.place}: {who} of that span")
        if action == "merge":
            people[rows[1]], yielding[rows[1]] = numbers[0], True
        elif action == "swap people":
            people[rows[0]], people[rows[1]] = numbers[::-1]
        elif action == "split":
            people[rows[0]], free = free, free + 1
        elif action.startswith("swap"):
            pairs = _paired(table, correction)
            these, twins = (np.ix_(rows[0], order.ravel()) for order in (pairs, pairs[::-1]))
            asked[these] ^= SWAP
            moved[these] = moved[twins]  # they stay where they were put, under the other name
        elif action == "move":
            these = np.ix_(rows[0], _named(table, correction))
            asked[these], moved[these] = asked[these] & SWAP, correction.to
        elif action not in OF_THE_ANALYSIS:
            these = np.ix_(rows[0], _named(table, correction))
            asked[these], moved[these] = asked[these] | BLANK, np.nan
    empty = (np.isnan(poses[..., 0]) | (asked & BLANK > 0)).all(1)
    order = np.lexsort((yielding, empty, people, table.frame_of))
    keys = np.column_stack([table.frame_of, people])[order]
    first = np.diff(keys, axis=0, prepend=-1).any(1)
    return replace(table, person_of=people, poses=poses, marks=asked).rows(order[first])


def anchored(times: np.ndarray, paths: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """(T, K, 2) `paths`, bent smoothly to pass through the points that were `moved`.

    Pinning them while smoothing would only make a spike, since a path may turn sharply.
    """
    if np.isnan(moved).all():
        return paths
    from scipy.interpolate import PchipInterpolator  # slow to import

    paths = paths.copy()
    for joint in np.flatnonzero(~np.isnan(moved[..., 0]).all(0)):
        offsets = moved[:, joint] - paths[:, joint]
        if not (known := ~np.isnan(offsets[:, 0])).any():
            continue
        anchors = times[known]
        apart = np.diff(anchors) > 2.01 * _REACH
        ends = np.r_[anchors[np.r_[True, apart]] - _REACH, anchors[np.r_[apart, True]] + _REACH]
        order = np.argsort(knots := np.r_[anchors, ends])
        values = np.r_[offsets[known], np.zeros((len(ends), 2))]
        bend = PchipInterpolator(knots[order], values[order], extrapolate=False)
        paths[:, joint] += np.nan_to_num(bend(times))
    return np.where(np.isnan(moved), paths, moved)


def frames_in_span(table: Table, correction: Correction) -> np.ndarray:
    start, end = correction.start, correction.end
    if correction.in_seconds:  # a time that was typed is near a frame's, not equal to it
        slack = np.median(np.diff(table.times)) / 2
        return (start - slack <= table.times) & (table.times < end + slack)
    return (start <= table.numbers) & (table.numbers <= end)


def _paired(table: Table, correction: Correction) -> np.ndarray:
    """The (2, N) places of the left and right joints that are swapped."""
    wanted, groups = correction.action.split()[1], paired_joints(table.skeleton)
    chosen = [pairs for limb, pairs in groups.items() if wanted in (limb, "sides")]
    if not chosen:
        raise InputError(f"{correction.place}: this skeleton has no left and right {wanted}")
    return np.hstack(chosen)


def _named(table: Table, correction: Correction) -> list[int]:
    """The places of its joints, whose names may be of several words, or else of them all."""
    named: list[int] = []
    name = ""
    for word in correction.words:
        name = f"{name} {word}".strip() if name or word.lower() != "and" else ""
        if name and (place := table.skeleton.place(name)) is not None:
            named, name = [*named, place], ""
    if name or (correction.words and not named):
        raise InputError(
            f"{correction.place}: there is no joint {name[:80]!r}. "
            f"Use one of {', '.join(map(plain_name, table.skeleton))}"
        )
    if correction.action == "move" and len(named) > 1:
        raise InputError(f"{correction.place}: move one joint on each line")
    return named or list(range(len(table.skeleton)))
