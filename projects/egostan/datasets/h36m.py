"""Human3.6M's image sequences, as MMPose stores them."""

import re
import zlib
from collections import defaultdict
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from mmpose.datasets import Human36mDataset
from mmpose.registry import DATASETS

from egostan.datasets.folders import numbered_files
from egostan.datasets.windows import FrameSequence, FrameWindowDataset, has_pose
from sepose.errors import MALFORMED, InputError, blaming, require_choice

TEST_SUBJECTS = {1: ("S9", "S11"), 2: ("S11",)}
VALIDATION_TAKES = 20  # one training take in this many is held out, with all its cameras
_NAME = re.compile(r"(.*/(S\d+)_([A-Za-z]+)[^/]*)/([^/]*_(\d+)\.\w+)")
_SAME_ACTION = {"TakingPhoto": "Photo", "WalkingDog": "WalkDog"}


@DATASETS.register_module()
class H36MSequenceDataset(FrameWindowDataset):
    """Images and 3D poses under the paper's two protocols.

    Args:
        split: 'train', 'val' (takes held out of the training subjects), 'test' or 'all'.
        protocol: 1 tests on S9 and S11. 2 moves S9 into training.
        ann_file: an npz file, or a folder that holds `h36m_train.npz` and `h36m_test.npz`.
        **options: as for `FrameWindowDataset`.
    """

    METAINFO = Human36mDataset.METAINFO
    ROOT_JOINT = 0
    UPRIGHT = ((0, 0, -1), (0, -1, 0), (-1, 0, 0))

    def __init__(
        self,
        split: str,
        protocol: int = 1,
        ann_file: str = "annotation_body3d/fps50",
        data_prefix: dict | None = None,
        **options: Any,
    ) -> None:
        require_choice("split", split, ("train", "val", "test", "all"))
        require_choice("protocol", protocol, TEST_SUBJECTS)
        self.split, self.protocol = split, protocol
        super().__init__(ann_file=ann_file, data_prefix=data_prefix or {"img": "images"}, **options)

    def load_sequences(self) -> list[FrameSequence]:
        source = Path(self.ann_file)
        parts = ["train"] * (self.split != "test")
        parts += ["test"] * (self.split in ("test", "all") or self.protocol == 2)
        files = [source / f"h36m_{part}.npz" for part in parts] if source.is_dir() else [source]
        videos = [video for file in files for video in self._read_videos(file)]
        if self.split == "all":
            return videos
        testing = [v for v in videos if v.source.name.split("_")[0] in TEST_SUBJECTS[self.protocol]]
        if self.split == "test":
            return testing
        tested = {video.source.stem for video in testing}
        takes = sorted({video.source.stem for video in videos} - tested)
        held_out = set(takes[::-1][::VALIDATION_TAKES])
        chosen = held_out if self.split == "val" else set(takes) - held_out
        return [video for video in videos if video.source.stem in chosen]

    def _read_videos(self, file: Path) -> list[FrameSequence]:
        with (
            blaming(
                file,
                "not MMPose's Human3.6M labels",
                (*MALFORMED, EOFError, BadZipFile, zlib.error),
            ),
            np.load(file) as labels,
        ):
            names = labels["imgname"].tolist()
            keypoints = _labelled(labels["part"], 2)
            poses = _labelled(labels["S"], 3)
            centre, half_side = labels["center"], 100 * labels["scale"].reshape(-1, 1)
            boxes = np.hstack([centre - half_side, centre + half_side]).astype(np.float32)
            if poses.shape != (len(names), 17, 3) or keypoints.shape != (len(names), 17, 2):
                raise ValueError(f"S and part have the shapes {poses.shape} and {keypoints.shape}")
        has_label = has_pose(poses, self.ROOT_JOINT) & np.isfinite(boxes).all(1)
        videos = defaultdict(list)
        for row, name in enumerate(names):
            if not (match := _NAME.fullmatch(name.replace("\\", "/"))):
                raise InputError(f"{file}: {name} is not named like S1/S1_Walking.N/..._000001.jpg")
            videos[match[1], _SAME_ACTION.get(match[3], match[3])].append((int(match[5]), row))

        sequences = []
        for (video, action), frames in videos.items():
            folder = Path(self.data_prefix["img"], video)
            images = numbered_files(folder if folder.is_dir() else None, "png|jpe?g")
            gaps = {number: "an unreadable label" for number, row in frames if not has_label[row]}
            gaps |= {number: "no image" for number, _ in frames if not images.get(number)}
            usable = sorted(frame for frame in frames if frame[0] not in gaps)
            numbers, rows = np.array(usable, int).reshape(-1, 2).T
            sequences.append(
                FrameSequence(
                    folder,
                    numbers,
                    np.array([images[number] for number in numbers], str),
                    keypoints[rows],
                    poses[rows],
                    np.broadcast_to(action, len(rows)),
                    gaps,
                    boxes[rows],
                )
            )
        return sequences


def _labelled(points: np.ndarray, axes: int) -> np.ndarray:
    """The coordinates, with NaN where the flag that follows them is 0."""
    absent = (points[..., axes:] == 0).any(-1, keepdims=True)
    return np.where(absent, np.nan, points[..., :axes]).astype(np.float32)
