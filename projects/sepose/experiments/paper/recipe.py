"""A record of what a model was trained with, so that a rerun cannot pass it off as another."""

import hashlib
import json
from pathlib import Path

from mmengine.config import Config

from sepose.errors import MALFORMED, InputError, blaming
from sepose.experiments.shared.reports import save_json
from sepose.loading.checkpoints import local_checkpoint

VERSION = 1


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
