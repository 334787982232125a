"""The lines that snap a top-down model's boxes, and combine its crops, with no training."""

from mmengine.config import Config

from sepose.errors import InputError
from sepose.loading.configs import parts_of_type, type_name
from sepose.loading.model_checks import WARPS
from sepose.swapping.source import assignment, in_base


def snapping_lines(cfg: Config) -> list[str]:
    """Snap the validation and test crops. Training keeps its own, which are random."""
    loaders = {name: cfg.get(name) for name in ("val_dataloader", "test_dataloader")}
    warps = parts_of_type(loaders, WARPS)
    if not any(place[0] == "test_dataloader" for place, _ in warps):
        raise InputError("its test pipeline has no TopdownAffine for --steady to replace")
    lines = ["# While a box only wobbles, its crop stays the same."]
    for place, warp in warps:
        lines.append(assignment(in_base((*place, "type")), "SnappedTopdownAffine"))
        if type_name(warp) == "SmoothTopdownAffine":
            lines.append(assignment(in_base((*place, "smooth")), True))
    return lines


def multi_crop_lines(cfg: Config, crops: int) -> list[str]:
    """Combine the keypoints of several crops."""
    if (kind := type_name(cfg.model)) not in ("TopdownPoseEstimator", "MultiCropPoseEstimator"):
        raise InputError(f"--crops needs a TopdownPoseEstimator, not a {kind}")
    return [
        f"# Prediction takes {crops} times as long.",
        assignment("_base_.model.type", "MultiCropPoseEstimator"),
        assignment("_base_.model.crops", crops),
    ]
