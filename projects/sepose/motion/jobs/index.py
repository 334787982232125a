"""A batch's one table and one page, which follow its clips."""

import csv
import os
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import nullcontext
from pathlib import Path

from sepose.errors import MALFORMED, InputError, blaming
from sepose.motion.results import folder as names
from sepose.motion.results.migration import open_provenance
from sepose.motion.results.provenance import NotOursError, Provenance, Stage, State, without_paths
from sepose.motion.results.table import as_text

_PAGE, _TABLE = f"{names.ANALYSIS}/index.html", f"{names.ANALYSIS}/summary.csv"
_OF_RESULTS = "results"  # in place of a command, for failures that go when their folder does
Outcomes = Mapping[Path, str | None]  # why each clip's folder failed, if it did


def note_outcomes(batch: Path, command: str, outcomes: Outcomes, source: Path) -> None:
    """Keep why each clip failed, with no paths. Clips that `command` no longer meets are gone."""
    provenance = open_provenance(batch)
    clips = {folder.relative_to(batch).as_posix(): folder for folder in outcomes}
    failures = _less(provenance.failures | {command: {}}, clips)
    for clip, folder in clips.items():
        if cause := outcomes[folder]:
            key = _OF_RESULTS if (folder / names.KEYPOINTS).is_file() else command
            failures.setdefault(key, {})[clip] = without_paths(cause, folder, batch, source)
    if failures != provenance.failures:
        provenance.failures = failures
        provenance.save()


def _less(failures: dict[str, dict[str, str]], clips: Collection[str]) -> dict[str, dict[str, str]]:
    return {
        command: left
        for command, causes in failures.items()
        if (left := {clip: cause for clip, cause in causes.items() if clip not in clips})
    }


def _failures(provenance: Provenance) -> dict[str, str]:
    return {
        clip: cause
        for key, causes in provenance.failures.items()
        for clip, cause in causes.items()
        if key != _OF_RESULTS or (provenance.root / clip).exists()
    }


def begin_index(batch: Path, overwrite: bool = False) -> None:
    """Before the clips are analysed, so that their reports can lead back to it."""
    if not (batch / _PAGE).is_file():
        write_index(batch, overwrite)


def index_above(folder: Path) -> Path | None:
    """The page of the nearest batch that holds a clip's folder."""
    return next((batch / _PAGE for batch in folder.resolve().parents if _is_indexed(batch)), None)


def _is_indexed(batch: Path) -> bool:
    return (batch / _PAGE).is_file() and "index" in open_provenance(batch).stages


def write_index(batch: Path, overwrite: bool = False) -> Path:
    """List every clip under `batch`, with its figures or the reason that it has none."""
    from sepose.motion.report import pages, tables  # slow to import

    provenance = open_provenance(batch)
    folders = (folder for folder in names.results_folders(batch) if folder != batch)
    clips = {folder.relative_to(batch).as_posix() for folder in folders}
    failures: dict[str, str] = {}
    for inner in {parent for clip in clips for parent in Path(clip).parents if parent.name}:
        causes = _failures(open_provenance(batch / inner)).items()
        failures |= {(inner / clip).as_posix(): cause for clip, cause in causes}
    failures = {clip: failures[clip] for clip in failures.keys() - clips} | _failures(provenance)
    rows = []
    for clip in sorted({*clips, *failures}):
        cause, report = failures.get(clip), batch / clip / names.ANALYSIS / "report.html"
        found = [{"notes": f"It failed: {cause}"}] if cause else _rows_of(batch / clip)
        page = pages.link(report, batch / names.ANALYSIS) if report.is_file() and not cause else ""
        rows += [{"clip": clip, "page": page} | row for row in found]
    with provenance.making("index", Stage("index"), overwrite) as staging:
        pages.write_index(staging / _PAGE, rows, batch.resolve().name)
    with provenance.making("summary", Stage("index"), overwrite) as staging:
        columns = tables.SUMMARY_COLUMNS
        cells = ([as_text(row["clip"]), *(row.get(key, "") for key in columns)] for row in rows)
        tables.write_csv(staging / _TABLE, ("clip", *columns), cells)
    return batch / _PAGE


def follow_in_indexes(
    outcomes: Outcomes, claimed: Path | None = None, written: bool = False
) -> Iterator[Path]:
    """Write again the index of each batch that holds any of those clips. Yields those that changed.

    Args:
        claimed: a batch that the caller holds, whose index it may have `written` already.
    """
    done: dict[Path, list[Path]] = {}
    for folder, cause in outcomes.items():
        for place in {folder.resolve(), Path(os.path.abspath(folder))}:  # it may be a link
            for batch in place.parents:
                done.setdefault(batch.resolve(), []).extend(
                    [place.relative_to(batch)] * (not cause)
                )
    for batch in sorted(done, reverse=True):
        held = claimed is not None and batch == claimed.resolve()
        try:
            if (held and written) or not _is_indexed(batch):
                continue
            with nullcontext() if held else names.claiming(batch):
                before = open_provenance(batch)
                _forget_failures(before, done[batch])
                page = write_index(batch)
                if open_provenance(batch).written() != before.written():
                    yield page
        except (InputError, OSError) as error:
            stale = _TABLE if isinstance(error, NotOursError) else _PAGE
            warnings.warn(f"{batch / stale} does not follow its clips. {error}", stacklevel=1)


def _forget_failures(batch: Provenance, clips: Collection[Path]) -> None:
    """Of those `clips` that now have figures."""
    mended = [
        clip
        for clip in _failures(batch).keys() & {clip.as_posix() for clip in clips}
        if open_provenance(batch.root / clip).state(names.ANALYSIS) is State.CURRENT
    ]
    if mended:
        batch.failures = _less(batch.failures, mended)
        batch.save()


def _rows_of(folder: Path) -> list[dict[str, str]]:
    table, provenance = folder / _TABLE, open_provenance(folder)
    if not table.is_file():
        return [{"notes": "It has not been analysed."}]
    try:
        provenance.require_ours([_TABLE])
        with (
            blaming(table, "it cannot be read", (*MALFORMED, csv.Error)),
            table.open(encoding="utf-8-sig", newline="") as file,
        ):
            rows = list(csv.DictReader(file))
    except InputError:
        return [{"notes": "Its summary.csv has been changed, so its figures are not listed."}]
    if provenance.state(names.ANALYSIS) is not State.CURRENT:
        return [{"notes": "Its analysis is stale. Run sepose analyse."}]
    if provenance.has_stale_comparison(names.ANALYSIS):
        stale = "The comparison in its report is stale. Run sepose analyse."
        rows = [row | {"notes": f"{stale} {row['notes']}".strip()} for row in rows]
    said = provenance.stages[names.ANALYSIS].warnings
    return rows or [{"notes": as_text(" ".join(["Nobody was found.", *said[:-1]]))}]
