"""The Equivariance Error (EE)."""

from sepose.evaluation.equivariance_error import EquivarianceError
from sepose.evaluation.labelled_boxes import LabelledBoxesFlag

__all__ = ["EquivarianceError", "LabelledBoxesFlag"]
