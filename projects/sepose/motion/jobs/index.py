"""From a batch's analyses to one table and one page."""

import csv
from pathlib import Path

from sepose.errors import MALFORMED, blaming
from sepose.motion.report import tables
from sepose.motion.report.pages import link, write_page
from sepose.motion.results import folder as files
from sepose.motion.results.table import as_text

_INDEXED = (
    *("activity", "cadence_steps_per_min", "speed_m_per_s"),
    *("left_contact_time_s", "right_contact_time_s", "best_jump_height_m"),
    *("left_knee_max_degrees", "right_knee_max_degrees"),
)


def write_index(batch: Path) -> Path | None:
    """Gather the analyses under `batch` in one table and one page. None if it is no batch."""
    output, rows = batch / files.ANALYSIS, []
    folders = [folder for folder in files.results_folders(batch) if folder != batch]
    for folder in folders:
        if not (table := folder / files.ANALYSIS / "summary.csv").is_file():
            continue
        clip = {"clip": folder.relative_to(batch).as_posix()}
        clip["page"] = link(table.with_name("report.html"), output)
        with (
            blaming(table, "it has been changed, so analyse it again", (*MALFORMED, csv.Error)),
            table.open(encoding="utf-8-sig", newline="") as file,
        ):
            read = [
                {key: row[key] for key in tables.SUMMARY_COLUMNS} for row in csv.DictReader(file)
            ]
        rows += [clip | row for row in read or [{"notes": "Nobody was found."}]]
    if not rows:
        return None
    cells = (
        [as_text(row["clip"]), *(row.get(key, "") for key in tables.SUMMARY_COLUMNS)]
        for row in rows
    )
    tables.write_csv(output / "summary.csv", ("clip", *tables.SUMMARY_COLUMNS), cells)
    shown = [name for name in _INDEXED if any(row.get(name) for row in rows)]
    write_page(output / "index.html", title=batch.resolve().name, rows=rows, shown=shown)
    return output / "index.html"
