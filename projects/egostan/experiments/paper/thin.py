"""Thin models in minutes: one encoder is trained and frozen, and all of them read its features.

MMEngine's loop would spend longer on decoding and packing windows than these models do on learning.
"""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.config import Config
from safetensors.torch import save
from torch import Tensor
from tqdm import trange

from egostan.engine.optimizers import Muon
from egostan.evaluation import EgoPoseError
from egostan.evaluation.metrics import lower_body_flags
from egostan.experiments.paper.frames import Frames, read_frames
from egostan.experiments.paper.tables import read_entry
from egostan.experiments.variants import VARIANTS
from sepose import load_model
from sepose.engine.cpu import reuse_freed_memory
from sepose.errors import InputError
from sepose.experiments.shared.reports import quietly, save_json
from sepose.files import replacing
from sepose.loading.checkpoints import read_checkpoint
from sepose.loading.data_paths import PHASES
from sepose.ops.gaussian import draw_gaussians

VERSION = 1
BATCH, RATE, DECAY, WARM_UP, INTERVAL = 64, 5e-3, 0.05, 50, 250
_ENCODER = "backbone.frame_encoder."
Features = Callable[[Any, Frames, np.ndarray], tuple[Tensor]]
"""What a model's head reads, for the windows that end at some rows."""


@dataclass
class ThinModels:
    """Trains on the CPU. The rate is constant, so a finished run can be made longer.

    Attributes:
        configure: gives the config with some settings.
        folder: holds the caches and the encoder.
        shared_steps: the encoder's, as part of Direct, whose other layers are then dropped.
        history: only frames with this many before them are scored, so all models get the same.
        data: what the weights say that they were trained on.
    """

    configure: Callable[[Mapping], Config]
    folder: Path
    steps: int
    shared_steps: int
    history: int
    data: str

    def run(self, cfg: Config) -> None:
        """Fill `cfg.work_dir` with `metrics.json`, `progress.json`, a config and its weights."""
        work = Path(cfg.work_dir)
        record = work / "progress.json"
        if record.exists() and max(map(int, read_entry(record, "validation"))) == self.steps:
            return
        encoder, splits = self._shared
        model = _new_model(cfg)
        model.load_state_dict(encoder, strict=False)
        model.backbone.frame_encoder.requires_grad_(False)
        model, errors = self._fit(model, _from_features, splits, work, self.steps)
        metrics = self._score(model, _from_features, splits["test"])
        record.unlink(missing_ok=True)  # it vouches for the others
        with replacing(work / "weights.safetensors") as partial:
            weights = {name: value.contiguous() for name, value in model.state_dict().items()}
            partial.write_bytes(save(weights, {"version": str(VERSION), "trained_on": self.data}))
        with replacing(work / "config.py") as partial:
            cfg.dump(partial)
        save_json(metrics | lower_body_flags(model.dataset_meta), work / "metrics.json")
        save_json({"version": VERSION, "validation": errors}, record)

    @cached_property
    def _shared(self) -> tuple[dict, dict[str, Frames]]:
        """The encoder's weights, and each split with its features."""
        reuse_freed_memory()
        cfg, work, splits = self.configure(VARIANTS["direct"]), self.folder / "encoder", {}
        for phase in PHASES:
            dataset = cfg[f"{phase}_dataloader"].dataset
            splits[phase] = read_frames(dataset, self.folder / "frames" / f"{dataset.split}.npz")
            if phase != "train" and splits[phase].ages.max() < self.history:
                raise InputError(
                    f"{dataset.data_root}: its {dataset.split} has no {self.history + 1} frames "
                    "in a row, as the longest window needs"
                )
        model, _ = self._fit(_new_model(cfg), _from_crops, splits, work, self.shared_steps)
        for phase, frames in splits.items():
            if not (cache := work / f"{phase}.npy").exists():
                with torch.no_grad(), replacing(cache) as partial:
                    batches = _batches(np.arange(len(frames.ages)))
                    maps = [_from_crops(model, frames, rows)[0][:, 0].half() for rows in batches]
                    np.save(partial, torch.cat(maps).numpy())
            splits[phase] = replace(frames, inputs=np.load(cache))
        return {k: v for k, v in model.state_dict().items() if k.startswith(_ENCODER)}, splits

    def _fit(
        self, model: Any, features: Features, splits: Mapping[str, Frames], work: Path, steps: int
    ) -> tuple[Any, dict[int, float]]:
        """A running mean of the model's weights, and its validation MPJPE at some steps."""
        mean, frames, seed = deepcopy(model).eval(), splits["train"], model.cfg.randomness.seed
        weights, means = (
            [weight for weight in each.parameters() if weight.requires_grad]
            for each in (model, mean)
        )
        optimizers = [
            Muon([weight for weight in weights if weight.dim() > 1], RATE, DECAY),
            torch.optim.AdamW([weight for weight in weights if weight.dim() < 2], foreach=True),
        ]
        parts, errors = [model, mean, *optimizers], {}
        if (state := work / "state.pth").exists():
            saved = read_checkpoint(state)
            errors = saved["validation"]
            for part, values in zip(parts, saved["parts"], strict=True):
                part.load_state_dict(values)
        if (done := max(errors, default=0)) > steps:
            raise InputError(f"{work}: it has had {done} steps already, which is over {steps}")
        for step in trange(done + 1, steps + 1, desc=work.name, initial=done, total=steps, delay=1):
            random = np.random.default_rng([seed, step])
            ends = random.integers(len(frames.ages), size=BATCH)
            _loss(model, features(model, frames, ends), frames, ends).backward()
            for optimizer in optimizers:
                optimizer.param_groups[0]["lr"] = RATE * min(1, step / WARM_UP)
                optimizer.step()
                optimizer.zero_grad()
            for average, weight in zip(means, weights, strict=True):
                average.data.lerp_(weight.data, min(1, 15 / step))
            if step % INTERVAL == 0 or step == steps:
                if features is _from_crops:  # the mean has statistics of its own
                    samples = random.integers(len(frames.ages), size=(16, BATCH))
                    crops = (_normalised(mean, frames, rows) for rows in samples)
                    torch.optim.swa_utils.update_bn(crops, mean.backbone)
                errors[step] = self._score(mean, features, splits["val"])["MPJPE"]
                saved = {"version": VERSION, "validation": errors}
                with replacing(state) as partial:
                    torch.save(saved | {"parts": [part.state_dict() for part in parts]}, partial)
        return mean, errors

    @torch.no_grad()
    def _score(self, model: Any, features: Features, frames: Frames) -> dict[str, float]:
        metric = EgoPoseError("MPJPE")
        metric.dataset_meta = model.dataset_meta
        for ends in _batches(np.flatnonzero(frames.ages >= self.history)):
            _, poses = model.head(features(model, frames, ends))
            samples = [
                {
                    "pred_instances": {"keypoints_3d": pose[None]},
                    "gt_instances": {"keypoints_3d": frames.poses[[end]]},
                    "action": str(frames.actions[end]),
                    "hidden": frames.hidden[end],
                }
                for end, pose in zip(ends, poses.numpy(), strict=True)
            ]
            metric.process(None, samples)
        return metric.compute_metrics(metric.results)


