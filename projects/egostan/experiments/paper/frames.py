"""A whole split in memory, from which windows of any length and skip cost nothing to draw."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from mmengine.config import ConfigDict
from mmengine.registry import DefaultScope
from mmpose.registry import DATASETS
from tqdm import trange

from sepose.files import replacing


@dataclass(frozen=True)
class Frames:
    """N frames of J joints, in order."""

    inputs: np.ndarray  # (N, ...) BGR crops, or an encoder's features of them
    keypoints: np.ndarray  # (N, J, 2) crop pixels
    labelled: np.ndarray  # (N, J)
    poses: np.ndarray  # (N, J, 3) metres from the root
    hidden: np.ndarray  # (N, J), as in `FrameSequence`
    actions: np.ndarray  # (N,)
    ages: np.ndarray  # (N,) how many frames come before each without a gap

    def windows(self, ends: np.ndarray, length: int, skip: int) -> np.ndarray:
        """(len(ends), length) rows. As in `PoseStream`, a first frame stands in for the past."""
        back = np.arange(length)[::-1] * (skip + 1)
        return ends[:, None] - np.minimum(back, self.ages[ends, None])


def read_frames(dataset: ConfigDict, cache: Path) -> Frames:
    """The frames of a dataset's config, cropped by its pipeline's first step."""
    if not cache.exists():
        single = {"length": 1, "pipeline": dataset.pipeline[:1], "test_mode": True}
        with DefaultScope.overwrite_default_scope("mmpose"):
            frames = DATASETS.build({**dataset, **single})
        rows, previous, age = [], None, 0
        for index in trange(len(frames), desc=f"Cropping {dataset.split}", delay=1):
            frame = frames[index]
            (crop,), (number,) = frame["img"], frame["frame_numbers"]
            age = age + 1 if previous == (frame["sequence"], number - 1) else 0
            previous = frame["sequence"], number
            labels = ("transformed_keypoints", "keypoints_visible", "keypoints_3d")
            rows.append(
                (crop, *(frame[k][0] for k in labels), frame["hidden"], frame["action"], age)
            )
        with replacing(cache) as partial:
            np.savez(partial, *zip(*rows, strict=True))
    with np.load(cache) as arrays:
        return Frames(*arrays.values())
