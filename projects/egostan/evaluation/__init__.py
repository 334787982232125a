"""The appendix's metrics."""

from egostan.evaluation.metrics import CropPCK, EgoPoseError

__all__ = ["CropPCK", "EgoPoseError"]
