"""The tables over several seeds, with the spread that the luck of training causes."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sepose.errors import MALFORMED, InputError, blaming
from sepose.experiments.comparison.job import table_rows
from sepose.experiments.paper.published import TABLES
from sepose.experiments.paper.tables import run_tables
from sepose.experiments.paper.weights import PaperModels
from sepose.experiments.robustness.job import BoxSource
from sepose.experiments.shared.reports import markdown_table, number, save_json
from sepose.files import replacing

VERSION = 1
_SEED = "randomness.seed"
Figures = dict[str, dict[str, list[float]]]
"""For each row and column, the value under each seed."""


def run_seeds(
    seeds: Sequence[int],
    indices: Sequence[int],
    models: PaperModels,
    boxes: BoxSource,
    people: int | None = None,
    overwrite: bool = False,
) -> list[str]:
    """`run_tables` in a folder for each seed. Writes and returns each table's mean and spread."""
    require_seeds(seeds)
    if models.given or _SEED in models.setting.overrides:
        raise InputError(f"--seeds trains every model anew, so drop --checkpoint and {_SEED}")
    folders = [models.folder / f"seed{seed}" for seed in seeds]
    for seed, folder in zip(seeds, folders, strict=True):
        setting = replace(models.setting, overrides={**models.setting.overrides, _SEED: seed})
        seeded = replace(models, setting=setting, folder=folder)
        run_tables(indices, seeded, boxes, people, overwrite)
    return [_summarise(index, seeds, folders, models.folder / f"table{index}") for index in indices]


def require_seeds(seeds: Sequence[int]) -> None:
    """Refuse seeds that NumPy would, or that would count one run twice."""
    if len(set(seeds)) < len(seeds) or not all(0 <= seed < 2**32 for seed in seeds):
        raise InputError(f"--seeds must all differ, and be from 0 to {2**32 - 1}")


def _summarise(index: int, seeds: Sequence[int], runs: Sequence[Path], folder: Path) -> str:
    figures: Figures = defaultdict(lambda: defaultdict(list))
    name = {5: "times.json", 6: "robustness.json"}.get(index, "compare.json")
    for file in (run / folder.name / name for run in runs):
        with blaming(file, "cannot read it, so pass --overwrite", MALFORMED):
            for row, column, value in _cells(index, json.loads(file.read_bytes())):
                figures[row][column].append(np.nan if value is None else float(value))
    save_json({"version": VERSION, "seeds": seeds, "figures": figures}, folder / "seeds.json")
    columns = list(next(iter(figures.values())))
    rows = [
        [row, *(_spread(cells.get(c, [np.nan])) for c in columns)] for row, cells in figures.items()
    ]
    text = (
        f"## Table {index}. {TABLES[index].title}\n\n"
        f"Mean ± sample standard deviation, over the seeds {', '.join(map(str, seeds))}:\n\n"
        f"{markdown_table([['Model', *columns], *rows])}\n"
    )
    with replacing(folder / "seeds.md") as partial:
        partial.write_text(text, encoding="utf-8")
    return text


def _cells(index: int, report: dict) -> Iterator[tuple[str, str, float | None]]:
    if index == 5:
        for part, seconds in report["seconds_per_1000"].items():
            yield part, "Seconds", seconds["median"]
        return
    for model in table_rows(report):
        if index == 6:
            for measure, gap in model["gap"].items():
                for boxes in ("labelled", "detected"):
                    yield model["name"], f"{measure}, {boxes}", model[boxes][measure]
                yield model["name"], f"{measure}, gap", gap["value"]
        else:
            for measure, figure in model["accuracy"].items():
                yield model["name"], measure, figure["value"]
            for column, figure in model["ee"].items():
                yield model["name"], f"EE {column}", figure["mean"]["value"]
                yield model["name"], f"EE {column}, median", figure.get("median")


def _spread(values: Sequence[float]) -> str:
    mean = number(float(np.mean(values)))
    return f"{mean} ± {number(float(np.std(values, ddof=1)))}" if len(values) > 1 else mean
