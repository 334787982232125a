"""The page for one clip, and the index of a batch. Each opens from disk with no network."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import jinja2
import numpy as np

from sepose.files import replacing
from sepose.motion.analysis import figures
from sepose.motion.analysis.clip import Analysis
from sepose.motion.refining.corrections import Correction
from sepose.motion.report import charts
from sepose.motion.report.comparison import Comparison
from sepose.motion.report.subject import EVENTS, Subject, activity_in_words
from sepose.motion.skeleton import plain_name, side_of

_INDEXED = ("cadence", "speed", "contact_time", "best_jump_height", "repetitions", "knee_max")
# A flag, a command, one of our files, or a path.
_TECHNICAL = re.compile(r"--\w|\bsepose \w|\bpip |\w\.(txt|csv|json)\b|\\|(^|\W)/\w|/\S*[/.]\w")


class Film(NamedTuple):
    """A video or photo of the table's `frames`, by its address from the page."""

    address: str
    frames: slice = slice(None)
    poster: str = ""

    @property
    def is_photo(self) -> bool:
        return self.address.endswith(".jpg") or self.address.startswith("data:image")


class Still(NamedTuple):
    place: int
    name: str
    address: str


class Sharing(NamedTuple):
    """What a page has only when it is for a client."""

    title: str
    comments: Sequence[str]
    stills: Sequence[Still]


class Editing(NamedTuple):
    """What a page has only while it is being reviewed."""

    corrections: Sequence[Correction]
    can_undo: bool


@dataclass(frozen=True)
class Page:
    """The one page of a clip, whether it is stored, reviewed or shared.

    Attributes:
        earlier_film: that of the recording with which it is compared.
        index: the address of its batch's index.
    """

    analysis: Analysis
    subjects: Sequence[Subject]
    film: Film | None = None
    comparison: Comparison | None = None
    earlier_film: Film | None = None
    index: str | None = None
    sharing: Sharing | None = None
    editing: Editing | None = None

    def html(self) -> str:
        title = self.sharing.title if self.sharing else name_of(self.analysis)
        return _render("report.html", **vars(self), title=title, data=self._data(), told=self._told)

    def _told(self, notes: Sequence[str]) -> list[str]:
        """The notes as this page's reader should have them."""
        if not self.sharing:
            return list(notes)
        earlier = [self.comparison.before.analysis] if self.comparison else []
        records = [analysis.results.record for analysis in (self.analysis, *earlier)]
        told = (_for_a_client(note, records) for note in notes)
        return list(dict.fromkeys(filter(None, told)))

    def _data(self) -> dict:
        """What the scripts need. Their frames are counted from the first of the film."""
        table, frames = self.analysis.results.table, self.film.frames if self.film else slice(None)
        seconds = table.times * self.analysis.pace
        for subject in self.subjects:
            seconds[subject.track.frames] = subject.found.times
        reach = np.nanmax(table.poses[..., :2], (0, 1), initial=1) * 1.1
        data = {
            "numbers": table.numbers[frames].tolist(),
            "seconds": _listed(seconds[frames], 4),
            "played": _listed(_played(self.analysis, frames), 5),
            "size": self.analysis.results.record.get("size") or _listed(reach),
            "labels": {name: angle.label for name, angle in figures.ANGLES.items()},
            "people": {s.person: self._person(s, frames.start or 0) for s in self.subjects},
        }
        if self.editing:
            names = list(map(plain_name, table.skeleton))
            data |= {
                "joints": names,
                "sides": list(map(side_of, names)),
                "links": table.skeleton.links,
            }
        if self.comparison and self.earlier_film:
            theirs = self.earlier_film.frames
            played = _played(self.comparison.before.analysis, theirs)
            partners = (self.comparison.partners() - (theirs.start or 0)).clip(0, len(played) - 1)
            data["earlier"] = {"played": _listed(played, 5), "partners": partners.tolist()}
            data["earlier"]["first"] = self.comparison.after.track.first - (frames.start or 0)
        return data

    def _person(self, subject: Subject, offset: int) -> dict:
        points = subject.track.points
        person: dict[str, Any] = {
            "first": subject.track.first - offset,
            "length": len(points),
            "start": subject.track.first - offset + subject.measured.start,
            "angles": {
                angle: {side: _listed(degrees) for side, degrees in sides.items()}
                for angle, sides in subject.angles.items()
            },
        }
        if self.editing or len(self.subjects) > 1:
            corners = [np.fmin.reduce(points, 1), np.fmax.reduce(points, 1)]
            person["boxes"] = _listed(np.hstack(corners))
        return person | ({"points": _listed(points, 1)} if self.editing else {})


