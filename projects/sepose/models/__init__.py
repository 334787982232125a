"""The shift-equivariant network, its paper's baselines, and the steady models."""

from sepose.models.aps_resnet import APSResNet
from sepose.models.aps_unet_head import APSUNetHead
from sepose.models.blaze_head import BlazeHead
from sepose.models.blaze_net import BlazeNet
from sepose.models.blaze_pose_head import BlazePoseHead
from sepose.models.blur_resnet import BlurResNet
from sepose.models.multi_crop import MultiCropPoseEstimator
from sepose.models.ssp_head import SSPHead
from sepose.models.steady_backbones import SteadyHRNet, SteadyResNet
from sepose.models.steady_head import SteadyHead

__all__ = [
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
