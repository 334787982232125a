"""Fine-tuning a model on some files of labels, from the checks to the report."""

import json
import os
import shutil
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from mmengine.config import Config

from sepose.deploy.model_facts import facts_of
from sepose.engine.cpu import reuse_freed_memory
from sepose.errors import InputError
from sepose.files import command_line, require_free
from sepose.loading.configs import lineage, named_config, read_config
from sepose.loading.models import load_top_down
from sepose.motion.results.folder import claiming
from sepose.shipped import RESEARCH_ONLY, SHIPPED_WEIGHTS
from sepose.training.data_checks import check_images
from sepose.training.finetuning.people import gather, hold_back, write_coco
from sepose.training.finetuning.recipe import CONFIG, HELD_BACK, TRAIN, WEIGHTS, Recipe, config_text
from sepose.training.finetuning.training import comparison, train_and_score
from sepose.training.finetuning.transfer import (
    Transfer,
    joint_axes,
    likely_subject,
    plan_transfer,
    source_joints,
    transplanted,
    with_model_labels,
    without_regressor,
)
from sepose.training.labels.label_file import Example
from sepose.training.labels.picture import draw_labels, is_our_picture, spread

REPORT, PICTURE, REPORT_VERSION = "report.json", "labels.jpg", 1
_FILES = (TRAIN, HELD_BACK, WEIGHTS, REPORT, CONFIG)
_STAGING = ".finetuning.partial"  # nothing leaves it until all is ready
_FEW, _GRAVE_LOSS = 30, 2  # people; points of PCK
_JOINTS_OF_A_BODY = 8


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
    if request.steps < 1 or not 0 < request.held_back < 1:
        raise InputError("--steps must be 1 or more, and --held-back between 0 and 1")
    with claiming(request.output):
        cfg = named_config(request.model)
        _check_output(request, cfg)
        try:
            _finetune(request, cfg)
        finally:
            shutil.rmtree(request.output / _STAGING, ignore_errors=True)


def _finetune(request: Request, cfg: Config) -> None:
    kind, everybody = gather(request.labels, request.images, request.category)
    learning, held = hold_back(everybody, request.held_back)
    check_images({str(person.image) for person in everybody})
    reuse_freed_memory()
    start, file = load_top_down(cfg, request.checkpoint)
    start.cfg = cfg  # as it was before MMPose built the model from it
    facts = facts_of(start)
    labelled = np.any([person.points[:, 2] > 0 for person in learning], axis=0)
    old = facts.skeleton
    transfer = plan_transfer(kind.skeleton, labelled, old, request.keep_joints)
    if unused := [kind.skeleton[place] for place in np.flatnonzero(~labelled)]:
        warnings.warn(f"no image to learn from labels {', '.join(unused)}", stacklevel=1)
    learning, held = transfer.arranged(learning), transfer.arranged(held)
    if not held:
        raise InputError(f"{request.labels[0]}: no joint is labelled in enough images to test it")
    guess = facts.subject if request.keep_joints else likely_subject(kind, transfer, facts.subject)
    subject = request.subject or guess
    whole = subject != facts.subject if request.train_backbone is None else request.train_backbone
    print(_plan(transfer, subject, whole, len(learning), len(held)))
    if file in map(SHIPPED_WEIGHTS.get, RESEARCH_ONLY):
        print(
            f"Terms: {file.stem} is for research only, and so is what you make from it. For any "
            "other use, start from --model blaze"
        )
    if len(learning) < _FEW:
        warnings.warn(f"{len(learning)} people are few to learn from. Label 100", stacklevel=1)
    if subject == "person" and _boxes_bound_few_joints(learning):
        warnings.warn(
            "the boxes bound only a few joints, but `predict` will crop the whole person. Draw "
            "each box round all of them, or label the head and the ankles too",
            stacklevel=1,
        )
    shown = [learning[place] for place in spread(len(learning))]
    draw_labels(shown, transfer.skeleton, request.output / PICTURE)
    print(f"Drew some labels in {request.output / PICTURE}")
    if request.check:
        return

    pupil = without_regressor(start)
    axes = joint_axes(pupil, len(old))
    recipe = Recipe(transfer, subject, request.steps, whole, list(axes))
    images = Path(os.path.commonpath([person.image.parent for person in everybody]))
    text = config_text(pupil, recipe, request.output, images)
    sources = source_joints(start, learning, transfer)
    weights = transplanted(pupil.state_dict(), axes, len(old), sources)
    learning = with_model_labels(start, learning, transfer, facts.min_score)
    staging = request.output / _STAGING
    shutil.rmtree(staging, ignore_errors=True)  # a killed run's
    staging.mkdir()
    (staging / CONFIG).write_text(text, "utf-8")
    for name, people in ((TRAIN, learning), (HELD_BACK, held)):
        write_coco(staging / name, people, transfer.skeleton, images)
    before, after = train_and_score(read_config(staging / CONFIG), weights, transfer, staging)
    report = {"version": REPORT_VERSION, "start": request.model, "steps": request.steps}
    report |= {"learnt_from": len(learning), "held_back": len(held)}
    report |= {"before": before, "after": after}
    (staging / REPORT).write_text(json.dumps(report, indent=2))
    for name in _FILES:
        (staging / name).replace(request.output / name)
    print(comparison(before, after, transfer))
    if (before["old_joints"] or 0) - (after["old_joints"] or 0) > _GRAVE_LOSS:
        warnings.warn("it did worse on its old joints. Label more, or cut --steps", stacklevel=1)
    box = "" if subject == "person" else " --box X1 Y1 X2 Y2"
    model = ("--model", request.output / CONFIG, "--checkpoint", request.output / WEIGHTS)
    print(f"To use it: sepose predict VIDEO -o OUT {command_line(*model)}{box}")


def _check_output(request: Request, cfg: Config) -> None:
    sources = (*request.labels, *lineage(cfg), Path(request.checkpoint or ""))
    inputs = {source.resolve() for source in sources}
    if not is_our_picture(request.output / PICTURE):
        require_free(request.output / PICTURE, request.overwrite)
    for path in (request.output / name for name in _FILES if not request.check):
        if path.resolve() in inputs:
            raise InputError(f"{path}: the results would replace it. Choose another folder with -o")
        require_free(path, request.overwrite)


def _plan(transfer: Transfer, subject: str, whole: bool, learning: int, held: int) -> str:
    joints = np.array(transfer.skeleton)
    pairs = ", ".join(f"{a}/{b}" for a, b in transfer.pairs)
    unmirrored = "none, since the names do not pair each left with a right"
    lines = [
        f"Joints that the model has: {', '.join(joints[~transfer.is_new]) or 'none'}",
        f"New joints: {', '.join(joints[transfer.is_new]) or 'none'}",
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
