"""Pointing a config at the user's data, and at what is really there."""

import os
from collections.abc import Iterator
from pathlib import Path

from mmengine.config import Config

from sepose.errors import InputError
from sepose.loading.configs import as_list, nested_dicts

PHASES = ("train", "val", "test")
_FILE_KEYS = ("ann_file", "bbox_file", "headbox_file", "gt_file")
_MPII_SAMPLE = "annotations/test_mpii.json"


def dataset_configs(cfg: Config, phase: str) -> list[dict]:
    """The datasets that read files for `phase`, found inside any wrappers."""

    def leaves(dataset: dict) -> Iterator[dict]:
        children = as_list(dataset.get("datasets")) + as_list(dataset.get("dataset"))
        for child in children:
            yield from leaves(child)
        if not children:
            yield dataset

    loader = cfg.get(f"{phase}_dataloader")
    return list(leaves(loader["dataset"])) if loader else []


def move_data_root(cfg: Config, folder: str | Path) -> None:
    """Move every loader and evaluator to `folder`.

    Where the datasets have several roots, `folder` replaces the one that contains them all.
    """
    if not Path(folder).is_dir():
        raise InputError(f"{folder}: no such data folder")
    datasets = [dataset for phase in PHASES for dataset in dataset_configs(cfg, phase)]
    roots = [os.path.abspath(d["data_root"]) for d in datasets if d.get("data_root")]
    if not roots:
        raise InputError(f"{cfg.filename}: no dataset has a data_root for --data-root to replace")
    old = Path(os.path.commonpath(roots))

    def moved(path: str) -> str:
        absolute = Path(os.path.abspath(path))
        if not absolute.is_relative_to(old):
            return path
        return os.path.abspath(Path(folder, absolute.relative_to(old)))

    # Two phases may hold the very same dict, which must move only once.
    evaluators = [cfg.get(f"{phase}_evaluator") for phase in PHASES]
    parts = {id(part): part for part in [*datasets, *dict(nested_dicts(evaluators)).values()]}
    for part in parts.values():
        rooted = bool(part.get("data_root"))
        for key in ("data_root", *_FILE_KEYS):
            path = part.get(key)
            follows_root = key == "ann_file" and rooted and path and not os.path.isabs(path)
            if path and isinstance(path, str) and not follows_root:
                part[key] = moved(path)
    cfg.data_root = os.path.abspath(folder)


def do_without_absent_files(cfg: Config, phases: list[str]) -> list[str]:
    """Drop the optional files of COCO and MPII that are absent. Returns what to tell the user."""
    notes = []
    absent = {
        (phase, key): dataset[key]
        for phase in phases
        for dataset in dataset_configs(cfg, phase)
        for key in ("bbox_file", "headbox_file")
        if dataset.get(key) and not Path(dataset[key]).exists()
    }
    for (phase, key), path in absent.items():
        for dataset in dataset_configs(cfg, phase):
            if dataset.get(key) == path:
                dataset[key] = None
        evaluator = cfg.get(f"{phase}_evaluator")
        if key == "bbox_file":
            notes.append(
                f"{path} is absent, so the AP is for the labelled boxes, not a detector's."
            )
            cfg[f"{phase}_evaluator"] = [*as_list(evaluator), {"type": "LabelledBoxesFlag"}]
        else:
            notes.append(f"{path} is absent, so accuracy is box-normalised PCK at 0.1, not PCKh.")
            cfg[f"{phase}_evaluator"] = [_without_head_boxes(m) for m in as_list(evaluator)]
            saving = cfg.get("default_hooks", {}).get("checkpoint") or {}
            if saving.get("save_best") == "PCK":
                saving["save_best"] = "box-normalised/PCK"
    for phase in phases:
        for dataset in dataset_configs(cfg, phase):
            root = Path(dataset.get("data_root") or "")
            is_sample = [*root.glob("annotations/*.json")] == [root / _MPII_SAMPLE]
            if dataset["type"] == "MpiiDataset" and is_sample:
                dataset["ann_file"] = _MPII_SAMPLE
                notes.append(
                    f"{root} holds only MMPose's MPII sample, which serves for both training and "
                    "testing. That shows that the code runs; the accuracy means nothing."
                )
    return list(dict.fromkeys(notes))


def _without_head_boxes(metric: dict) -> dict:
    if metric.get("type") != "MpiiPCKAccuracy":
        return metric
    return {"type": "PCKAccuracy", "thr": 0.1, "norm_item": "bbox", "prefix": "box-normalised"}
