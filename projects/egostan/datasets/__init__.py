"""The datasets, as windows of frames, and their transforms."""

from egostan.datasets.h36m import H36MSequenceDataset
from egostan.datasets.lsp_combined import LSPCombinedDataset
from egostan.datasets.mo2cap2 import Mo2Cap2Dataset, Mo2Cap2TestDataset
from egostan.datasets.transforms import CropFrames, GenerateFrameTargets, PackWindowInputs
from egostan.datasets.xregopose import XREgoPoseDataset

__all__ = [
    "CropFrames",
    "GenerateFrameTargets",
    "H36MSequenceDataset",
    "LSPCombinedDataset",
    "Mo2Cap2Dataset",
    "Mo2Cap2TestDataset",
    "PackWindowInputs",
    "XREgoPoseDataset",
]
