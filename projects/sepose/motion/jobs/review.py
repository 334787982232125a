"""Correcting a folder of results on its page. Each edit is a line of corrections.txt."""

import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from sepose.errors import InputError
from sepose.motion.jobs.footage import write_plain_video
from sepose.motion.jobs.refinement import require_raw
from sepose.motion.jobs.workshop import Workshop
from sepose.motion.refining import corrections
from sepose.motion.report.pages import Editing, Film, Page
from sepose.motion.report.server import VIDEO, Server
from sepose.motion.report.subject import Subject
from sepose.motion.results import folder as names
from sepose.motion.results.provenance import State


def review(folder: Path, video: Path | None, on_ready: Callable[[str], object]) -> list[str]:
    """Serve the page until the user finishes, and then bring the whole folder up to date.

    Args:
        video: the source, if it has moved.
        on_ready: takes the page's address.

    Returns lines for the terminal.
    """
    with names.claiming(folder):
        workshop = Workshop(folder, video=video)
        require_raw(raw := workshop.results())
        if len(raw.table.times) < 2:
            raise InputError(f"{folder}: a single frame has no motion to correct")
        _update(workshop)
    with TemporaryDirectory() as scratch:
        # The overlay would show skeletons that an edit has outdated, and the source may not play.
        film = raw.overlay
        if source := workshop.video():
            write_plain_video(raw, source, film := Path(scratch, VIDEO))
        elif film:
            warnings.warn(
                f"{folder}: its video was not found, so the old skeletons of the overlay will show "
                "beneath your edits. If it has moved, give --video",
                stacklevel=1,
            )
        server = Server(Review(folder, filmed=film is not None), film and film.resolve())
        on_ready(server.address)
        server.serve()
    with names.claiming(folder):
        (workshop := Workshop(folder)).refresh()
    return workshop.said


class Review:
    """The user may type in the file meanwhile, so an edit changes one line of it as it then is."""

    def __init__(self, folder: Path, filmed: bool) -> None:
        self._folder, self._film = folder, Film(VIDEO) if filmed else None
        self._done: list[tuple[str, str]] = []  # each edit's line before and after
        self._fresh: Page | None = None

    def page(self) -> str:
        page, self._fresh = self._fresh, None
        if page is None:
            with names.claiming(self._folder):
                page = self._made()
        editing = Editing(corrections.read_corrections(self._folder), bool(self._done))
        return replace(page, editing=editing).html()

    def add(self, line: str) -> None:
        if [found.text for found in corrections.parse_corrections(line, "The edit")] != [line]:
            raise InputError(f"The edit {line[:80]!r} is not one correction")
        self._change("", line)
        self._done.append(("", line))

    def withdraw(self, line: str) -> None:
        """Make a comment of a correction, which is given as its line's number and its text."""
        listed = corrections.read_corrections(self._folder)
        found = next((c for c in listed if f"{c.line} {c.text}" == line), None)
        if found is None:
            raise InputError(f"{names.CORRECTIONS} has been changed. Reload this page")
        before = corrections.read_text(self._folder)[0].splitlines()[found.line - 1]
        after = re.sub("^\N{BYTE ORDER MARK}?", r"\g<0># ", before)
        self._change(before, after, found.line - 1)
        self._done.append((before, after))

    def undo(self) -> None:
        if not self._done:
            raise InputError("There is nothing to undo")
        before, after = self._done[-1]
        try:
            self._change(after, before)
        except _ChangedError:
            self._done.pop()  # or it would bar the way to the edits before it
            raise
        self._done.pop()

    def _change(self, old: str, new: str, place: int | None = None) -> None:
        """As `_replace_line`, but only if the corrections can then be applied."""
        with names.claiming(self._folder):
            place = _replace_line(self._folder, old, new, place)
            try:
                self._fresh = self._made()
            except BaseException:
                with suppress(_ChangedError):
                    _replace_line(self._folder, new, old, place)
                raise

    def _made(self) -> Page:
        _update(workshop := Workshop(self._folder))
        analysis = workshop.examine()
        comparison = workshop.comparison(analysis)
        return Page(analysis, Subject.everybody(analysis), self._film, comparison)


class _ChangedError(InputError):
    """The user has typed over a line that was to be edited."""


def _replace_line(folder: Path, old: str, new: str, place: int | None) -> int:
    """Put `new` for the line `old` that is nearest to `place`, or to the end, and return its place.

    An empty `old` inserts a line, and an empty `new` deletes one.
    """
    text, encoding = corrections.read_text(folder)
    lines = text.splitlines(keepends=True)
    near = len(lines) if place is None else place
    if old:
        places = [place for place, line in enumerate(text.splitlines()) if line == old]
        if not places:
            raise _ChangedError(f"The line {old!r} has been changed, so it was left alone")
        near = min(places, key=lambda place: abs(place - near))
        lines[near] = new and lines[near].replace(old, new)
    else:
        ending = "\r\n" if "\r\n" in text else "\n"
        if 0 < len(lines) <= near and not text.endswith(("\n", "\r")):
            lines[-1] += ending
        lines.insert(near, new + ending)
    corrections.write_text(folder, "".join(lines), encoding)
    return near


def _update(workshop: Workshop) -> None:
    """Only what the page shows, which is quick."""
    workshop.refine(**workshop.stored(names.REFINED))
    if workshop.provenance.state(names.ANALYSIS) is State.ABSENT:
        workshop.analyse(**workshop.options({}))
    workshop.refresh(["analysis"])
