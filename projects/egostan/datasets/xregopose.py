"""xR-EgoPose."""

from pathlib import Path
from typing import Any

from mmpose.registry import DATASETS

from egostan.datasets.folders import child
from egostan.datasets.windows import FrameSequence, FrameWindowDataset
from egostan.datasets.xregopose_index import index_split
from egostan.datasets.xregopose_labels import JOINTS, PARENTS, ROOT
from egostan.ops.fisheye import XREGOPOSE_CAMERA
from sepose.datasets.skeletons import skeleton_metainfo
from sepose.motion.skeleton import links_of


@DATASETS.register_module()
class XREgoPoseDataset(FrameWindowDataset):
    """One split of xR-EgoPose, as downloaded.

    Args:
        split: 'TrainSet', 'ValSet' or 'TestSet'.
        cache_dir: where to keep the index. By default, the user's cache folder.
        **options: as for `FrameWindowDataset`.
    """

    METAINFO = skeleton_metainfo("xregopose", JOINTS, links_of(PARENTS), lower_body=range(8, 16))
    ROOT_JOINT = ROOT
    UPRIGHT = ((0, 1, 0), (0, 0, -1), (-1, 0, 0))
    CAMERA = XREGOPOSE_CAMERA

    def __init__(self, split: str, cache_dir: str | None = None, **options: Any) -> None:
        self.split, self.cache_dir = split, cache_dir
        super().__init__(**options)

    def load_sequences(self) -> list[FrameSequence]:
        return index_split(child(Path(self.data_root), self.split), self.cache_dir)
