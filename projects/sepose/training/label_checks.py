"""Checking a config's COCO files, and pointing it at mended copies of those that need it."""

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path

from mmengine.config import Config
from mmpose.datasets.datasets.base import BaseCocoStyleDataset
from mmpose.datasets.datasets.utils import parse_pose_metainfo
from mmpose.registry import DATASETS

from sepose.datasets.skeletons import USUAL_SIGMA, skeleton_metainfo
from sepose.errors import BAD_CONFIG, InputError, blaming
from sepose.files import replacing
from sepose.loading.configs import nested_dicts, parts_of_type, type_name
from sepose.loading.data_paths import dataset_configs
from sepose.training.labels.coco import read_coco
from sepose.training.labels.images import upright_size
from sepose.training.labels.labelled import Labels
from sepose.training.labels.matching import match_joints
from sepose.training.labels.naming import can_mirror

_COCO_METRICS = ("CocoMetric", "CocoWholeBodyMetric")


def mend_labels(
    cfg: Config, phases: Sequence[str], folder: Path, learnt: Sequence[str] = ()
) -> tuple[list[str], list[str]]:
    """Returns a summary of each file, and warnings.

    Args:
        folder: for the copies.
        learnt: the joints of a head that the config's skeleton does not fit. By default they are
            those of the first file.
    """
    summaries, warnings, copies = [], [], {}
    for phase in phases:
        for dataset in dataset_configs(cfg, phase):
            kind = DATASETS.module_dict.get(type_name(dataset))
            source = Path(dataset.get("data_root") or "", dataset.get("ann_file") or "")
            if not _inherits(kind, "_load_annotations") or not source.is_file():
                continue
            labels = _read(source, dataset)
            # A test set may be published without its labels.
            needs_none = dataset.get("bbox_file") or dataset.get("data_mode") == "bottomup"
            if needs_none and dataset.get("test_mode") and not labels.people:
                continue
            labels.require_people()
            if _inherits(kind, "parse_data_info"):
                with blaming(cfg.filename, "cannot read its metainfo", BAD_CONFIG):
                    skeleton = parse_pose_metainfo(dataset.get("metainfo") or kind.METAINFO)
                joints = list(skeleton["keypoint_id2name"].values())
                if (count := _head_joints(cfg, phase)) not in (None, len(joints)):
                    joints = learnt = _adopt_skeleton(labels, dataset, count, learnt)
                match_joints(labels, joints)
            summaries.append(labels.summary())
            warnings += labels.warnings + ([f"{source}: {labels.misfit}"] if labels.misfit else [])
            if labels.changed:
                dataset["ann_file"] = copies[os.path.abspath(source)] = _write_copy(labels, folder)
        for _, metric in parts_of_type(cfg.get(f"{phase}_evaluator"), _COCO_METRICS):
            if copy := copies.get(os.path.abspath(metric.get("ann_file") or "")):
                metric["ann_file"] = copy
    return list(dict.fromkeys(summaries)), list(dict.fromkeys(warnings))


def _inherits(kind: type | None, method: str) -> bool:
    """Whether a dataset does this as MMPose does for any COCO file."""
    return getattr(kind, method, None) is getattr(BaseCocoStyleDataset, method)


def _read(source: Path, dataset: dict) -> Labels:
    images = Path(dataset.get("data_root") or "", dataset.get("data_prefix", {}).get("img", ""))
    return read_coco(source, lambda name: upright_size(images / name))


def _head_joints(cfg: Config, phase: str) -> int | None:
    """How many joints the dataset must have, where the config makes that plain."""
    head, loader = cfg.model.get("head") or {}, cfg[f"{phase}_dataloader"]
    if (
        type_name(cfg.model) != "TopdownPoseEstimator"
        or "output_keypoint_indices" in (cfg.model.get("test_cfg") or {})
        or (head.get("decoder") or {}).get("heatmap_type", "gaussian") != "gaussian"
        or any("datasets" in part or "mapping" in part for _, part in nested_dicts(loader))
    ):
        return None
    return head.get("num_joints") or head.get("out_channels")


def _adopt_skeleton(labels: Labels, dataset: dict, count: int, learnt: Sequence[str]) -> list[str]:
    """Give `dataset` the skeleton of its file, since its own does not fit the head."""
    own = next(iter(labels.categories.values()))
    if len(learnt) != count and (own.count != count or own.naming_fault):
        cause = f"a person has {own.count} keypoints, but the head predicts {count}"
        if own.count == count:
            cause = f"the config has no metainfo for {count} joints, and {own.naming_fault}"
        raise InputError(f"{labels.source}: {cause}. `sepose finetune` writes a config to fit")
    joints = list(learnt) if len(learnt) == count else own.joints
    links = own.links if joints == own.joints else []
    dataset["metainfo"] = skeleton_metainfo("custom", joints, links, (), [USUAL_SIGMA] * count)
    if not can_mirror(joints) and len(joints) > 1:
        labels.warn("its names do not pair each left with a right, so flips may teach them wrongly")
    labels.warn(
        f"the config's skeleton does not fit its head, so the joints are {', '.join(joints)}. "
        "AP takes the same tolerance for each"
    )
    return joints


def _write_copy(labels: Labels, folder: Path) -> str:
    content = json.dumps(labels.document).encode()
    # Named by its content, so that no run can read another's.
    copy = folder / f"{labels.source.stem}_{hashlib.sha256(content).hexdigest()[:8]}.json"
    with replacing(copy) as partial:
        partial.write_bytes(content)
    return os.path.abspath(copy)
