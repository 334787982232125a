"""Checking a config's files of labels, and pointing it at mended copies of those that need it."""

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
from sepose.motion.skeleton import Skeleton
from sepose.training.labels import match_joints, read_labels
from sepose.training.labels.joints import can_mirror
from sepose.training.labels.label_file import Labels

_COCO_METRICS = ("CocoMetric", "CocoWholeBodyMetric")


def mend_labels(
    cfg: Config, phases: Sequence[str], folder: Path, learnt: Skeleton | None = None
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
            root = Path(dataset.get("data_root") or "")
            source = root / (dataset.get("ann_file") or "")
            if not _inherits(kind, "_load_annotations") or not source.is_file():
                continue
            labels = read_labels(source, root / dataset.get("data_prefix", {}).get("img", ""))
            # A test set may be published without its labels.
            needs_none = dataset.get("bbox_file") or dataset.get("data_mode") == "bottomup"
            if needs_none and dataset.get("test_mode") and not labels.people:
                continue
            labels.require_people()
            if _inherits(kind, "parse_data_info"):
                with blaming(cfg.filename, "cannot read its metainfo", BAD_CONFIG):
                    joints = skeleton_of(
                        parse_pose_metainfo(dataset.get("metainfo") or kind.METAINFO)
                    )
                if (count := head_joints(cfg, phase)) not in (None, len(joints)):
                    joints = learnt = _adopt_skeleton(labels, dataset, count, learnt)
                match_joints(labels, joints)
            summaries.append(labels.summary())
            warnings += labels.warnings
            if labels.changed:
                dataset["ann_file"] = copies[os.path.abspath(source)] = _write_copy(labels, folder)
        for _, metric in parts_of_type(cfg.get(f"{phase}_evaluator"), _COCO_METRICS):
            if copy := copies.get(os.path.abspath(metric.get("ann_file") or "")):
                metric["ann_file"] = copy
    return list(dict.fromkeys(summaries)), list(dict.fromkeys(warnings))


def _inherits(kind: type | None, method: str) -> bool:
    """Whether a dataset does this as MMPose does for any COCO file."""
    return getattr(kind, method, None) is getattr(BaseCocoStyleDataset, method)


def skeleton_of(metainfo: dict) -> Skeleton:
    """That of a dataset, or of a checkpoint's `dataset_meta`. It is empty if they name none."""
    names = metainfo.get("keypoint_id2name", {})
    return Skeleton.of(names.values(), metainfo.get("skeleton_links", ()))


def head_joints(cfg: Config, phase: str) -> int | None:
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


def _adopt_skeleton(labels: Labels, dataset: dict, count: int, learnt: Skeleton | None) -> Skeleton:
    """Give `dataset` the skeleton of its file, since its own does not fit the head."""
    _, own, fault = next(iter(labels.categories.values()))
    joints = learnt if learnt and len(learnt) == count else own
    if joints is own and (len(own) != count or fault):
        cause = f"a person has {len(own)} keypoints, but the head predicts {count}"
        if len(own) == count:
            cause = f"the config has no metainfo for {count} joints, and {fault}"
        raise InputError(f"{labels.source}: {cause}. `sepose finetune` writes a config to fit")
    dataset["metainfo"] = skeleton_metainfo(
        "custom", joints, joints.links, (), [USUAL_SIGMA] * count
    )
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
