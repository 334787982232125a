"""Finding bad data before a long run."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from mmengine.config import Config
from mmengine.dataset import BaseDataset
from mmengine.runner import Runner
from mmpose.datasets import CombinedDataset
from mmpose.datasets.datasets.base import BaseCocoStyleDataset
from mmpose.models import TopdownPoseEstimator
from tqdm import tqdm

from sepose.engine.runner import bare_model
from sepose.errors import BAD_CONFIG, InputError, blaming
from sepose.evaluation.accuracy import labelled_joints
from sepose.loading.configs import nested_dicts
from sepose.loading.data_paths import dataset_configs
from sepose.motion.media.images import check_image
from sepose.training.label_checks import head_joints, skeleton_of
from sepose.training.labels.joints import name_key
from sepose.training.labels.label_file import Example
from sepose.training.labels.picture import draw_labels, spread


def check_data(runner: Runner, phase: str) -> None:
    """Build the loop of `phase`, and refuse data that would stop it or be misread."""
    source_names = check_sources(runner.cfg, phase)
    with blaming(source_names, f"cannot load it as {runner.cfg.filename} asks", BAD_CONFIG):
        loader = getattr(runner, f"{phase}_loop").dataloader
    loader = getattr(loader, "_dataloader", loader)
    if len(loader.dataset) == 0:
        raise InputError(f"{source_names}: it holds no labelled person")
    if loader.drop_last and len(loader.dataset) < (loader.batch_size or 0):
        raise InputError(
            f"{source_names}: its {len(loader.dataset)} samples do not fill one batch of "
            f"{loader.batch_size}; lower {phase}_dataloader.batch_size"
        )
    data = loader.dataset
    has_people = isinstance(data, BaseCocoStyleDataset | CombinedDataset)
    if has_people and isinstance(bare_model(runner), TopdownPoseEstimator):
        check_people(data, head_joints(runner.cfg, phase), source_names)
        runner.logger.info(f"The {phase} set has {len(data)} people")
    if phase == "val" and hasattr(data, "check_frames"):  # the first validation may be days away
        data.check_frames()
    drawing = runner.cfg.get("default_hooks", {}).get("visualization") or {}
    if phase != "train" and drawing.get("enable"):
        picture = data.get_data_info(0).get("img_path")
        if not picture or not Path(picture).is_file():
            raise InputError(
                f"{source_names}: its {phase} images are not files, so cannot be shown"
            )


def check_sources(cfg: Config, phase: str) -> str:
    """Refuse a missing folder or file of `phase`. Returns the files' names, for messages."""
    sources = []
    for dataset in dataset_configs(cfg, phase):
        root = Path(dataset.get("data_root") or "")
        if not root.is_dir():
            raise InputError(f"{root}: no such data folder. Name yours with --data-root")
        source = root / (dataset.get("ann_file") or "")
        if not source.exists():
            raise InputError(
                f"{source}: no such annotation file. Is the data folder the right one?"
            )
        sources += [str(source), *filter(None, map(dataset.get, ("bbox_file", "headbox_file")))]
    for _, part in nested_dicts(cfg.get(f"{phase}_dataloader")):
        skeleton = Path(part.get("from_file") or ".")
        # MMPose would put its own file of that name, such as coco.py, in a missing one's place.
        if not skeleton.exists() and skeleton.parts[-3:-1] != ("_base_", "datasets"):
            raise InputError(
                f"{skeleton}: no such metainfo file. Run from the folder that "
                f"{cfg.filename} means it to be relative to"
            )
    return " or ".join(sources)


def check_people(dataset: BaseDataset, expected: int | None, source: str) -> None:
    """Refuse labels that are not finite or of `expected` joints, and images that do not decode."""
    images = set()
    for index in range(len(dataset)):
        person = dataset.get_data_info(index)
        labelled = person["keypoints"].shape[1]
        if expected is not None and labelled != expected:
            raise InputError(
                f"{source}: a person has {labelled} keypoints, but the head predicts {expected}"
            )
        if not all(np.isfinite(person.get(key, 0)).all() for key in ("keypoints", "bbox")):
            raise InputError(f"{source}: a label in {person['img_path']} is not a finite number")
        if isinstance(person["img_path"], str) and "://" not in person["img_path"]:
            images.add(person["img_path"])
    check_images(images)


def check_images(images: set[str]) -> None:
    with ThreadPoolExecutor() as pool:
        checked = pool.map(check_image, sorted(images))
        for _ in tqdm(checked, "Checking images", len(images), mininterval=2, delay=2):
            pass


def skeleton_note(model: str, learnt: dict, dataset: BaseDataset) -> str | None:
    """Says so, if a checkpoint's `dataset_meta` names its joints otherwise than `dataset` does."""
    # A note and no refusal, since a dataset may only spell the same joints differently.
    pairs = zip(skeleton_of(learnt), skeleton_of(getattr(dataset, "metainfo", {})), strict=False)
    for index, (theirs, ours) in enumerate(pairs):
        if name_key(theirs) != name_key(ours):
            return (
                f"{model} was trained on another skeleton: its joint {index} is {theirs}, "
                f"not {ours}. Unless only the names differ, its accuracy means nothing."
            )
    return None


def draw_people(runner: Runner, phase: str) -> str:
    """Picture a few people of `phase`, as the model will be given them, and say what was done."""
    data = getattr(runner, f"{phase}_dataloader").dataset
    people = [data.get_data_info(index) for index in spread(len(data))]
    if getattr(data, "bbox_file", None) or not all(
        "bbox" in person and isinstance(person.get("img_path"), str) for person in people
    ):
        return f"The {phase} set passed its checks. It has no labelled boxes to draw"
    examples = [
        Example(
            Path(p["img_path"]), p["bbox"][0], np.c_[p["keypoints"][0, :, :2], labelled_joints(p)]
        )
        for p in people
    ]
    path = Path(runner.work_dir, f"labels_{phase}.jpg")
    draw_labels(examples, skeleton_of(data.metainfo), path)
    return f"Drew some labels in {path}"
