"""MPJPE under each protocol, and the appendix's PCK."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mmengine.evaluator import BaseMetric
from mmengine.logging import MessageHub
from mmpose.registry import METRICS

from egostan.datasets import mo2cap2
from egostan.ops.alignment import procrustes, with_bone_lengths
from sepose.errors import InputError, require_choice

PROTOCOLS = ("MPJPE", "PA-MPJPE", "bone-MPJPE")
LOWER_BODY = "lower_body/"


@METRICS.register_module()
class EgoPoseError(BaseMetric):
    """Mean joint error in millimetres, over every frame's labelled joints.

    Args:
        protocols: 'MPJPE' is unaligned. 'PA-MPJPE' aligns, with scale. 'bone-MPJPE' is Mo2Cap2's:
            it gives both poses the standard bone lengths, and then aligns.
        details: also report `<protocol>/upper`, `/lower`, `/joint/<name>` and `/action/<name>`,
            and `/hidden` and `/seen` over the joints that the labels mark as such.
        bone_scale: whether 'bone-MPJPE' aligns with scale.
        **options: as for MMEngine's metrics.
    """

    default_prefix = ""

    def __init__(
        self,
        protocols: str | Sequence[str] = ("MPJPE", "PA-MPJPE"),
        details: bool = True,
        bone_scale: bool = True,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.protocols = [protocols] if isinstance(protocols, str) else protocols
        for protocol in self.protocols:
            require_choice("a protocol", protocol, PROTOCOLS)
        self.details, self.bone_scale = details, bone_scale

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        for sample in data_samples:
            pose, target = (
                1000 * sample[side]["keypoints_3d"][0].astype(np.float64)
                for side in ("pred_instances", "gt_instances")
            )
            if pose.shape != target.shape:
                raise InputError(
                    f"the model predicts {len(pose)} joints, but the dataset labels {len(target)}"
                )
            errors = [self._joint_errors(protocol, pose, target) for protocol in self.protocols]
            hidden = sample.get("hidden", np.full(len(target), np.nan))
            self.results.append((np.array(errors, np.float32), sample.get("action", ""), hidden))

    def compute_metrics(self, results: list) -> dict[str, float]:
        by_frame, actions, hidden = map(np.array, zip(*results, strict=True))
        every_error = by_frame.swapaxes(0, 1).astype(np.float64)
        metrics = {}
        for protocol, errors in zip(self.protocols, every_error, strict=True):
            parts = {protocol: errors}
            if self.details:
                for half in ("upper", "lower"):
                    parts[f"{protocol}/{half}"] = errors[:, self.dataset_meta[f"{half}_body_ids"]]
                parts[f"{protocol}/hidden"] = errors[hidden == 1]
                parts[f"{protocol}/seen"] = errors[hidden == 0]
                for joint, name in self.dataset_meta["keypoint_id2name"].items():
                    parts[f"{protocol}/joint/{name}"] = errors[:, joint]
                for action in sorted(set(actions) - {""}):
                    parts[f"{protocol}/action/{action}"] = errors[actions == action]
            for name, part in parts.items():
                if not np.isnan(part).all():
                    metrics[name] = float(np.nanmean(part))
        _note_halves(self.dataset_meta)
        return metrics

    def _joint_errors(self, protocol: str, pose: np.ndarray, target: np.ndarray) -> np.ndarray:
        """NaN for a joint without a label, and infinite for one that the model gives as NaN."""
        if protocol == "bone-MPJPE":
            if len(target) != len(mo2cap2.JOINTS):
                raise InputError("bone-MPJPE is defined only for Mo2Cap2's 15 joints")
            pose, target = (
                with_bone_lengths(points, mo2cap2.PARENTS, mo2cap2.STANDARD_BONES_MM)
                for points in (pose, target)
            )
        errors, labelled = np.full(len(target), np.nan), ~np.isnan(target).any(1)
        pose, target = pose[labelled], target[labelled]
        if protocol != "MPJPE" and len(pose) < 3:  # too few to align
            return errors
        if protocol != "MPJPE" and np.isfinite(pose).all():
            pose = procrustes(pose, target, scale=protocol == "PA-MPJPE" or self.bone_scale)
        distances = np.linalg.norm(pose - target, axis=1)
        errors[labelled] = np.where(np.isnan(distances), np.inf, distances)
        return errors


@METRICS.register_module()
class CropPCK(BaseMetric):
    """Equation 16: the share of joints within `threshold` of the crop's width and height.

    Reports `PCK` and `PCK/joint/<name>`.
    """

    default_prefix = ""

    def __init__(self, threshold: float = 0.05, **options: Any) -> None:
        super().__init__(**options)
        self.threshold = threshold

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        for sample in data_samples:
            labels = sample["gt_instances"]
            error = sample["pred_instances"]["keypoints"][0] - labels["keypoints"][0]
            correct = np.linalg.norm(error / sample["input_scale"], axis=1) < self.threshold
            self.results.append(np.where(labels["keypoints_visible"][0] > 0, correct, np.nan))

    def compute_metrics(self, results: list) -> dict[str, float]:
        correct = np.ma.masked_invalid(results)
        by_joint = correct.mean(0).filled(np.nan)
        names = self.dataset_meta["keypoint_id2name"]
        details = {f"PCK/joint/{name}": float(by_joint[joint]) for joint, name in names.items()}
        _note_halves(self.dataset_meta)
        return {"PCK": float(correct.mean(1).mean()), **details}


def lower_body_flags(dataset_meta: dict) -> dict[str, float]:
    """`lower_body/<name>` for each joint: 1 if the dataset puts it there, and otherwise 0."""
    return {
        LOWER_BODY + name: float(joint in dataset_meta["lower_body_ids"])
        for joint, name in dataset_meta["keypoint_id2name"].items()
    }


def _note_halves(dataset_meta: dict) -> None:
    """The flags are no metrics, but `sepose test --out` saves them for `egostan report`."""
    MessageHub.get_current_instance().update_info("metric_notes", lower_body_flags(dataset_meta))
