"""Fine-tuning a model on some files of labels, from the checks to the report."""

import contextlib
import io
import json
import os
import shlex
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from mmengine.config import Config
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmpose.apis import inference_topdown
from mmpose.registry import DATASETS
from tqdm import tqdm

from sepose.backends.mmpose_model import named_config
from sepose.backends.model_facts import facts_of
from sepose.engine.cpu import reuse_freed_memory
from sepose.engine.data_checks import check_images
from sepose.engine.jobs import train
from sepose.errors import BAD_CONFIG, InputError, blaming
from sepose.files import replacing, require_free
from sepose.finetuning.recipe import CONFIG, HELD_BACK, TRAIN, WEIGHTS, Recipe, config_text
from sepose.finetuning.scoring import comparison, score
from sepose.finetuning.skeleton import Skeleton, join_skeletons, likely_subject
from sepose.finetuning.weights import joint_axes, nearest_joints, transplanted
from sepose.labels.gathering import gather, hold_back
from sepose.labels.picture import Example, draw_labels, spread
from sepose.labels.writing import write_coco
from sepose.loading.configs import read_config
from sepose.loading.data_paths import move_data_root
from sepose.loading.model_checks import prediction_warp
from sepose.loading.models import load_model
from sepose.loading.sources import SHIPPED_WEIGHTS
from sepose.loading.zoo import published_weights
from sepose.media.images import read_image

REPORT, PICTURE, REPORT_VERSION = "report.json", "labels.jpg", 1
_FILES = (TRAIN, HELD_BACK, WEIGHTS, REPORT, CONFIG)
_FEW, _GRAVE_LOSS = 30, 2  # people; points of PCK
_JOINTS_OF_A_BODY = 8
_SAMPLED = 30  # people of each new joint, among whom its nearest old one is sought


@dataclass(frozen=True)
class Request:
    """The flags of `sepose finetune`."""

    labels: Sequence[Path]
    output: Path
    images: Path | None = None
    category: str | None = None
    model: str = "athlete"
    checkpoint: str | None = None
    keep_joints: bool = False
    subject: str | None = None
    held_back: float = 0.2
    steps: int = 300
    train_backbone: bool | None = None
    check: bool = False
    overwrite: bool = False


