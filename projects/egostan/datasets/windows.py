"""What the datasets share: labelled frames, served as windows that span no gap."""

import logging
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.dataset import BaseDataset, force_full_init
from mmengine.logging import print_log
from mmpose.datasets.datasets.utils import parse_pose_metainfo
from tqdm import tqdm

from egostan.ops.fisheye import Fisheye
from sepose.errors import InputError
from sepose.motion.media.images import read_image


@dataclass
class FrameSequence:
    """The usable frames of one folder or file, in order. N frames, J joints.

    A joint without a label is NaN.
    """

    source: Path
    numbers: np.ndarray  # (N,)
    files: np.ndarray  # (N,) names within `source`
    keypoints: np.ndarray  # (N, J, 2) pixels
    keypoints_3d: np.ndarray  # (N, J, 3) metres, in the camera's frame
    actions: np.ndarray  # (N,) names
    gaps: dict[int, str] = field(default_factory=dict)  # why each other frame is unusable
    boxes: np.ndarray | None = None  # (N, 4), where the person does not fill the frame
    hidden: np.ndarray | None = None  # (N, J): 1 if hidden, 0 if seen, and NaN if not known


def has_pose(keypoints_3d: np.ndarray, root: int) -> np.ndarray:
    """Which (..., J, 3) poses label their root, from which the rest are measured, and another."""
    labelled = np.isfinite(keypoints_3d).all(-1)
    return labelled[..., root] & (labelled.sum(-1) > 1)


def window_ends(numbers: np.ndarray, span: int) -> np.ndarray:
    """The rows of sorted frame `numbers` whose `span` previous frames are all there."""
    rows = np.arange(span, len(numbers))
    return rows[numbers[rows] - numbers[rows - span] == span]


class FrameWindowDataset(BaseDataset):
    """Windows of frames, oldest first. The last frame gives the 3D pose and the action.

    A pipeline receives `img` (a list), `keypoints` (T, J, 2), `keypoints_3d` (1, J, 3) in metres
    from the root joint, `action` and, where the dataset has them, `bbox` and `hidden` (J,). A joint
    without a label has a `keypoints_visible` of 0 in 2D, and is NaN in 3D.

    Args:
        length: frames in a window.
        skip: frames passed over between two of them.
        interval: keep every this many windows of each sequence.
        **options: as for MMEngine's datasets.
    """

    _fully_initialized: bool
    ROOT_JOINT: int
    UPRIGHT: tuple[tuple[int, int, int], ...]
    """Rows that turn the camera's frame into X ahead, Y up and Z right, for a level camera."""
    CAMERA: Fisheye | None = None  # for a head-mounted one

    def __init__(self, length: int = 1, skip: int = 0, interval: int = 1, **options: Any) -> None:
        if length < 1 or skip < 0 or interval < 1:
            raise InputError(
                "length and interval must be at least 1, and skip at least 0, "
                f"not {length}, {interval} and {skip}"
            )
        self.length, self.skip, self.interval = length, skip, interval
        super().__init__(**options)

    def load_sequences(self) -> list[FrameSequence]:
        raise NotImplementedError

    def read_frame(self, sequence: FrameSequence, row: int) -> np.ndarray:
        """One BGR image."""
        return read_image(sequence.source / sequence.files[row])

    def full_init(self) -> None:
        if self._fully_initialized:
            return
        self.sequences = self.load_sequences()
        span = (self.length - 1) * (self.skip + 1)
        ends = [
            window_ends(sequence.numbers, span)[:: self.interval] for sequence in self.sequences
        ]
        if not any(map(len, ends)):
            frames = sum(len(sequence.numbers) for sequence in self.sequences)
            raise InputError(
                f"{self.data_root}: among its {frames} usable frames, there are no {span + 1} in "
                f"a row, as length={self.length} and skip={self.skip} need. {self.describe_gaps()}"
            )
        owners = np.repeat(np.arange(len(ends)), list(map(len, ends)))
        self.windows = np.column_stack([owners, np.concatenate(ends)])
        if self._indices is not None:
            few = isinstance(self._indices, int)
            self.windows = self.windows[slice(self._indices) if few else list(self._indices)]
        self._fully_initialized = True
        if gaps := self.describe_gaps():
            print_log(
                f"{self.data_root}: {gaps} `egostan check` lists them.", "current", logging.WARNING
            )

    def check_frames(self) -> None:
        """Decode every frame that a window uses, and raise for the first that is damaged."""
        frames = {(owner, row) for owner, last in self.windows for row in self._rows(last)}
        for owner, row in tqdm(sorted(frames), "Checking frames", mininterval=2, delay=2):
            self.read_frame(self.sequences[owner], row)

    def describe_gaps(self) -> str:
        """A sentence that counts the unusable frames by cause, or '' if there are none."""
        causes = Counter(cause for sequence in self.sequences for cause in sequence.gaps.values())
        counts = ", ".join(f"{count} with {cause}" for cause, count in causes.most_common())
        return f"Frames left out: {counts}." if causes else ""

    @force_full_init
    def __len__(self) -> int:
        return len(self.windows)

    @force_full_init
    def get_data_info(self, idx: int) -> dict:
        owner, last = self.windows[idx]
        sequence = self.sequences[owner]
        rows = self._rows(last)
        pose = sequence.keypoints_3d[last]
        keypoints = sequence.keypoints[rows]
        labelled = np.isfinite(keypoints).all(-1)
        pose = np.where(np.isfinite(pose).all(-1, keepdims=True), pose, np.nan)
        data = {
            "id": idx,
            "sequence": int(owner),
            "rows": rows,
            "frame_numbers": sequence.numbers[rows],
            "img_path": str(sequence.source / sequence.files[last]),
            "keypoints": np.where(labelled[..., None], keypoints, 0),
            "keypoints_visible": labelled.astype(np.float32),
            "keypoints_3d": (pose - pose[self.ROOT_JOINT])[None],
            "action": str(sequence.actions[last]),
        }
        if sequence.hidden is not None:
            data["hidden"] = sequence.hidden[last]
        return data if sequence.boxes is None else data | {"bbox": sequence.boxes[[last]]}

    def prepare_data(self, idx: int) -> dict | None:
        data = self.get_data_info(idx)
        try:
            data["img"] = [
                self.read_frame(self.sequences[data["sequence"]], r) for r in data["rows"]
            ]
        except InputError as error:
            if self.test_mode:  # another window in its place would change the measure
                raise
            print_log(f"{error}. Drawing another window.", "current", logging.WARNING)
            return None
        return self.pipeline(data)

    def _rows(self, last: int) -> np.ndarray:
        return last - np.arange(self.length)[::-1] * (self.skip + 1)

    @classmethod
    def _load_metainfo(cls, metainfo: dict | None = None) -> dict:
        return parse_pose_metainfo(metainfo or cls.METAINFO)
