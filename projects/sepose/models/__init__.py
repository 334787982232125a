"""The shift-equivariant network."""

from sepose.models.aps_resnet import APSResNet
from sepose.models.ssp_head import SSPHead

__all__ = ["APSResNet", "SSPHead"]