def finetune(request: Request) -> None:
    _check_request(request)
    gathered = gather(request.labels, request.images, request.category)
    print(*gathered.notes, sep="\n")
    for warning in gathered.warnings:
        warnings.warn(warning, stacklevel=1)
    learning, held = hold_back(gathered.people, request.held_back)
    check_images({str(person.image) for person in gathered.people})
    start = _load_start(request)
    facts = facts_of(start)
    labelled = np.any([person.points[:, 2] > 0 for person in learning], axis=0)
    kind = gathered.kind
    skeleton = join_skeletons(kind, labelled, facts.joints, facts.links, request.keep_joints)
    if unused := [joint for joint, known in zip(kind.joints, labelled, strict=True) if not known]:
        warnings.warn(f"no image to learn from labels {', '.join(unused)}", stacklevel=1)
    learning, held = skeleton.arranged(learning), skeleton.arranged(held)
    if not held:
        raise InputError(f"{request.labels[0]}: no joint is labelled in enough images to test it")
    guess = facts.subject if request.keep_joints else likely_subject(kind, skeleton, facts.subject)
    subject = request.subject or guess
    whole = subject != facts.subject if request.train_backbone is None else request.train_backbone
    print(_plan(skeleton, subject, whole, len(learning), len(held)))
    if len(learning) < _FEW:
        warnings.warn(f"{len(learning)} people are few to learn from. Label 100", stacklevel=1)
    if subject == "person" and _boxes_bound_few_joints(learning):
        warnings.warn(
            "the boxes bound only a few joints, but `predict` will crop the whole person. Draw "
            "each box round all of them, or label the head and the ankles too",
            stacklevel=1,
        )
    shown = [learning[place] for place in spread(len(learning))]
    draw_labels(shown, skeleton.joints, skeleton.links, request.output / PICTURE)
    print(f"Drew some labels in {request.output / PICTURE}")
    if request.check:
        return

    axes = joint_axes(start, len(facts.joints))
    recipe = Recipe(skeleton, subject, request.steps, whole, list(axes))
    images = Path(os.path.commonpath([Path(person.image).parent for person in gathered.people]))
    text = config_text(start, recipe, request.output, images)
    sources = _sources(start, learning, skeleton)
    weights = transplanted(start.state_dict(), axes, len(facts.joints), sources)
    learning = _with_model_labels(start, learning, skeleton, facts.min_score)
    # Nothing takes its place in the folder until all of it is ready.
    with (
        replacing(request.output / CONFIG) as config,
        TemporaryDirectory(".partial", ".", request.output, ignore_cleanup_errors=True) as staging,
    ):
        config.write_text(text, "utf-8")
        for name, people in ((TRAIN, learning), (HELD_BACK, held)):
            write_coco(Path(staging, name), people, skeleton.joints, skeleton.links, images)
        before, after = _train(read_config(config), weights, skeleton, Path(staging))
        report = {"version": REPORT_VERSION, "start": request.model, "steps": request.steps}
        report |= {"learnt_from": len(learning), "held_back": len(held)}
        report |= {"before": before, "after": after}
        Path(staging, REPORT).write_text(json.dumps(report, indent=2))
        for name in _FILES[:-1]:
            Path(staging, name).replace(request.output / name)
    print(comparison(before, after, skeleton))
    if (before["old_joints"] or 0) - (after["old_joints"] or 0) > _GRAVE_LOSS:
        warnings.warn("it did worse on its old joints. Label more, or cut --steps", stacklevel=1)
    box = "" if subject == "person" else " --box X1 Y1 X2 Y2"
    files = [shlex.quote(str(request.output / name)) for name in (CONFIG, WEIGHTS)]
    print(f"To use it: sepose predict VIDEO --model {files[0]} --checkpoint {files[1]}{box}")


def _check_request(request: Request) -> None:
    if request.steps < 1 or not 0 < request.held_back < 1:
        raise InputError("--steps must be 1 or more, and --held-back between 0 and 1")
    if request.output.is_file():
        raise InputError(f"{request.output}: it is a file, but -o takes a folder")
    sources = [*map(str, request.labels), request.model, request.checkpoint or ""]
    inputs = {Path(source).resolve() for source in sources}
    for path in (request.output / name for name in _FILES if not request.check):
        if path.resolve() in inputs:
            raise InputError(f"{path}: the results would replace it. Choose another folder with -o")
        require_free(path, request.overwrite)


def _load_start(request: Request) -> Any:
    reuse_freed_memory()
    cfg = named_config(request.model)
    prediction_warp(cfg)
    shipped = request.model if request.model in SHIPPED_WEIGHTS else None
    if not (source := request.checkpoint or shipped or published_weights(Path(cfg.filename))):
        raise InputError(f"{cfg.filename}: name its weights with --checkpoint")
    model = load_model(cfg, source)
    model.test_cfg.pop("output_keypoint_indices", None)
    model.cfg = cfg  # as it was before MMPose built the model from it
    return model


def _plan(skeleton: Skeleton, subject: str, whole: bool, learning: int, held: int) -> str:
    joints = np.array(skeleton.joints)
    pairs = ", ".join(f"{a}/{b}" for a, b in skeleton.pairs)
    unmirrored = "none, since the names do not pair each left with a right"
    lines = [
        f"Joints that the model has: {', '.join(joints[~skeleton.is_new]) or 'none'}",
        f"New joints: {', '.join(joints[skeleton.is_new]) or 'none'}",
        f"Mirrored pairs: {pairs or unmirrored}",
        f"Subject: {subject}. {'The whole network' if whole else 'The head'} learns from "
        f"{learning}, and {held} are held back",
    ]
    return "\n".join(lines)


