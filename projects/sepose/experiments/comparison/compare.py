"""Measuring the models, and summarising the measurements."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from sepose.errors import InputError
from sepose.evaluation import EquivarianceError
from sepose.evaluation.accuracy import correct_joints, customary_accuracy, pck
from sepose.evaluation.disturbances import CURVE_SHIFTS, list_disturbances
from sepose.evaluation.intervals import RESAMPLES, Estimate, pooled_mean
from sepose.evaluation.measure import measure_equivariance
from sepose.experiments.comparison.animation import animate_person
from sepose.experiments.comparison.page import save_page
from sepose.experiments.shared.contenders import Contender, Entry, Setting, load_contenders
from sepose.experiments.shared.reports import (
    markdown_table,
    number,
    prepare_output,
    save_json,
    with_interval,
)

VERSION = 1
ANIMATED_PEOPLE = 4


@dataclass
class _Measured:
    contender: Contender
    metrics: dict[str, float]
    errors: dict[str, np.ndarray]  # (people, shifts, joints) for each reported column
    estimates: dict[str, Estimate]  # PCK, and the mean EE of each column
    curves: dict[str, list[dict]]


def compare(
    entries: Sequence[Entry],
    setting: Setting,
    folder: Path,
    ee_options: Mapping | None = None,
    people: int | None = None,
    overwrite: bool = False,
) -> dict:
    """Write `compare.json` and `compare.html` in `folder`, and return what the JSON holds.

    Args:
        ee_options: as for `EquivarianceError`.
        people: measure EE on only this many, evenly spaced. Accuracy always uses everyone.
    """
    plan = EquivarianceError(**(ee_options or {}))
    require_people(people)
    for name in ("compare.json", "compare.html"):
        prepare_output(folder / name, overwrite)
    contenders, data = load_contenders(entries, setting)
    count = min(people or data["people"], data["people"])
    chosen = np.linspace(0, data["people"] - 1, count).round().astype(int).tolist()
    measured = [_measure(contender, plan, chosen) for contender in contenders]

    skeleton = contenders[0].dataset.metainfo
    if len({tuple(contender.input_size) for contender in contenders}) > 1:
        data["notes"].append("The input sizes differ, and EE grows with the input size.")
    report = {
        "version": VERSION,
        "data": {
            **data,
            "people_in_ee": count,
            "joints": [skeleton["keypoint_id2name"][k] for k in range(skeleton["num_keypoints"])],
        },
        "seed": plan.seed,
        "resamples": RESAMPLES,
        "models": [_summary(model, measured[0]) for model in measured],
    }
    (folder / "compare.html").unlink(missing_ok=True)  # or a stop below would leave a stale page
    save_json(report, folder / "compare.json")
    column, worst = _most_jitter(measured)
    animations = [animate_person(contenders, chosen[index]) for index in worst]
    save_page(report, animations, column, folder / "compare.html")
    return report


def require_people(people: int | None) -> None:
    """Refuse a number of people that is out of range."""
    if people is not None and people < 1:
        raise InputError(f"--people must be 1 or more, not {people}")


def summary_table(report: dict) -> str:
    """Accuracy and mean EE, for a terminal."""
    first = report["models"][0]
    rows = [["Model", *first["accuracy"], *(f"EE {column}" for column in first["ee"])]]
    for model in report["models"]:
        accuracy = [
            with_interval(figure, 1) if "low" in figure else number(figure["value"], 1)
            for figure in model["accuracy"].values()
        ]
        ee = [number(column["mean"]["value"]) for column in model["ee"].values()]
        rows.append([model["name"], *accuracy, *ee])
    return markdown_table(rows)


def _measure(contender: Contender, plan: EquivarianceError, people: list[int]) -> _Measured:
    samples = contender.predict(task="accuracy")
    correct, metrics = correct_joints(samples), contender.score(samples)
    measuring = measure_equivariance(
        contender.model,
        contender.dataset,
        plan.disturbances,
        people,
        plan.seed,
        contender.batch_size,
        contender.num_workers,
    )
    label = f"{contender.entry.name}: EE"
    by_person = list(tqdm(measuring, label, len(people), unit="person", mininterval=2))
    errors = {
        column: np.array([[person[d] for d in disturbances] for person in by_person])
        for column, disturbances in plan.columns.items()
    }
    estimates = {column: pooled_mean(values) for column, values in errors.items()}
    estimates["PCK"] = Estimate(lambda some: pck(correct[some]), len(correct))
    curves = {
        mode: [
            {
                "shift": step.shift[0],
                **pooled_mean(np.array([p[step] for p in by_person])).summary(),
            }
            for step in list_disturbances([mode], CURVE_SHIFTS)
        ]
        for mode in plan.curve_modes
    }
    return _Measured(contender, metrics, errors, estimates, curves)


def _summary(model: _Measured, first: _Measured) -> dict:
    accuracy = {"PCK": model.estimates["PCK"].summary()}
    if customary := customary_accuracy(model.metrics):
        accuracy[customary[0]] = {"value": customary[1]}
    ee = {}
    for column, errors in model.errors.items():
        labelled = ~np.isnan(errors)
        with np.errstate(invalid="ignore"):  # a joint that nobody has labelled has no mean
            ee[column] = {
                "mean": model.estimates[column].summary(),
                "median": float(np.median(errors[labelled])),
                "p95": float(np.percentile(errors[labelled], 95)),
                "joints": (np.nansum(errors, (0, 1)) / labelled.sum((0, 1))).tolist(),
            }
    return {
        **model.contender.describe(),
        "accuracy": accuracy,
        "metrics": model.metrics,
        "ee": ee,
        "minus_first": {
            key: estimate.summary(minus=first.estimates[key])
            for key, estimate in model.estimates.items()
        },
        "curves": model.curves,
    }


def _most_jitter(measured: list[_Measured]) -> tuple[str, list[int]]:
    """The column that ranks people, and those with the highest mean EE over all the models."""
    columns = list(measured[0].errors)
    column = next((c for c in reversed(columns) if c.startswith("window")), columns[-1])
    errors = np.stack([model.errors[column] for model in measured], 1)
    errors = errors.reshape(len(errors), -1)
    means = np.nansum(errors, 1) / np.maximum((~np.isnan(errors)).sum(1), 1)
    return column, np.argsort(-means, kind="stable")[:ANIMATED_PEOPLE].tolist()
