"""Datasets and transforms beside MMPose's own."""

from sepose.datasets.athlete import AthleteDataset
from sepose.datasets.augmentation import RandomBlur, RandomCutOff, RandomFraming, RandomOcclusion
from sepose.datasets.lsp import LSPDataset
from sepose.datasets.smooth_affine import SmoothTopdownAffine
from sepose.datasets.snapped_affine import SnappedTopdownAffine

__all__ = [
    "AthleteDataset",
    "LSPDataset",
    "RandomBlur",
    "RandomCutOff",
    "RandomFraming",
    "RandomOcclusion",
    "SmoothTopdownAffine",
    "SnappedTopdownAffine",
]
