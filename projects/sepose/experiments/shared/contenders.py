"""Several models, loaded and checked, each with its own crops of the same labelled people."""

import copy
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from mmengine.config import Config
from mmengine.dataset import BaseDataset, pseudo_collate
from mmengine.evaluator import Evaluator
from mmengine.logging import MMLogger
from mmpose.models import TopdownPoseEstimator
from mmpose.registry import DATASETS, EVALUATORS
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from sepose.engine.cpu import reuse_freed_memory
from sepose.errors import BAD_CONFIG, InputError, blaming
from sepose.evaluation.measure import input_size_of
from sepose.experiments.shared.reports import quietly
from sepose.loading.configs import apply_overrides, as_list, read_config, type_name
from sepose.loading.data_paths import dataset_configs, do_without_absent_files, move_data_root
from sepose.loading.models import load_model
from sepose.training.data_checks import check_people, check_sources, skeleton_note
from sepose.training.label_checks import mend_labels

MAX_MODELS = 20


class Entry(NamedTuple):
    """A model as a user names it."""

    name: str
    config: str | Path
    checkpoint: str | Path


@dataclass(frozen=True)
class Setting:
    """What the models share.

    Attributes:
        dataset: a config whose test set and evaluator all use. By default, the first model's.
        data_root: the folder that the test set moves to.
        overrides: applied to every config, as by `--cfg-options`.
        device: by default, the GPU if there is one.
    """

    dataset: str | Path | None = None
    data_root: str | Path | None = None
    overrides: Mapping = field(default_factory=dict)
    device: str | None = None

    def configure(self, config: str | Path, with_data: bool = True) -> Config:
        """Read a config, and apply these settings."""
        cfg = read_config(config)
        if self.data_root and with_data:
            move_data_root(cfg, self.data_root)
        apply_overrides(cfg, self.overrides)
        return cfg


@dataclass
class Contender:
    """A loaded model, and the labelled people as its own test pipeline crops them."""

    entry: Entry
    model: TopdownPoseEstimator
    dataset: BaseDataset
    evaluator: Evaluator
    batch_size: int
    num_workers: int

    @cached_property
    def input_size(self) -> np.ndarray:
        return input_size_of(self.dataset)

    def describe(self) -> dict:
        """What a report says of the model."""
        return {
            **{key: str(value) for key, value in self.entry._asdict().items()},
            "input_size": self.input_size.tolist(),
            "flip_test": bool(self.model.test_cfg.get("flip_test", False)),
        }

    @torch.no_grad()
    def predict(self, people: Sequence[dict] | None = None, task: str = "") -> list[dict]:
        """Data samples, as dicts, for the dataset's people or for altered records of them."""
        crops = self.dataset if people is None else _Cropped(people, self.dataset.pipeline)
        loader = DataLoader(
            crops, self.batch_size, num_workers=self.num_workers, collate_fn=pseudo_collate
        )
        label = f"{self.entry.name}: {task}"
        return [
            {key: value for key, value in sample.to_dict().items() if key != "pred_fields"}
            for batch in tqdm(loader, label, unit="batch", mininterval=2, disable=not task)
            for sample in self.model.test_step(batch)
        ]

    def score(self, samples: list[dict]) -> dict[str, float]:
        """The results of the dataset's own evaluator."""
        with quietly(), blaming(self.entry.name, "the dataset's evaluator failed", BAD_CONFIG):
            self.evaluator.process(copy.deepcopy(samples))
            metrics = self.evaluator.evaluate(len(samples))
        return {name: float(value) for name, value in metrics.items()}


@dataclass
class _Cropped(Dataset):
    people: Sequence[dict]
    pipeline: Callable[[dict], dict]

    def __len__(self) -> int:
        return len(self.people)

    def __getitem__(self, index: int) -> dict:
        return self.pipeline(copy.deepcopy(self.people[index]))


def require_names(entries: Sequence[Entry]) -> None:
    """Refuse too many models, or two of one name."""
    names = [entry.name for entry in entries]
    if not 1 <= len(names) <= MAX_MODELS:
        raise InputError(f"name 1 to {MAX_MODELS} models, not {len(names)}")
    if len(set(names)) < len(names):
        raise InputError(f"two models are both named {max(names, key=names.count)!r}")


def load_contenders(entries: Sequence[Entry], setting: Setting) -> tuple[list[Contender], dict]:
    """Load and check everything before any long work. Also returns a description of the data."""
    require_names(entries)
    reuse_freed_memory()
    data = setting.configure(setting.dataset or entries[0].config)
    if not data.get("test_dataloader") or not data.get("test_evaluator"):
        raise InputError(f"{data.filename}: it has no test_dataloader and test_evaluator")
    for dataset in dataset_configs(data, "test"):
        if dataset.get("bbox_file"):  # a detector's boxes carry no labels
            dataset["bbox_file"] = None
    notes = do_without_absent_files(data, ["test"])
    source = check_sources(data, "test")
    with tempfile.TemporaryDirectory() as copies:
        notes += mend_labels(data, ["test"], Path(copies))[1]
        contenders = [_contender(entry, data, source, setting) for entry in entries]
    for contender in contenders:
        learnt = contender.model.dataset_meta
        notes += filter(None, [skeleton_note(contender.entry.name, learnt, contender.dataset)])
    for note in notes:
        MMLogger.get_current_instance().warning(note)
    return contenders, {"source": source, "people": len(contenders[0].dataset), "notes": notes}


def _contender(entry: Entry, data: Config, source: str, setting: Setting) -> Contender:
    cfg = setting.configure(entry.config, with_data=False)
    model = load_model(cfg, entry.checkpoint, setting.device)
    if not isinstance(model, TopdownPoseEstimator):
        raise InputError(f"{cfg.filename}: it is a {type(model).__name__}, not a top-down model")
    with quietly(), blaming(source, f"cannot load it as {cfg.filename} asks", BAD_CONFIG):
        loader = cfg.test_dataloader
        people = {**data.test_dataloader.dataset, "pipeline": loader.dataset.pipeline}
        dataset = DATASETS.build(copy.deepcopy(people))
        evaluator = _evaluator(data.test_evaluator)
        evaluator.dataset_meta = dataset.metainfo
    if len(dataset) == 0:
        raise InputError(f"{source}: it holds no labelled person")
    check_people(dataset, None, source)
    _require_same_joints(model, dataset, source)
    workers = loader.get("num_workers", 0)
    return Contender(entry, model, dataset, evaluator, loader.get("batch_size", 1), workers)


@torch.no_grad()
def _require_same_joints(model: TopdownPoseEstimator, dataset: BaseDataset, source: str) -> None:
    """Only a trial can tell, since a config may convert its labels or its predictions."""
    count = dataset.metainfo["num_keypoints"]
    with suppress(AssertionError, IndexError):  # from flipping by another skeleton's pairs
        (sample,) = model.test_step(pseudo_collate([dataset[0]]))
        if sample.pred_instances.keypoints.shape[1] == count:
            return
    raise InputError(f"{model.cfg.filename}: it does not give the {count} joints of {source}")


def _evaluator(config: dict | Iterable[dict]) -> Evaluator:
    if isinstance(config, dict) and "metrics" in config:
        return EVALUATORS.build({"type": "Evaluator", **config})
    return Evaluator([m for m in as_list(config) if type_name(m) != "EquivarianceError"])
