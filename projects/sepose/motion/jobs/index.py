"""A batch's one table and one page, which follow its clips."""

import csv
import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from sepose.errors import MALFORMED, InputError, blaming
from sepose.motion.results import folder as names
from sepose.motion.results.migration import open_provenance
from sepose.motion.results.provenance import NotOursError, Stage, State, without_paths
from sepose.motion.results.table import as_text

_PAGE, _TABLE = f"{names.ANALYSIS}/index.html", f"{names.ANALYSIS}/summary.csv"


def note_outcomes(batch: Path, outcomes: Mapping[Path, str | None], *places: Path) -> None:
    """Keep why each clip's folder failed, with no paths of `places`, or forget that it did."""
    provenance = open_provenance(batch)
    before = dict(provenance.failures)
    for folder, cause in outcomes.items():
        clip = folder.resolve().relative_to(batch.resolve()).as_posix()
        provenance.failures.pop(clip, None)
        if cause:
            provenance.failures[clip] = without_paths(cause, folder, batch, *places)
    if provenance.failures != before:
        provenance.save()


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
    clips = {folder.relative_to(batch).as_posix() for folder in folders} | {*provenance.failures}
    rows = []
    for clip in sorted(clips):
        cause, report = provenance.failures.get(clip), batch / clip / names.ANALYSIS / "report.html"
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


def follow_in_indexes(path: Path, claimed: bool = False) -> list[Path]:
    """Write again the index of each batch that holds `path`, and its own if that is `claimed`."""
    path, written = path.resolve(), []
    for batch in (*[path] * claimed, *path.parents):
        if _is_indexed(batch):
            try:
                with ExitStack() as held:
                    if batch != path:
                        held.enter_context(names.claiming(batch))
                        if (path / _TABLE).is_file() and open_provenance(path).state(
                            names.ANALYSIS
                        ) is State.CURRENT:
                            note_outcomes(batch, {path: None})
                    written.append(write_index(batch))
            except InputError as error:
                stale = _TABLE if isinstance(error, NotOursError) else _PAGE
                warnings.warn(f"{batch / stale} does not follow its clips. {error}", stacklevel=1)
    return written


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
    said = provenance.stages[names.ANALYSIS].warnings
    return rows or [{"notes": as_text(" ".join(["Nobody was found.", *said[:-1]]))}]
