"""Running one table, and setting its results beside the paper's."""

from pathlib import Path

import torch

from sepose.experiments import robustness
from sepose.experiments.comparison import compare
from sepose.experiments.contenders import Entry, load_contenders
from sepose.experiments.paper.published import TABLES, Table
from sepose.experiments.paper.timing import BATCH, time_parts
from sepose.experiments.paper.weights import PaperModels
from sepose.experiments.reports import markdown_table, number, save_json
from sepose.files import replacing

VERSION = 1
_EE_OPTIONS: dict[int, dict] = {
    1: {"curve": False},
    2: {},
    3: {"curve": False},
    4: {"curve": False, "modes": ["circular", "window"], "shifts": [1, 3, 5]},
}


def run_table(
    index: int, models: PaperModels, boxes: robustness.BoxSource, people: int | None = None
) -> str:
    """Fill the folder `table<index>`, replacing an earlier run's. Returns its `table.md`."""
    table, folder = TABLES[index], models.folder / f"table{index}"
    entries = [
        Entry(row.name, models.config(row.config), models.checkpoint(row.config))
        for row in table.rows
    ]
    if index == 5:
        measured = _time(entries, models, folder / "times.json")
    elif index == 6:
        measured = robustness.summary_table(
            robustness.measure_robustness(entries, models.setting, boxes, folder, overwrite=True)
        )
    else:
        measured = compare.summary_table(
            compare.compare(
                entries, models.setting, folder, _EE_OPTIONS[index], people, overwrite=True
            )
        )
    text = (
        f"## Table {index}. {table.title}\n\nMeasured on {models.dataset.upper()}:\n\n{measured}"
        f"\n\n{_published(table, models.dataset)}\n"
    )
    with replacing(folder / "table.md") as partial:
        partial.write_text(text, encoding="utf-8")
    return text


def _time(entries: list[Entry], models: PaperModels, path: Path) -> str:
    contenders, _ = load_contenders(entries, models.setting)
    networks = [c for c in contenders if c.entry.name.startswith("Network")]
    times = time_parts(networks, contenders[len(networks) :])
    device = next(networks[0].model.parameters()).device
    hardware = f"{device}, {torch.get_num_threads()} threads, batches of {BATCH}"
    parts = {entry.name: seconds for entry, seconds in zip(entries, times, strict=True)}
    save_json({"version": VERSION, "hardware": hardware, "seconds_per_1000": parts}, path)
    rows = [[name, *map(number, seconds.values())] for name, seconds in parts.items()]
    return markdown_table([[hardware, "Median", "Least", "Most"], *rows])


def _published(table: Table, dataset: str) -> str:
    first = table.rows[0]
    source = "coco" if first.coco and (dataset == "coco" or not first.mpii) else "mpii"
    accuracy = "AP" if source == "coco" else "PCKh"
    header = ["", *(accuracy if column == "accuracy" else column for column in table.columns)]
    rows = [[row.name, *map(str, getattr(row, source))] for row in table.rows]
    where = "its GPU" if table is TABLES[5] else source.upper()
    figures = markdown_table([header, *(row for row in rows if len(row) > 1)])
    return f"The paper's own figures, on {where}:\n\n{figures}"
