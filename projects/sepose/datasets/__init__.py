"""Datasets and transforms beside MMPose's own."""

from sepose.datasets.lsp import LSPDataset
from sepose.datasets.smooth_affine import SmoothTopdownAffine
from sepose.datasets.snapped_affine import SnappedTopdownAffine

__all__ = ["LSPDataset", "SmoothTopdownAffine", "SnappedTopdownAffine"]
