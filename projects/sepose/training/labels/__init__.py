"""People's own labels. `train`, `test` and `finetune` all take them through these two steps."""

from pathlib import Path

from sepose.errors import InputError
from sepose.training.labels.coco import read_coco
from sepose.training.labels.deeplabcut import read_deeplabcut
from sepose.training.labels.joints import match_joints
from sepose.training.labels.label_file import Labels

__all__ = ["match_joints", "read_labels"]


def read_labels(path: Path, images: Path) -> Labels:
    """COCO keypoints or DeepLabCut's table, whose pictures lie in or under `images`."""
    if not path.is_file():
        raise InputError(f"{path}: no such file of labels")
    return (read_deeplabcut if path.suffix.lower() == ".csv" else read_coco)(path, images)
