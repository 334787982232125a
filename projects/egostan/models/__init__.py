"""Ego-STAN and its baselines, as parts of MMPose's `TopdownPoseEstimator`."""

from egostan.models.backbone import EgoSTANBackbone, WindowPreprocessor
from egostan.models.head import EgoSTANHead
from egostan.models.lifters import DirectLifter, DualBranchLifter, MartinezLifter
from egostan.models.losses import EgoHeatmapLoss, EgoPoseLoss, HeatmapReconstructionLoss
from egostan.models.transformer import SpatioTemporalTransformer

__all__ = [
    "DirectLifter",
    "DualBranchLifter",
    "EgoHeatmapLoss",
    "EgoPoseLoss",
    "EgoSTANBackbone",
    "EgoSTANHead",
    "HeatmapReconstructionLoss",
    "MartinezLifter",
    "SpatioTemporalTransformer",
    "WindowPreprocessor",
]
