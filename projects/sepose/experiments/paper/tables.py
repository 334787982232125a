"""Running the tables, and setting their results beside the paper's."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import torch
from mmengine.dataset import pseudo_collate

from sepose.experiments.comparison import job as compare
from sepose.experiments.paper.published import TABLES, Table
from sepose.experiments.paper.weights import PaperModels
from sepose.experiments.robustness import job as robustness
from sepose.experiments.shared.contenders import Contender, Entry, load_contenders
from sepose.experiments.shared.reports import markdown_table, number, save_json
from sepose.experiments.shared.timing import interleaved, spread
from sepose.files import replacing
from sepose.loading.models import usable_device

VERSION = 1
_EE_OPTIONS: dict[int, dict] = {
    1: {"curve": False},
    2: {},
    3: {"curve": False},
    4: {"curve": False, "modes": ["circular", "window"], "shifts": [1, 3, 5]},
}
BATCH = 32
ROUNDS = 9


def run_tables(
    indices: Sequence[int],
    models: PaperModels,
    boxes: robustness.BoxSource,
    people: int | None = None,
    overwrite: bool = False,
) -> list[str]:
    """Fill a folder for each table that is not yet finished, and return what to print of each."""
    files = {index: models.folder / f"table{index}" / "table.md" for index in indices}
    pending = [index for index, file in files.items() if overwrite or not file.exists()]
    # Training may take days, so whatever is only used afterwards is checked first.
    compare.require_people(people)
    usable_device(models.setting.device)
    if 6 in pending:
        boxes.check()
    return [
        _run_table(index, file, models, boxes, people)
        if index in pending
        else f"{file} is kept from an earlier run. Pass --overwrite to measure it again.\n"
        for index, file in files.items()
    ]


def _run_table(
    index: int, file: Path, models: PaperModels, boxes: robustness.BoxSource, people: int | None
) -> str:
    table, folder = TABLES[index], file.parent
    entries = [
        Entry(row.name, models.config(row.config), models.checkpoint(row.config))
        for row in table.rows
    ]
    if index == 5:
        measured = _time(entries, models, folder / "times.json")
    elif index == 6:
        report = robustness.measure_robustness(
            entries, models.setting, boxes, folder, overwrite=True
        )
        measured = "\n\n".join([robustness.summary_table(report), *report["data"]["notes"]])
    else:
        report = compare.compare(
            entries, models.setting, folder, _EE_OPTIONS[index], people, overwrite=True
        )
        data = report["data"]
        extent = f"Accuracy is over {data['people']} people, and EE over {data['people_in_ee']}."
        measured = "\n\n".join([compare.summary_table(report), extent, *data["notes"]])
    text = (
        f"## Table {index}. {table.title}\n\nMeasured on {models.dataset.upper()}:\n\n{measured}"
        f"\n\n{_published(table, models.dataset)}\n"
    )
    with replacing(file) as partial:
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


@torch.no_grad()
def time_parts(networks: Sequence[Contender], decoders: Sequence[Contender]) -> list[dict]:
    """Table 5: seconds for 1,000 crops, as the median, least and most of the rounds.

    Networks run channels-last and without flip test. Decoders get their own model's real maps.
    """
    jobs: list[Callable[[], object]] = []
    for contender in (*networks, *decoders):
        model, people = contender.model, contender.dataset
        batch = pseudo_collate([people[index % len(people)] for index in range(BATCH)])
        crops = model.data_preprocessor(batch)["inputs"]
        forward = partial(
            model.to(memory_format=torch.channels_last),
            crops.contiguous(memory_format=torch.channels_last),
            None,
        )
        is_network = len(jobs) < len(networks)
        jobs.append(forward if is_network else partial(model.head.decode, forward().contiguous()))
    timed = interleaved(jobs, ROUNDS, "Timing")
    return [spread([seconds * 1000 / BATCH for seconds in job]) for job in timed]