def name_of(analysis: Analysis) -> str:
    """The source's name, whichever system its path is from."""
    return re.split(r"[/\\]", analysis.results.record["source"].rstrip("/\\"))[-1]


def write_page(path: Path, html: str) -> None:
    with replacing(path) as partial:
        partial.write_text(html, "utf-8", "replace")  # a file's name need not be valid UTF-8


def write_report(
    path: Path, analysis: Analysis, comparison: Comparison | None, home: Path, index: Path | None
) -> None:
    """`home` is the folder in which the page will lie, from which its links lead."""

    def film_of(shown: Analysis) -> Film | None:
        return Film(link(overlay, home)) if (overlay := shown.results.overlay) else None

    earlier = film_of(comparison.before.analysis) if comparison else None
    subjects, back = Subject.everybody(analysis), link(index, home) if index else None
    write_page(path, Page(analysis, subjects, film_of(analysis), comparison, earlier, back).html())


def write_index(path: Path, rows: Sequence[Mapping[str, str]], title: str) -> None:
    """`rows` are those of a batch's summary. One with no `page` is of a clip with no report."""
    listed = (figure for name in _INDEXED for figure in figures.FIGURES if figure.name == name)
    shown = [f for f in listed if any(row.get(column) for row in rows for column in f.columns)]
    # The apostrophe only keeps a spreadsheet from taking a note for a formula.
    rows = [{**row, "notes": re.sub(r"^'(?=[=+\-@])", "", row.get("notes", ""))} for row in rows]
    write_page(path, _render("index.html", title=title, rows=rows, shown=shown))


def link(target: Path, folder: Path) -> str:
    """How a page in `folder` refers to `target`."""
    target, folder = target.resolve(), folder.resolve()
    if target.anchor != folder.anchor:  # on another of Windows' drives
        return target.as_uri()
    return quote(os.fsencode(Path(os.path.relpath(target, folder)).as_posix()))


def _render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("page")),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters.update(number=_number, activity=activity_in_words, name=name_of)
    templates.globals.update(charts=charts, EVENTS=EVENTS, ANGLES=figures.ANGLES)
    templates.globals.update(FIGURES=figures.FIGURES, sides_of=figures.sides_of, MOST_LISTED=100)
    return templates


def _number(value: float | jinja2.Undefined, digits: int = 0, sign: str = "") -> str:
    if isinstance(value, jinja2.Undefined) or not np.isfinite(value):
        return "·"
    rounded = round(value, digits) + 0.0  # no "-0"
    return f"{rounded:{sign if rounded else ''}.{digits}f}".replace("-", "−")


def _listed(values: np.ndarray, digits: int = 0) -> list:
    known = np.nan_to_num(values).astype(float).round(digits).astype(float if digits else int)
    return np.where(np.isnan(values), np.array(None), known).tolist()


def _played(analysis: Analysis, frames: slice) -> np.ndarray:
    """When each of the table's `frames` comes in a film of them."""
    times = analysis.results.table.times[frames]
    return (times - times[:1]) * analysis.pace * analysis.slowness


def _for_a_client(note: str, records: Sequence[dict]) -> str:
    """A note, with each sentence cut short of any clause on this machine or the program."""
    for path in (record.get(key) for record in records for key in ("source_path", "source")):
        note = note.replace(f"{path}: it ", "The video ").replace(f"{path}: ", "The video: ")
    sentences = (re.split(r"(?<=[:;])\s+", sentence) for sentence in re.split(r"\.\s+", note))
    kept = (takewhile(lambda clause: not _TECHNICAL.search(clause), whole) for whole in sentences)
    return " ".join(f"{told.rstrip('.:;')}." for told in map(" ".join, kept) if told)