def _boxes_bound_few_joints(people: Sequence[Example]) -> bool:
    known = [person.points[person.points[:, 2] > 0, :2] for person in people]
    bounds = np.array([np.r_[points.min(0), points.max(0)] for points in known])
    is_tight = np.median(np.abs(bounds - [person.box for person in people])) <= 1
    return bool(is_tight and max(map(len, known)) < _JOINTS_OF_A_BODY)


def _predicted(model: Any, people: Sequence[Example], task: str) -> np.ndarray:
    """(N, K, 3): x, y and score."""
    poses = []
    for person in tqdm(people, task, mininterval=2, delay=2):
        found = inference_topdown(model, read_image(person.image), person.box[None])[0]
        poses.append(
            np.c_[found.pred_instances.keypoints[0], found.pred_instances.keypoint_scores[0]]
        )
    return np.array(poses)


def _sources(start: Any, people: Sequence[Example], skeleton: Skeleton) -> list[int]:
    """The old joint that each starts as: that of its name, or else the nearest."""
    labels, new = np.array([person.points for person in people]), np.flatnonzero(skeleton.is_new)
    places = sorted({n for joint in new for n in np.flatnonzero(labels[:, joint, 2])[:_SAMPLED]})
    nearest = {}
    if places:
        predicted = _predicted(start, [people[n] for n in places], "Placing new joints")
        sides = np.array([np.ptp(people[n].box.reshape(2, 2), axis=0).max() for n in places])
        found = nearest_joints(predicted[..., :2], labels[places][:, new], sides)
        nearest = dict(zip(new, found, strict=True))
    return [nearest[n] if old is None else old for n, old in enumerate(skeleton.in_start)]


def _with_model_labels(
    start: Any, people: list[Example], skeleton: Skeleton, min_score: float
) -> list[Example]:
    """The model labels its own joints that the files never do, or it would forget them."""
    kept = [place for place, own in enumerate(skeleton.in_labels) if own is None]
    if kept:
        poses = _predicted(start, people, "Labelling old joints")
        for person, pose in zip(
            people, poses[:, [skeleton.in_start[n] for n in kept]], strict=True
        ):
            person.points[kept] = np.c_[pose[:, :2], np.ones(len(kept))] * (pose[:, 2:] > min_score)
    return people


class _Progress(Hook):
    def before_train(self, runner: Runner) -> None:
        self.bar = tqdm(desc="Training", total=runner.max_iters, unit="step", mininterval=2)

    def after_train_iter(self, runner: Runner, *_: Any, **__: Any) -> None:
        self.bar.update()

    def after_train(self, runner: Runner) -> None:
        self.bar.close()


def _train(cfg: Config, weights: dict, skeleton: Skeleton, folder: Path) -> tuple[dict, dict]:
    """Score `weights`, train on from them, and score the result, which is left in `folder`."""
    move_data_root(cfg, folder)
    cfg.work_dir, cfg.load_from = str(folder / "training"), str(folder / WEIGHTS)
    cfg.log_level, cfg.default_hooks.checkpoint = "ERROR", None
    if cfg.get("visualizer"):  # later runs in this process inherit it, when `folder` has gone
        cfg.visualizer.vis_backends = None
    cfg.randomness = {"seed": 0}
    cfg.val_cfg = cfg.val_dataloader = cfg.val_evaluator = None
    torch.save(weights, cfg.load_from)
    model = load_model(cfg, cfg.load_from)
    with contextlib.redirect_stdout(io.StringIO()):  # COCO's reader prints
        with blaming(cfg.filename, "cannot load the held-back people", BAD_CONFIG):
            held = DATASETS.build(cfg.test_dataloader.dataset)
        before = score(model, held, skeleton)
        model.load_state_dict(train(cfg, hooks=[_Progress()]).model.state_dict())
    state = {name: tensor.cpu() for name, tensor in model.state_dict().items()}
    if not all(tensor.isfinite().all() for tensor in state.values()):
        raise InputError(f"{cfg.filename}: training diverged. Try --no-train-backbone")
    torch.save(
        {"state_dict": state, "meta": {"dataset_meta": model.dataset_meta}}, folder / WEIGHTS
    )
    return before, score(model, held, skeleton)