def _new_model(cfg: Config) -> Any:
    torch.manual_seed(cfg.randomness.seed)
    model = load_model(cfg, device="cpu")
    with quietly():
        model.init_weights()
    return model.train().to(memory_format=torch.channels_last)


def _batches(rows: np.ndarray) -> list[np.ndarray]:
    return np.split(rows, range(BATCH, len(rows), BATCH))


def _normalised(model: Any, frames: Frames, rows: np.ndarray) -> Tensor:
    crops = torch.from_numpy(frames.inputs[rows]).permute(0, 3, 1, 2)
    return model.data_preprocessor({"inputs": crops})["inputs"]


def _from_crops(model: Any, frames: Frames, ends: np.ndarray) -> tuple[Tensor]:
    return model.backbone(_normalised(model, frames, ends))


def _from_features(model: Any, frames: Frames, ends: np.ndarray) -> tuple[Tensor]:
    rows = frames.windows(ends, model.backbone.length, model.cfg.test_dataloader.dataset.skip)
    return model.backbone.fuse(torch.from_numpy(frames.inputs[rows]).float())


def _loss(model: Any, features: tuple[Tensor], frames: Frames, ends: np.ndarray) -> Tensor:
    codec = model.head.decoder
    centres = torch.from_numpy(frames.keypoints[ends] / codec.scale_factor).float()
    maps = draw_gaussians(centres, codec.heatmap_size, codec.sigma, wrap=False)
    labelled = torch.from_numpy(frames.labelled[ends])
    losses = model.head.losses(features, maps, labelled, frames.poses[ends])
    return torch.stack([*losses.values()]).sum()
