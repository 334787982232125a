"""A user's changes to an analysis. Times are seconds of keypoints.csv."""

from typing import NamedTuple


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
