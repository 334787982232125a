"""The checkpoint of each of the paper's models, and the record of what it was trained with."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from mmengine.config import Config

from sepose.engine.runner import latest_checkpoint
from sepose.errors import MALFORMED, InputError, blaming, require_choice
from sepose.experiments.shared.contenders import Setting
from sepose.experiments.shared.reports import save_json
from sepose.loading.checkpoints import local_checkpoint
from sepose.loading.configs import SHIPPED
from sepose.training.jobs import train

VERSION = 1


@dataclass
class PaperModels:
    """The configs in `configs/paper/DATASET`.

    Attributes:
        folder: holds a work folder for each.
        given: checkpoints to use in place of training, by config name.
        amp: whether to train in mixed precision.
        equal_start: the epochs that each model has in its own layers, in place of `common`'s.
    """

    dataset: str
    setting: Setting
    folder: Path
    given: Mapping[str, str]
    amp: bool = False
    equal_start: int | None = None

    def __post_init__(self) -> None:
        names = sorted(file.stem for file in (SHIPPED / "paper" / self.dataset).glob("*.py"))
        for name, checkpoint in self.given.items():
            require_choice("--checkpoint's model", name, names)
            local_checkpoint(checkpoint)

    def config(self, name: str) -> str:
        return f"paper/{self.dataset}/{name}"

    def checkpoint(self, name: str) -> str:
        """Train the model, or carry on training it, unless that is done."""
        if name in self.given:
            return self.given[name]
        if name.startswith("decoder_"):
            return self.checkpoint("ours")
        if name == "vitpose_flip":
            return self.checkpoint("vitpose")
        cfg = self.setting.configure(self.config(name))
        if name == "vitpose":  # fetched now, rather than after days of training the next row
            return str(local_checkpoint(cfg.load_from))
        if cfg.get("load_from") and "load_from" not in self.setting.overrides:
            if self.equal_start is None:
                cfg.load_from = self.checkpoint("common")
            elif self.equal_start:
                start = self._begun_as_common(name, "train_cfg", "param_scheduler")
                start.train_cfg.max_epochs = self.equal_start
                cfg.load_from = self._trained(start, f"{name}_start")
            else:
                cfg = self._begun_as_common(name)
        return self._trained(cfg, name)

    def _begun_as_common(self, name: str, *also: str) -> Config:
        cfg, common = (self.setting.configure(self.config(each)) for each in (name, "common"))
        for key in ("load_from", "optim_wrapper", *also):
            cfg[key] = common[key]
        cfg.model.backbone.init_cfg = common.model.backbone.init_cfg
        return cfg

    def _trained(self, cfg: Config, name: str) -> str:
        cfg.work_dir = str(self.folder / name)
        final = Path(cfg.work_dir, f"epoch_{cfg.train_cfg.max_epochs}.pth")
        # MMEngine writes this note only once the checkpoint is whole.
        noted = Path(cfg.work_dir, "last_checkpoint").exists() and latest_checkpoint(cfg.work_dir)
        latest = Path(noted) if noted else None
        if latest:
            require_same_recipe(cfg, latest)
        if latest == final:
            return str(final)
        record_recipe(cfg)
        if latest:
            cfg.resume, cfg.load_from = True, str(latest)
        print(f"Training {name} in {cfg.work_dir}")
        train(cfg, self.amp)
        return str(final)


def record_recipe(cfg: Config) -> None:
    """Note the recipe in the config's work folder."""
    save_json({"version": VERSION, "recipe": _recipe(cfg)}, Path(cfg.work_dir, "recipe.json"))


def require_same_recipe(cfg: Config, checkpoint: Path) -> None:
    """Refuse a checkpoint whose work folder records another recipe than the config's."""
    record = Path(cfg.work_dir, "recipe.json")
    if not record.exists():  # the user trained it with `sepose train`
        return
    with blaming(record, "cannot read it", MALFORMED):
        saved = dict(json.loads(record.read_bytes())["recipe"])
    if changed := [key for key, value in _recipe(cfg).items() if saved.get(key) != value]:
        raise InputError(
            f"{checkpoint}: it was trained with another {' and '.join(changed)}. Choose another "
            "--work-dir, or name it with --checkpoint to use it anyway"
        )


def _recipe(cfg: Config) -> dict:
    settings = cfg.to_dict()
    start = local_checkpoint(cfg.load_from).read_bytes() if cfg.get("load_from") else b""
    recipe = {
        "starting checkpoint": hashlib.sha256(start).hexdigest(),
        "model": {key: part for key, part in settings["model"].items() if key != "test_cfg"},
        "training set": settings["train_dataloader"]["dataset"],
        "batch size": settings["train_dataloader"]["batch_size"],
        "schedule": [settings["train_cfg"]["max_epochs"], settings["param_scheduler"]],
        "optimizer": settings["optim_wrapper"],
        "seed": settings.get("randomness"),
    }
    return json.loads(json.dumps(recipe))
