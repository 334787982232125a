"""Several 2D datasets under LSP's skeleton, for pre-training."""

from typing import Any

from mmpose.datasets import CombinedDataset
from mmpose.registry import DATASETS

from sepose.datasets import LSPDataset


@DATASETS.register_module()
class LSPCombinedDataset(CombinedDataset):
    """MMPose's `CombinedDataset`, which would otherwise need LSP's metainfo as a file."""

    METAINFO = LSPDataset.METAINFO

    def __init__(self, **options: Any) -> None:
        super().__init__(metainfo=self.METAINFO, **options)
