"""Finding the person in each photo, and measuring every model on them."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.dataset import BaseDataset
from mmpose.apis import inference_topdown
from tqdm import tqdm

from sepose.deploy.model_facts import usual_min_score
from sepose.errors import InputError
from sepose.evaluation import EquivarianceError
from sepose.evaluation.curve import save_curves
from sepose.evaluation.disturbances import SHIFTED_MODES, PersonErrors, with_shift
from sepose.evaluation.equivariance_error import pooled
from sepose.evaluation.fixed_pose import NAME, FixedPose
from sepose.evaluation.measure import measure_equivariance
from sepose.experiments.shared.contenders import Entry, require_names
from sepose.experiments.shared.reports import (
    EE_CAPTION,
    markdown_table,
    number,
    prepare_output,
    save_json,
)
from sepose.experiments.shifts.picture import STRIP_SHIFTS, Strip, save_picture
from sepose.loading.configs import read_config
from sepose.loading.model_checks import prediction_warp
from sepose.loading.models import load_model
from sepose.motion.media.footage import images_in
from sepose.motion.media.images import IMAGE_SUFFIXES, read_photo
from sepose.motion.protocols import Detector
from sepose.shipped import DEFAULT_MODEL

VERSION = 1
MAX_PHOTOS = 1000
DEFAULT_MODELS = (
    Entry("stock", DEFAULT_MODEL, DEFAULT_MODEL),
    Entry("APS", f"{DEFAULT_MODEL}_aps", DEFAULT_MODEL),
    Entry("locked", f"{DEFAULT_MODEL}_locked", DEFAULT_MODEL),
)


class _OnePerson(BaseDataset):
    def __init__(self, person: dict, pipeline: Sequence[dict]) -> None:
        self.person = person
        super().__init__(pipeline=list(pipeline), serialize_data=False, test_mode=True)

    def load_data_list(self) -> list[dict]:
        return [self.person]


def measure_shifts(
    source: Path,
    entries: Sequence[Entry],
    person: Sequence[float] | Callable[[], Detector],
    folder: Path,
    device: str | None = None,
    overwrite: bool = False,
) -> dict:
    """Write `shifts.png` and `shifts.json` in `folder`, and return what the JSON holds.

    For a folder of photos, `shifts.png` has their pooled curves, and each gets its own picture.

    Args:
        person: their box (x1, y1, x2, y2), or what opens the detector that finds the largest.
    """
    require_names(entries)
    pictures = _pictures(source, folder)
    for path in {folder / "shifts.json", folder / "shifts.png", *pictures.values()}:
        prepare_output(path, overwrite)
    finder = person() if callable(person) else np.array(person, float)
    plan = EquivarianceError(modes=SHIFTED_MODES)
    models = {entry.name: _top_down(entry, device) for entry in entries}
    errors: dict[str, list[PersonErrors]] = {name: [] for name in models}
    fixed: list[PersonErrors] = []
    boxes = {}
    for photo, picture in tqdm(pictures.items(), "Shifting", unit="photo", delay=2):
        try:
            image = read_photo(photo)
            box = _box(photo, image, finder)
        except InputError as reason:
            if not source.is_dir():
                raise
            warnings.warn(f"left out {reason}", stacklevel=1)
            continue
        boxes[photo.name], strips = box.tolist(), {}
        for name, model in models.items():
            strips[name], subject = _posed(model, image, box)
            errors[name] += measure_equivariance(model, subject, plan.disturbances, [0], 0, 8)
        fixed += FixedPose(subject, _input_size(model)).errors(plan.disturbances, [0])
        curves = {name: plan.curves_of(own[-1:]) for name, own in errors.items()}
        save_picture(image, box, strips, curves, picture)
    if not boxes:
        raise InputError(f"{source}: all of its photos were left out")
    if source.is_dir():
        curves = {name: plan.curves_of(own) for name, own in errors.items()}
        save_curves(curves, folder / "shifts.png")
    report = {
        "version": VERSION,
        "boxes": boxes,
        "models": [
            {
                **{k: str(v) for k, v in entry._asdict().items()},
                **_figures(errors[entry.name], plan),
            }
            for entry in entries
        ],
        "fixed_pose": {"name": NAME, **_figures(fixed, plan)},
    }
    save_json(report, folder / "shifts.json")
    return report


def summary_table(report: dict) -> str:
    """The mean and median EE, for a terminal."""
    rows = [
        [row["name"], *(f"{number(e['mean'])} / {number(e['median'])}" for e in row["ee"].values())]
        for row in (*report["models"], report["fixed_pose"])
    ]
    table = markdown_table([["Model", *report["fixed_pose"]["ee"]], *rows])
    return f"{table}\n\n{EE_CAPTION}\nWith no labels there is no accuracy, so look at the picture."


def _pictures(source: Path, folder: Path) -> dict[Path, Path]:
    """Each photo, and the file of its picture."""
    if not source.exists():
        raise InputError(f"{source}: no such photo or folder")
    if source.resolve() in (folder.resolve(), (folder / "shifts.png").resolve()):
        raise InputError(
            f"{folder}: the pictures would be mixed with the photos. Choose another -o"
        )
    if not source.is_dir():
        return {source: folder / "shifts.png"}
    if not (photos := images_in(source)):
        raise InputError(f"{source}: it holds no images ({', '.join(IMAGE_SUFFIXES)})")
    if len(photos) > MAX_PHOTOS:
        raise InputError(f"{source}: it holds {len(photos)} photos, and the limit is {MAX_PHOTOS}")
    return {photo: folder / f"{photo.name}.png" for photo in photos}


def _top_down(entry: Entry, device: str | None) -> Any:
    cfg = read_config(entry.config)
    prediction_warp(cfg)
    return load_model(cfg, entry.checkpoint, device)


def _input_size(model: Any) -> np.ndarray:
    return np.array(prediction_warp(model.cfg)["input_size"])


def _box(photo: Path, image: np.ndarray, finder: np.ndarray | Detector) -> np.ndarray:
    if isinstance(finder, np.ndarray):
        height, width = image.shape[:2]
        inside = finder.clip(0, [width, height] * 2)
        if (inside[2:] - inside[:2] >= 1).all() and np.abs(finder).max() < 10 * max(image.shape):
            return finder
        raise InputError(f"{photo}: --box is not X1 Y1 X2 Y2 within its {width}×{height} pixels")
    found = finder(image)
    if len(found := found[found[:, 4] >= finder.person_score, :4]):
        return found[(found[:, 2:] - found[:, :2]).prod(1).argmax()].astype(float)
    raise InputError(f"{photo}: nobody was found in it. Somebody small or hidden needs --box")


def _posed(model: Any, image: np.ndarray, box: np.ndarray) -> tuple[Strip, BaseDataset]:
    """The model's strip, and the person, with the joints that it is sure of as their labels."""
    person = {"bbox": box[None].astype(np.float32), "bbox_score": np.ones(1, np.float32)}
    size, meta = _input_size(model), model.dataset_meta
    boxes = np.concatenate([with_shift(person, (s, s), size)["bbox"] for s in STRIP_SHIFTS])
    found = [result.pred_instances for result in inference_topdown(model, image, boxes)]
    keypoints = np.concatenate([pose.keypoints[..., :2] for pose in found])
    scores = found[0].keypoint_scores[0]
    sure = scores >= min(model.cfg.get("min_score", usual_min_score(model.cfg)), scores.max())
    person |= {**meta, "img": image, "keypoints": keypoints[:1], "keypoints_visible": sure[None]}
    links = [(a, b) for a, b in meta["skeleton_links"] if sure[a] and sure[b]]
    strip = Strip(keypoints, sure, links, size)
    return strip, _OnePerson(person, model.cfg.test_dataloader.dataset.pipeline)


def _figures(people: list[PersonErrors], plan: EquivarianceError) -> dict:
    columns = {name: pooled(people, disturbances) for name, disturbances in plan.columns.items()}
    ee = {name: {"mean": e.mean(), "median": np.median(e)} for name, e in columns.items()}
    return {"ee": ee, "curves": plan.curves_of(people)}
