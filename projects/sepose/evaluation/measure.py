"""Running a top-down model on disturbed crops, and measuring how far its keypoints move."""

import copy
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from mmcv.transforms import LoadImageFromFile
from mmengine.dataset import BaseDataset, Compose, pseudo_collate
from mmpose.models.pose_estimators.base import BasePoseEstimator
from torch.utils.data import DataLoader, Dataset

from sepose.errors import InputError
from sepose.evaluation.accuracy import labelled_joints
from sepose.evaluation.disturbances import (
    Disturbance,
    PersonErrors,
    Scene,
    crop_pixel_size,
    disturbed_scenes,
)


@dataclass
class _Comparison:
    before: int  # indices into the person's crops
    after: list[int]  # the one that moves a joint furthest counts
    expected: np.ndarray | float  # image pixels by which the keypoints should move
    pixel: np.ndarray | float  # image pixels in a crop pixel
    period: np.ndarray | None = None  # crop pixels after which distances wrap


@dataclass
class _Person:
    crops: list[dict]
    comparisons: dict[Disturbance, _Comparison]
    labelled: np.ndarray


class DisturbedPeople(Dataset):
    """All the crops of each person, made by the dataset's own pipeline from one image read."""

    def __init__(
        self, dataset: BaseDataset, disturbances: Sequence[Disturbance], seed: int
    ) -> None:
        transforms = getattr(getattr(dataset, "pipeline", None), "transforms", [])
        if not transforms or not isinstance(transforms[0], LoadImageFromFile):
            raise InputError("EE needs a top-down dataset whose pipeline starts with LoadImage")
        self.dataset, self.disturbances, self.seed = dataset, disturbances, seed
        self.load, self.crop = transforms[0], Compose(transforms[1:])
        self.udp_warp = any(getattr(transform, "use_udp", False) for transform in transforms)

    def __getitem__(self, index: int) -> _Person:
        data = self.load(self.dataset.get_data_info(index))
        crops = [self._cropped(data)]
        sample = crops[0]["data_samples"]
        input_size = np.array(sample.metainfo["input_size"])

        def add(scene: Scene | None) -> int:
            if scene is None:
                return 0
            crops.append(self._cropped(scene.data))
            return len(crops) - 1

        comparisons = {}
        for disturbance in self.disturbances:
            if disturbance.mode == "circular":
                rolled = crops[0]["inputs"].roll(disturbance.shift, (-1, -2))
                crops.append({"inputs": rolled, "data_samples": sample.clone()})
                pixel = sample.metainfo["input_scale"] / (input_size - self.udp_warp)
                expected = pixel * disturbance.shift
                comparison = _Comparison(0, [len(crops) - 1], expected, pixel, input_size)
            else:
                before, after = disturbed_scenes(data, disturbance, input_size, (self.seed, index))
                expected = after[0].moved - (before.moved if before else 0)
                unit = crop_pixel_size(data, input_size)
                comparison = _Comparison(add(before), list(map(add, after)), expected, unit)
            comparisons[disturbance] = comparison
        return _Person(crops, comparisons, labelled_joints(sample.gt_instances))

    def _cropped(self, data: dict) -> dict:
        labels = copy.deepcopy({key: value for key, value in data.items() if key != "img"})
        return self.crop({**labels, "img": data["img"]})


def input_size_of(dataset: BaseDataset) -> np.ndarray:
    """The (width, height) of the crops that a dataset's pipeline makes."""
    return np.array(dataset[0]["data_samples"].metainfo["input_size"])


def measure_equivariance(
    model: BasePoseEstimator,
    dataset: BaseDataset,
    disturbances: Sequence[Disturbance],
    people: Sequence[int],
    seed: int = 0,
    batch_size: int = 32,
    num_workers: int = 0,
) -> Iterator[PersonErrors]:
    """Yield the errors of each of `people`. Noise depends only on `seed` and a person's index."""
    loader = DataLoader(
        DisturbedPeople(dataset, disturbances, seed),
        sampler=people,
        batch_size=None,
        num_workers=num_workers,
    )
    for person, keypoints in _predicted(model, loader, batch_size):
        if keypoints.shape[1] != len(person.labelled):
            raise InputError(
                f"the model predicts {keypoints.shape[1]} keypoints, "
                f"but the dataset labels {len(person.labelled)}"
            )
        errors = {}
        for disturbance, pair in person.comparisons.items():
            moved = (keypoints[pair.after] - keypoints[pair.before] - pair.expected) / pair.pixel
            if pair.period is not None:
                moved = (moved + pair.period / 2) % pair.period - pair.period / 2
            # A joint that the model gives as NaN must not pass for an unlabelled one.
            distance = np.linalg.norm(moved, axis=-1).max(0)
            distance = np.nan_to_num(distance, nan=np.inf, posinf=np.inf)
            errors[disturbance] = np.where(person.labelled, distance, np.nan).astype(np.float32)
        yield errors


def _predicted(
    model: BasePoseEstimator, people: Iterable[_Person], batch_size: int
) -> Iterator[tuple[_Person, np.ndarray]]:
    """Each person, and the keypoints of their crops. Batches are filled across people."""
    waiting: deque[_Person] = deque()

    def crops() -> Iterator[dict]:
        for person in people:
            waiting.append(person)
            yield from person.crops

    stream = crops()
    found: list[np.ndarray] = []
    while batch := list(islice(stream, batch_size)):
        found.extend(_predict(model, batch))
        while waiting and len(found) >= (count := len(waiting[0].crops)):
            yield waiting.popleft(), np.stack(found[:count])
            del found[:count]


@torch.no_grad()
def _predict(model: BasePoseEstimator, crops: list[dict]) -> np.ndarray:
    results = model.test_step(pseudo_collate(crops))
    return np.concatenate([r.pred_instances.keypoints[..., :2] for r in results], dtype=np.float64)
