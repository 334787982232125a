"""What a loaded MMPose model's config says of its crops, its scores and its subject."""

from typing import Any

from mmengine.config import Config
from mmpose.registry import DATASETS

from sepose.loading.configs import nested_dicts, parts_of_type, type_name
from sepose.loading.model_checks import prediction_warp
from sepose.models import BlazePoseHead
from sepose.models.phased_heatmaps import phased_part
from sepose.motion.inference.posing import MIN_SCORE, PADDING, PoseFacts

# By the folder in which MMPose keeps each kind of dataset.
_SUBJECTS = {"hand": "hand", "face": "face", "animal": "animal", "fashion": "garment"}


def facts_of(model: Any) -> PoseFacts:
    cfg, meta, warp = model.cfg, model.dataset_meta, prediction_warp(model.cfg)
    boxing = parts_of_type(cfg.test_dataloader.dataset.pipeline, ["GetBBoxCenterScale"])
    return PoseFacts(
        joints=list(meta["keypoint_id2name"].values()),
        links=[(int(a), int(b)) for a, b in meta["skeleton_links"]],
        input_size=(int(warp["input_size"][0]), int(warp["input_size"][1])),
        padding=boxing[0][1].get("padding", PADDING) if boxing else PADDING,
        use_udp=warp.get("use_udp", False),
        min_score=cfg.get("min_score", usual_min_score(cfg)),
        framed_by_pose=cfg.get("framed_by_pose", False),
        crop_kernel=cfg.get("crop_kernel", "lanczos"),
        subject=cfg.get("subject") or subject_of(cfg),
        sees_body=isinstance(model.head, BlazePoseHead) and not phased_part(model),
    )


def usual_min_score(cfg: Config) -> float:
    """`MIN_SCORE`, on the scale of the config's head. Those scales are derived, not measured."""
    head = cfg.model.head.get("pose_cfg", cfg.model.head)
    if not has_scores(cfg):
        return 0
    if type_name(head.get("decoder")) == "MegviiHeatmap":  # MSPN's and RSN's, which adds a half
        return MIN_SCORE + 0.5
    for _, loss in parts_of_type(head.get("loss"), ["KLDiscretLoss"]):
        if loss.get("label_softmax"):  # then the logits learn to be the labels, times this
            return MIN_SCORE * loss.get("label_beta", 10) / loss.get("beta", 1)
    return MIN_SCORE


def has_scores(cfg: Config) -> bool:
    """DeepPose and integral regression give every joint a 1."""
    head = cfg.model.head
    regressed = type_name(head.get("decoder")) in ("RegressionLabel", "IntegralRegressionLabel")
    return not regressed or type_name(head) == "RLEHead"


def subject_of(cfg: Config) -> str:
    """What the boxes of the config's test set hold."""
    for _, part in nested_dicts(cfg.test_dataloader.dataset):
        dataset = DATASETS.module_dict.get(type_name(part))
        folder = getattr(dataset, "__module__", "").removeprefix("mmpose.datasets.datasets.")
        if subject := _SUBJECTS.get(folder.partition(".")[0]):
            return subject
    return "person"
