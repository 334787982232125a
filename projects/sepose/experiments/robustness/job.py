"""How much accuracy a model loses in a detector's boxes, and in noisy ones."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from tqdm import tqdm

from sepose.deploy.detector import PersonDetector
from sepose.errors import InputError
from sepose.evaluation.accuracy import correct_joints, customary_accuracy, pck
from sepose.evaluation.curve import line_style
from sepose.evaluation.disturbances import CENTRE_NOISE, with_box, with_box_noise
from sepose.evaluation.intervals import Estimate
from sepose.experiments.robustness.boxes import RULE, DetectionCache, match_people, read_boxes
from sepose.experiments.shared.contenders import Contender, Entry, Setting, load_contenders
from sepose.experiments.shared.reports import (
    markdown_table,
    number,
    prepare_output,
    save_json,
    with_interval,
)
from sepose.files import replacing
from sepose.training.labels.coco import plain_id

VERSION = 1
NOISE_LEVELS = (1.0, 2.0, 5.0, 10.0)  # the centre's σ, in percent of the crop's side
MAX_NOISE, MAX_NOISE_LEVELS = 50, 50
_NOWHERE = -1e6  # where a missed person's joints go


@dataclass(frozen=True)
class BoxSource:
    """A detector, as for `PersonDetector`, or in its place a COCO-format `file` of boxes."""

    detector: str = "detr"
    checkpoint: str | None = None
    file: Path | None = None
    min_score: float = 0.3
    cache: Path | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.min_score <= 1:
            raise InputError(f"--min-score is from 0 to 1, not {self.min_score}")

    def check(self) -> None:
        """Refuse a file or a detector that does not load."""
        if self.file:
            read_boxes(self.file)
        else:
            PersonDetector(self.detector, self.checkpoint, "cpu")


def measure_robustness(
    entries: Sequence[Entry],
    setting: Setting,
    boxes: BoxSource,
    folder: Path,
    noise: Sequence[float] = NOISE_LEVELS,
    overwrite: bool = False,
) -> dict:
    """Write `robustness.json` and `box_noise.png` in `folder`, and return what the JSON holds."""
    if len(noise) > MAX_NOISE_LEVELS or not all(0 <= level <= MAX_NOISE for level in noise):
        raise InputError(f"--noise takes up to {MAX_NOISE_LEVELS} percentages, of 0 to {MAX_NOISE}")
    for name in ("robustness.json", "box_noise.png"):
        prepare_output(folder / name, overwrite)
    contenders, data = load_contenders(entries, setting)
    people = [contenders[0].dataset.get_data_info(index) for index in range(data["people"])]
    matches = _matched_boxes(people, boxes, setting.device)
    levels = sorted(set(noise) - {0})
    report: dict = {
        "version": VERSION,
        "data": data,
        "boxes": {
            "source": str(boxes.file or boxes.detector),
            "checkpoint": boxes.checkpoint,
            "min_score": boxes.min_score,
            "matching": RULE,
            "missed_people": sum(box is None for box in matches),
        },
        "models": [_measure(contender, people, matches, levels) for contender in contenders],
    }
    save_json(report, folder / "robustness.json")
    _save_noise_curves(report["models"], folder / "box_noise.png")
    return report


def summary_table(report: dict) -> str:
    """Accuracy in both kinds of box, the gap, and who was missed."""
    rows = [["Model", "Accuracy", "Labelled boxes", "Detected boxes", "Gap"]]
    for model in report["models"]:
        for measure, gap in model["gap"].items():
            accuracy = [number(model[kind][measure], 1) for kind in ("labelled", "detected")]
            lost = with_interval(gap, 1) if "low" in gap else number(gap["value"], 1)
            rows.append([model["name"], measure, *accuracy, lost])
    missed, people = report["boxes"]["missed_people"], report["data"]["people"]
    return f"{markdown_table(rows)}\n\n{missed} of {people} people were missed, and count as wrong."


def _matched_boxes(people: list[dict], source: BoxSource, device: str | None) -> list:
    images = defaultdict(list)
    for index, person in enumerate(people):
        images[plain_id(person["img_id"]), person["img_path"]].append(index)
    if source.file:
        listed = read_boxes(source.file)
        if not any(key in listed for key, _ in images):
            raise InputError(
                f"{source.file}: none of its person boxes is in one of the dataset's images, "
                f"whose ids are like {people[0]['img_id']}"
            )
        found = [listed.get(key, np.empty((0, 5), np.float32)) for key, _ in images]
    else:
        detector = PersonDetector(source.detector, source.checkpoint, device)
        detect = DetectionCache(detector, source.cache)
        found = [detect(path) for _, path in tqdm(images, "Detecting", unit="image", mininterval=2)]
    matches: dict[int, np.ndarray | None] = {}
    for indices, detections in zip(images.values(), found, strict=True):
        confident = detections[detections[:, 4] >= np.float32(source.min_score)]
        boxes = match_people([people[index] for index in indices], confident)
        matches.update(zip(indices, boxes, strict=True))
    return [matches[index] for index in range(len(people))]


def _measure(contender: Contender, people: list[dict], matches: list, levels: list[float]) -> dict:
    labelled = contender.predict(task="labelled boxes")

    def in_other_boxes(records: list, task: str) -> list[dict]:
        """The labelled samples, with the keypoints from other boxes. None is a missed person."""
        others = iter(contender.predict([r for r in records if r is not None], task))
        samples = []
        for sample, record in zip(labelled, records, strict=True):
            predicted = _missed(sample) if record is None else next(others)["pred_instances"]
            samples.append({**sample, "pred_instances": predicted})
        return samples

    def accuracy(samples: list[dict]) -> dict[str, float]:
        customary = customary_accuracy(contender.score(samples))
        return dict([customary] if customary else [], PCK=pck(correct_joints(samples)))

    def pck_estimate(samples: list[dict]) -> Estimate:
        correct = correct_joints(samples)
        return Estimate(lambda some: pck(correct[some]), len(correct))

    detected = in_other_boxes(
        [None if box is None else with_box(p, box) for p, box in zip(people, matches, strict=True)],
        "detected boxes",
    )
    before, after = accuracy(labelled), accuracy(detected)
    gap = {measure: {"value": before[measure] - after[measure]} for measure in before}
    gap["PCK"] = pck_estimate(labelled).summary(minus=pck_estimate(detected))
    curve = [{"noise": 0.0, **before}]
    for level in levels:
        random = np.random.default_rng(0)  # the same draws for every model, scaled to each level
        strength = level / 100 / CENTRE_NOISE
        noisy = [with_box_noise(p, contender.input_size, random, strength) for p in people]
        curve.append({"noise": level, **accuracy(in_other_boxes(noisy, f"{level:g}% box noise"))})
    return {
        **contender.describe(),
        "labelled": before,
        "detected": after,
        "gap": gap,
        "noise_curve": curve,
    }


def _missed(sample: dict) -> dict:
    predicted = sample["pred_instances"]
    return {
        **predicted,
        "keypoints": np.full_like(predicted["keypoints"], _NOWHERE),
        "keypoint_scores": np.zeros_like(predicted["keypoint_scores"]),
        "bbox_scores": np.zeros_like(predicted["bbox_scores"]),
    }


def _save_noise_curves(models: list[dict], path: Path) -> None:
    measure = next(iter(models[0]["labelled"]))
    figure = Figure(figsize=(6, 4), layout="constrained")
    panel = figure.subplots()
    for index, model in enumerate(models):
        noise, accuracy = (
            [point[key] for point in model["noise_curve"]] for key in ("noise", measure)
        )
        # Matplotlib hides a label that starts with an underscore.
        panel.plot(noise, accuracy, label=f" {model['name']}", **line_style(index))
    panel.set(xlabel="box noise: σ of the centre, in % of the crop's side", ylabel=measure)
    panel.grid(alpha=0.3)
    for text in panel.legend().get_texts():
        text.set_parse_math(False)
    with replacing(path) as partial:
        figure.savefig(partial, dpi=120)
