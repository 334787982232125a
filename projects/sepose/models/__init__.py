"""The shift-equivariant network, and the baselines that its paper compares it with."""

from sepose.models.aps_resnet import APSResNet
from sepose.models.aps_unet_head import APSUNetHead
from sepose.models.blur_resnet import BlurResNet
from sepose.models.ssp_head import SSPHead

__all__ = ["APSResNet", "APSUNetHead", "BlurResNet", "SSPHead"]
