"""Datasets and transforms beside MMPose's own."""

from sepose.datasets.affine import LockedTopdownAffine, SmoothTopdownAffine, SnappedTopdownAffine
from sepose.datasets.athlete import AthleteDataset
from sepose.datasets.augmentation import RandomBlur, RandomCutOff, RandomFraming, RandomOcclusion
from sepose.datasets.lsp import LSPDataset

__all__ = [
    "AthleteDataset",
    "LSPDataset",
    "LockedTopdownAffine",
    "RandomBlur",
    "RandomCutOff",
    "RandomFraming",
    "RandomOcclusion",
    "SmoothTopdownAffine",
    "SnappedTopdownAffine",
]
