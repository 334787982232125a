"""The EE and accuracy of a model that never looks at the image, which no table should lack."""

from collections.abc import Iterator, Sequence

import numpy as np
from mmengine.dataset import BaseDataset

from sepose.evaluation.accuracy import correct_joints, labelled_joints
from sepose.evaluation.disturbances import (
    Disturbance,
    PersonErrors,
    Scene,
    centre_and_size,
    crop_pixel_size,
    disturbed_scenes,
)

NAME = "fixed pose"
_AVERAGED = 1000  # people, at most


class FixedPose:
    """Puts the dataset's mean labelled pose in every box, as a crop of `input_size` frames it."""

    def __init__(self, dataset: BaseDataset, input_size: np.ndarray) -> None:
        self.dataset, self.input_size = dataset, input_size
        sums, counts = 0.0, 0.0
        for index in range(0, len(dataset), 1 + len(dataset) // _AVERAGED):
            person = dataset.get_data_info(index)
            if unit := crop_pixel_size(person, input_size):
                labelled = labelled_joints(person)[:, None]
                offsets = person["keypoints"][0, :, :2] - centre_and_size(person)[0]
                sums, counts = sums + np.where(labelled, offsets / unit, 0), counts + labelled
        self.pose = sums / np.maximum(counts, 1)

    def keypoints(self, person: dict) -> np.ndarray:
        """(K, 2) image pixels."""
        return centre_and_size(person)[0] + self.pose * crop_pixel_size(person, self.input_size)

    def errors(
        self, disturbances: Sequence[Disturbance], people: Sequence[int], seed: int = 0
    ) -> Iterator[PersonErrors]:
        """What `measure_equivariance` would yield for it, under the very same noise."""
        for index in people:
            person = {**self.dataset.get_data_info(index), "img": None}
            labelled = labelled_joints(person)
            yield {
                d: np.where(labelled, self._distances(person, d, (seed, index)), np.nan)
                for d in disturbances
            }

    def correct_joints(self) -> np.ndarray:
        """As the function of that name gives them, for every person of the dataset."""
        return correct_joints(
            [
                {
                    "gt_instances": {**person, "bboxes": person["bbox"]},
                    "pred_instances": {"keypoints": self.keypoints(person)[None]},
                }
                for person in map(self.dataset.get_data_info, range(len(self.dataset)))
            ]
        )

    def _distances(self, person: dict, disturbance: Disturbance, seed: Sequence[int]) -> np.ndarray:
        if disturbance.mode == "circular":
            half = self.input_size / 2
            return np.hypot(*((disturbance.shift + half) % self.input_size - half))
        before, after = disturbed_scenes(person, disturbance, self.input_size, seed)
        start, *ends = (
            self.keypoints(scene.data) - scene.moved for scene in (before or Scene(person), *after)
        )
        unit = crop_pixel_size(person, self.input_size) or np.nan
        return np.linalg.norm(np.array(ends) - start, axis=-1).max(0) / unit
