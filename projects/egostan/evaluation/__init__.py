"""The appendix's metrics."""

from egostan.evaluation.crop_pck import CropPCK
from egostan.evaluation.pose_error import EgoPoseError

__all__ = ["CropPCK", "EgoPoseError"]
