"""The shift-equivariant network, its paper's baselines, and the steady models."""

from sepose.models.aps_estimator import APSPoseEstimator
from sepose.models.aps_resnet import APSResNet
from sepose.models.blaze_head import BlazeHead
from sepose.models.blaze_net import BlazeNet
from sepose.models.blaze_pose_head import BlazePoseHead
from sepose.models.multi_crop import MultiCropPoseEstimator
from sepose.models.ssp_head import APSUNetHead, SSPHead
from sepose.models.steady_backbones import BlurResNet, SteadyHRNet, SteadyResNet
from sepose.models.steady_head import SteadyHead

__all__ = [
    "APSPoseEstimator",
    "APSResNet",
    "APSUNetHead",
    "BlazeHead",
    "BlazeNet",
    "BlazePoseHead",
    "BlurResNet",
    "MultiCropPoseEstimator",
    "SSPHead",
    "SteadyHRNet",
    "SteadyHead",
    "SteadyResNet",
]
