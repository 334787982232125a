"""The appendix's tables and its figure 7, from the metrics that `sepose test --out` saved."""

import json
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from egostan.datasets import H36MSequenceDataset, Mo2Cap2Dataset, XREgoPoseDataset
from egostan.evaluation.metrics import LOWER_BODY, PROTOCOLS, lower_body_flags
from sepose.errors import MALFORMED, InputError, blaming
from sepose.experiments.shared.reports import markdown_table
from sepose.files import replacing

Runs = dict[str, dict[str, np.ndarray]]
"""For each model and metric, the value in each run."""


def write_report(
    files: Mapping[str, Sequence[Path]],
    folder: Path,
    published: Mapping[str, Mapping[str, float]] | None = None,
) -> str:
    """Write `tables.md`, and a bar chart for each metric, from each model's runs.

    The tables end with the `published` rows.
    """
    runs = {model: _read_runs(paths) for model, paths in files.items()}
    sections = []
    for metric in (*PROTOCOLS, "PCK"):
        groups = _column_groups(runs, metric)
        unit = "%" if metric == "PCK" else "mm"
        sections += [
            f"## {metric} ({unit}): {t}\n\n{_table(runs, published or {}, keys)}"
            for t, keys in groups.items()
        ]
        if details := {title: keys for title, keys in groups.items() if title != "overall"}:
            _save_bars(runs, details, f"{metric} ({unit})", folder / f"{metric}.png")
    text = "\n\n".join(
        ["Mean ± sample standard deviation, where a model has several runs.", *sections]
    )
    with replacing(folder / "tables.md") as partial:
        partial.write_text(text + "\n", encoding="utf-8")
    return text


def _read_runs(paths: Sequence[Path]) -> dict[str, np.ndarray]:
    runs = []
    for path in paths:
        with blaming(
            path, "not the JSON that `sepose test --out` writes", (*MALFORMED, AttributeError)
        ):
            saved = json.loads(path.read_bytes()).items()
            run = {key: value for key, value in saved if key.split("/")[0] in (*PROTOCOLS, "PCK")}
            if not run or not all(isinstance(value, Real) for value in run.values()):
                raise ValueError("it has no MPJPE or PCK figures")
            run |= {key: float(value) for key, value in saved if key.startswith(LOWER_BODY)}
        runs.append(_halves_of_shipped_dataset(run) | run)
        if runs[-1].keys() != runs[0].keys():
            raise InputError(f"{path}: its metrics are not those of {paths[0]}")
    return {
        key: np.array([run[key] for run in runs]) * (100 if key.startswith("PCK") else 1)
        for key in runs[0]
    }


def _halves_of_shipped_dataset(run: dict) -> dict[str, float]:
    """For metrics that do not say where their joints are."""
    joints = {LOWER_BODY + _label(key) for key in run if "/joint/" in key}
    for dataset in (XREgoPoseDataset, Mo2Cap2Dataset, H36MSequenceDataset):
        flags = lower_body_flags(dataset._load_metainfo())
        if joints <= flags.keys():
            return {joint: flags[joint] for joint in joints}
    return {}


def _column_groups(runs: Runs, metric: str) -> dict[str, list[str]]:
    places = {
        key.removeprefix(LOWER_BODY): "lower body joints" if flags[0] else "upper body joints"
        for model in runs.values()
        for key, flags in model.items()
        if key.startswith(LOWER_BODY)
    }
    titles = ("overall", "upper body joints", "lower body joints", "joints", "actions")
    groups: dict[str, list[str]] = {title: [] for title in titles}
    for key in dict.fromkeys(key for model in runs.values() for key in model):
        parts = key.split("/", 2)
        if parts[0] != metric:
            continue
        if len(parts) < 3:
            groups["overall"].append(key)
        elif parts[1] == "action":
            groups["actions"].append(key)
        else:
            groups[places.get(parts[2], "joints")].append(key)
    return {title: keys for title, keys in groups.items() if keys}


def _label(key: str) -> str:
    return key.split("/", 2)[-1] if "/" in key else "all"


def _deviation(values: np.ndarray) -> float:
    return float(values.std(ddof=1)) if len(values) > 1 else 0.0


def _table(runs: Runs, published: Mapping[str, Mapping[str, float]], keys: Sequence[str]) -> str:
    def cell(values: np.ndarray | None) -> str:
        if values is None:
            return ""
        return f"{values.mean():.1f}" + (f" ± {_deviation(values):.1f}" if len(values) > 1 else "")

    rows = [["Model", "Runs", *map(_label, keys)]]
    for model, metrics in runs.items():
        count = len(next(iter(metrics.values())))
        rows.append([model, str(count), *(cell(metrics.get(key)) for key in keys)])
    rows += [
        [name, "", *(str(row.get(key, "")) for key in keys)] for name, row in published.items()
    ]
    return markdown_table(rows)


def _save_bars(runs: Runs, groups: Mapping[str, Sequence[str]], unit: str, path: Path) -> None:
    figure = Figure(figsize=(11, 2.9 * len(groups)), layout="constrained")
    panels = figure.subplots(len(groups), squeeze=False)[:, 0]
    width = 0.8 / len(runs)
    for panel, (title, keys) in zip(panels, groups.items(), strict=True):
        for index, metrics in enumerate(runs.values()):
            values = [metrics.get(key, np.array([np.nan])) for key in keys]
            places = np.arange(len(keys)) + (index + 0.5) * width - 0.4
            heights, spread = [v.mean() for v in values], [_deviation(v) for v in values]
            panel.bar(places, heights, width, yerr=spread)
        panel.set_xticks(range(len(keys)), map(_label, keys), parse_math=False, fontsize=8)
        panel.set(title=title, ylabel=unit)
    bars = [container for container in panels[0].containers if hasattr(container, "patches")]
    for text in figure.legend(bars, list(runs), loc="outside right upper").get_texts():
        text.set_parse_math(False)
    with replacing(path) as partial:
        figure.savefig(partial, dpi=110)
