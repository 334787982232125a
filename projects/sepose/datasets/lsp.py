"""Leeds Sports Pose, original and extended."""

import re
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from mmpose.datasets.datasets.base import BaseCocoStyleDataset
from mmpose.registry import DATASETS
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from sepose.datasets.skeletons import skeleton_metainfo
from sepose.errors import MALFORMED, InputError, blaming
from sepose.motion.skeleton import LSP_JOINTS, LSP_LINKS

MAT_ERRORS = (*MALFORMED, MatReadError, NotImplementedError, zlib.error)  # of SciPy's `loadmat`
_PHOTO_NAME = re.compile(r"im(\d+)\.(jpe?g|png)", re.IGNORECASE)


@DATASETS.register_module()
class LSPDataset(BaseCocoStyleDataset):
    """`joints.mat` and `images/`, in either layout. A person's box bounds their labelled joints.

    Args:
        photos: the numbers of the first and last photo to use, counted from 1. A negative number
            counts from the end, so (-500, -1) is the last 500.
        **options: as for MMPose's datasets.
    """

    METAINFO = skeleton_metainfo("lsp", LSP_JOINTS, LSP_LINKS, lower_body=range(6))

    def __init__(
        self,
        ann_file: str = "joints.mat",
        data_prefix: dict | None = None,
        photos: tuple[int, int] = (1, -1),
        **options: Any,
    ) -> None:
        self.photos = photos
        super().__init__(ann_file, data_prefix=data_prefix or {"img": "images"}, **options)

    def _load_annotations(self) -> tuple[list[dict], list[dict]]:
        positions, labelled, flags = _read_joints(self.ann_file)
        count = len(positions)
        first, last = (number if number >= 0 else count + 1 + number for number in self.photos)
        if not 1 <= first <= last <= count:
            raise InputError(
                f"{self.ann_file}: it labels {count} photos, so photos={self.photos} does not fit"
            )
        folder = Path(self.data_prefix["img"])
        paths = _photos_by_number(folder)
        people, images = [], []
        for number in range(first, last + 1):
            if number not in paths:
                raise InputError(
                    f"{folder}: photo {number} (such as im{number:05d}.jpg) is missing"
                )
            keypoints, visible = positions[number - 1], labelled[number - 1]
            if not visible.any():
                continue
            box = np.concatenate([keypoints[visible].min(0), keypoints[visible].max(0)])
            images.append({"img_id": number, "img_path": str(paths[number])})
            people.append(
                {
                    **images[-1],
                    "id": number,
                    "raw_ann_info": {"flags": flags[number - 1]},
                    "bbox": box[None],
                    "bbox_score": np.ones(1, np.float32),
                    "keypoints": (keypoints * visible[:, None])[None],
                    "keypoints_visible": visible[None].astype(np.float32),
                }
            )
        return people, images


def _read_joints(path: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(N, 14, 2) positions, which of them are labelled, and the file's own flags."""
    with blaming(path, "not an LSP joints.mat", MAT_ERRORS):
        joints = loadmat(path, appendmat=False)["joints"].astype(np.float32)
    if joints.ndim == 2:  # MATLAB drops a last axis of length 1
        joints = joints[..., None]
    if joints.ndim != 3 or joints.shape[:2] not in ((14, 3), (3, 14)):
        raise InputError(f"{path}: 'joints' has shape {joints.shape}, not (14, 3, N) or (3, 14, N)")
    extended = joints.shape[0] == 14
    joints = joints.transpose(2, 0, 1) if extended else joints.transpose(2, 1, 0)
    positions = joints[..., :2]
    # The original set gives a position for every joint. Its flag is said to mean hidden, which we
    # have not confirmed.
    labelled = joints[..., 2] > 0 if extended else (positions > 0).any(-1)
    return np.nan_to_num(positions), labelled & np.isfinite(positions).all(-1), joints[..., 2]


def _photos_by_number(folder: Path) -> dict[int, Path]:
    paths: dict[int, Path] = {}
    for path in sorted(folder.iterdir()):
        match = _PHOTO_NAME.fullmatch(path.name)
        if match and (other := paths.setdefault(int(match[1]), path)) != path:
            raise InputError(f"{folder}: {other.name} and {path.name} have the same number")
    return paths
