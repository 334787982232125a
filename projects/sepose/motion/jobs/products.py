"""What each kind of stage makes of a table. Slow libraries are imported when they are needed."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from sepose.motion.refining.filters import Smoothing
from sepose.motion.results.exports import export
from sepose.motion.results.stored import Results
from sepose.motion.results.table import as_stored

if TYPE_CHECKING:
    from sepose.motion.analysis.clip import Analysis
    from sepose.motion.report.comparison import Comparison

ANALYSIS_VERSION = 1


def filtered(source: Results, settings: dict) -> Results:
    table = Smoothing(**settings).apply(source.table, source.record.get("cuts", ()))
    filters = [*source.record.get("filters", []), settings]
    return replace(source, table=as_stored(table), record=source.record | {"filters": filters})


def write_export(source: Results, settings: dict, folder: Path) -> None:
    person = settings.get("person")
    table = (source if person is None else source.only(person)).table
    export(table, [settings["format"]], folder, Path(source.record["source"]).stem)


def write_plots(source: Results, folder: Path) -> None:
    from sepose.motion.results.plots import plot_trajectories

    plot_trajectories(source.table, folder)


def with_notes(analysis: "Analysis", notes: Sequence[str]) -> "Analysis":
    """For notes on the folder, which withhold no figure."""
    people = {
        p: replace(found, notes=[*found.notes, *notes]) for p, found in analysis.people.items()
    }
    return replace(analysis, people=people, warnings=[*analysis.warnings, *notes])


def write_analysis(
    analysis: "Analysis",
    comparison: "Comparison | None",
    folder: Path,
    home: Path,
    index: Path | None,
) -> None:
    """`folder` will be moved to `home`, and `index` is the page of its batch."""
    from sepose.motion.report.opensim import write_opensim
    from sepose.motion.report.pages import write_report
    from sepose.motion.report.tables import write_tables

    write_tables(folder, analysis)
    write_opensim(folder, analysis)
    facts = {"version": ANALYSIS_VERSION, "refined": analysis.results.table.marks is not None}
    (folder / "analysis.json").write_text(json.dumps(facts | asdict(analysis.options), indent=2))
    if comparison:
        comparison.write(folder / "changes.csv")
    write_report(folder / "report.html", analysis, comparison, home, index)
