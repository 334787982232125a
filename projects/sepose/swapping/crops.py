"""The lines that lock a top-down model's crops, and combine several, with no training."""

from mmengine.config import Config

from sepose.errors import InputError
from sepose.loading.configs import parts_of_type, type_name
from sepose.loading.model_checks import WARPS
from sepose.motion.media.locking import usual_period
from sepose.swapping.source import assignment, in_base


def locking_lines(cfg: Config) -> list[str]:
    """Lock the validation and test crops. Training keeps its own, which are random."""
    loaders = {name: cfg.get(name) for name in ("val_dataloader", "test_dataloader")}
    warps = parts_of_type(loaders, WARPS)
    if not any(place[0] == "test_dataloader" for place, _ in warps):
        raise InputError("its test pipeline has no TopdownAffine for --steady to replace")
    lines = ["# The crop travels with the picture, and stays the same while its box only wobbles."]
    patch = (cfg.model.get("backbone") or {}).get("patch_size")
    for place, warp in warps:
        locked: dict = {"type": "LockedTopdownAffine", "input_size": tuple(warp["input_size"])}
        locked |= {"use_udp": True} if warp.get("use_udp") else {}
        period = usual_period(warp["input_size"])
        if isinstance(patch, int) and period % patch:  # a transformer's stride
            locked["period"] = patch * max(1, round(period / patch))
        lines.append(assignment(in_base(place), locked))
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
