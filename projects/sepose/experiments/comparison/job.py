"""Measuring the models, and summarising the measurements."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from sepose.errors import InputError
from sepose.evaluation import EquivarianceError
from sepose.evaluation.accuracy import correct_joints, customary_accuracy, pck
from sepose.evaluation.disturbances import CURVE_SHIFTS, PersonErrors, list_disturbances
from sepose.evaluation.fixed_pose import NAME, FixedPose
from sepose.evaluation.intervals import RESAMPLES, Estimate, pooled_mean
from sepose.evaluation.measure import measure_equivariance
from sepose.experiments.comparison.animation import animate_person
from sepose.experiments.comparison.page import save_page
from sepose.experiments.shared.contenders import Contender, Entry, Setting, load_contenders
from sepose.experiments.shared.reports import (
    EE_CAPTION,
    markdown_table,
    number,
    prepare_output,
    save_json,
    with_interval,
)
from sepose.loading.configs import read_config
from sepose.swapping import swap
from sepose.swapping.codec import gdpe_applies

VERSION = 1
ANIMATED_PEOPLE = 4


@dataclass
class _Measured:
    description: dict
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
    photos: bool = True,
) -> dict:
    """Write `compare.json` and `compare.html` in `folder`, and return what the JSON holds.

    Args:
        ee_options: as for `EquivarianceError`.
        people: measure EE on only this many, evenly spaced. Accuracy always uses everyone.
        photos: whether the page shows the people who jitter most.
    """
    plan = EquivarianceError(**(ee_options or {}))
    require_people(people)
    for name in ("compare.json", "compare.html"):
        prepare_output(folder / name, overwrite)
    contenders, data = load_contenders(entries, setting)
    count = min(people or data["people"], data["people"])
    chosen = np.linspace(0, data["people"] - 1, count).round().astype(int).tolist()
    measured = [_measure(contender, plan, chosen) for contender in contenders]

    fixed = FixedPose(contenders[0].dataset, contenders[0].input_size)
    blind = list(fixed.errors(plan.disturbances, chosen, plan.seed))
    fixed_pose = _gathered({"name": NAME}, {}, fixed.correct_joints(), blind, plan)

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
        "fixed_pose": _summary(fixed_pose, measured[0]),
    }
    (folder / "compare.html").unlink(missing_ok=True)  # or a stop below would leave a stale page
    save_json(report, folder / "compare.json")
    column, worst = _most_jitter(measured)
    animations = [animate_person(contenders, chosen[index]) for index in worst if photos]
    save_page(report, animations, column, folder / "compare.html")
    return report


def swapped_entries(
    config: str, checkpoint: str, folder: Path, crops: int, overwrite: bool
) -> list[Entry]:
    """Write each swap that suits `config` in `folder`, and list them after the original."""
    swaps: dict[str, dict] = {"steady": {"steady": True}}
    if gdpe_applies(read_config(config, import_modules=False)):
        swaps = {"gdpe": {}, **swaps}
    if crops != 1:
        swaps[f"steady_{crops}_crops"] = {"steady": True, "crops": crops}
    entries = [Entry("stock", config, checkpoint)]
    for name, options in swaps.items():
        written = swap(config, folder / f"{name}.py", overwrite=overwrite, **options)
        entries.append(Entry(name, written, checkpoint))
    return entries


def require_people(people: int | None) -> None:
    """Refuse a number of people that is out of range."""
    if people is not None and people < 1:
        raise InputError(f"--people must be 1 or more, not {people}")


def table_rows(report: dict) -> list[dict]:
    """The models of a report, and last the fixed pose, which an older report lacks."""
    return [*report["models"], *filter(None, [report.get("fixed_pose")])]


def summary_table(report: dict) -> str:
    """Accuracy, and the mean and median EE, for a terminal."""
    first = report["models"][0]
    rows = [["Model", *first["accuracy"], *(f"EE {column}" for column in first["ee"])]]
    for model in table_rows(report):
        accuracy = [
            with_interval(figure, 1) if "low" in figure else number(figure.get("value"), 1)
            for figure in (model["accuracy"].get(name, {}) for name in first["accuracy"])
        ]
        ee = [
            f"{number(ee['mean']['value'])} / {number(ee['median'])}" for ee in model["ee"].values()
        ]
        rows.append([model["name"], *accuracy, *ee])
    return f"{markdown_table(rows)}\n\n{EE_CAPTION}"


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
    return _gathered(contender.describe(), metrics, correct, by_person, plan)


def _gathered(
    description: dict,
    metrics: dict[str, float],
    correct: np.ndarray,
    by_person: list[PersonErrors],
    plan: EquivarianceError,
) -> _Measured:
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
    return _Measured(description, metrics, errors, estimates, curves)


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
        **model.description,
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
