"""The Equivariance Error (EE)."""

from sepose.evaluation.accuracy import LabelledBoxesFlag
from sepose.evaluation.equivariance_error import EquivarianceError

__all__ = ["EquivarianceError", "LabelledBoxesFlag"]
