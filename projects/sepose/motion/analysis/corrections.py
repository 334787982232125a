"""The corrections that are for the analysis, as the edits that it takes."""

from collections.abc import Sequence

import numpy as np

from sepose.errors import InputError
from sepose.motion.analysis.edits import Edit, EventEdit, Trim
from sepose.motion.refining.corrections import Correction
from sepose.motion.track import Table


def edits_of(corrections: Sequence[Correction], table: Table) -> list[Edit]:
    """They follow a person to whom a later line gives another number, and go if it drops them."""
    edits: list[Edit] = []
    for correction in corrections:
        action, people = correction.action, correction.people
        start, end = (_seconds(table, correction, at) for at in (correction.start, correction.end))
        if action == "trim":
            trim = Trim(people[0] if people else None, start, end)
            edits = [*(edit for edit in edits if not _overlaps(edit, trim)), trim]
        elif action.endswith("event"):
            new = _seconds(table, correction, correction.to[0]) if correction.to else None
            if new is not None and not table.times[0] <= new <= table.times[-1]:
                raise InputError(f"{correction.place}: it moves the event out of the clip")
            times = (None, start) if action == "add event" else (start, new)
            side, kind = correction.words
            edits.append(EventEdit(people[0], side, kind, *times))
        elif action in ("merge", "swap people", "drop"):
            edits = [new for edit in edits for new in _following(edit, correction, start, end)]
    return edits


def _seconds(table: Table, correction: Correction, moment: float) -> float:
    if correction.in_seconds:
        return moment
    return float(np.interp(moment, table.numbers, table.times, -np.inf, np.inf))


def _overlaps(edit: Edit, trim: Trim) -> bool:
    if not isinstance(edit, Trim) or edit.person != trim.person:
        return False
    return edit.start <= trim.end and trim.start <= edit.end


def _following(edit: Edit, correction: Correction, start: float, end: float) -> list[Edit]:
    """What becomes of an edit when people are merged, swapped or dropped from `start` to `end`."""
    times = [time for time in edit[-2:] if time is not None]
    if edit.person not in correction.people or not start <= min(times) <= max(times) <= end:
        return [edit]
    one, other = correction.people[0], correction.people[-1]
    if correction.action == "swap people":
        return [edit._replace(person=one + other - edit.person)]
    if correction.action == "drop" or (isinstance(edit, Trim) and edit.person == other):
        return []  # such a trim would cut away all of whoever they were merged into
    return [edit._replace(person=one)]
