"""Finding and reading configs, ours and those of MMPose's zoo."""

import difflib
import importlib.util
import os
import sys
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import mmpose
from mmengine.config import Config
from mmengine.fileio import load
from mmengine.utils import import_modules_from_strings

from sepose.errors import InputError, blaming
from sepose.extras import require_extra
from sepose.shipped import SHIPPED, SHIPPED_WEIGHTS

MMPOSE_CONFIGS = Path(mmpose.__file__).resolve().parent / ".mim" / "configs"

Place = tuple[str | int, ...]
"""The keys and indices that lead to a part of a config."""


def find_config(config: str | Path) -> Path:
    """The file of a config, given its path, or the name of one of ours or of MMPose's."""
    if Path(config).is_file():
        return Path(config)
    ours = {
        file.relative_to(SHIPPED).with_suffix("").as_posix(): file
        for file in sorted(SHIPPED.rglob("*.py"))
    }
    name = Path(config).as_posix().removeprefix("mmpose::").removesuffix(".py")
    if name in ours:
        return ours[name]
    known = dict(ours)
    for file in MMPOSE_CONFIGS.glob("[!_]*/**/*.py"):
        known[file.stem] = known[file.relative_to(MMPOSE_CONFIGS).as_posix()[:-3]] = file
    if name not in known:
        similar = difflib.get_close_matches(name, known)
        hint = similar or [name for name in ours if "/" not in name]
        lead = "Similar names are" if similar else "The shipped ones include"
        raise InputError(f"{config}: no such config. {lead} {', '.join(hint)}")
    return known[name]


def read_config(config: str | Path, import_modules: bool = True) -> Config:
    """Read what `find_config` finds. Its `custom_imports` may lie here, or beside it."""
    path = find_config(config)
    with blaming(path, "cannot read the config", Exception):  # it is a program of the user's
        cfg = Config.fromfile(path, import_custom_modules=False)
    for _, part in nested_dicts(cfg.get("model")):
        scope = str(part.get("type")).partition(".")[0]
        if scope == "mmpretrain":
            require_extra(path, scope, "vitpose")
        if scope == "mmcls" and importlib.util.find_spec(scope) is None:
            raise InputError(
                f"{path}: its model needs mmcls, which is absent. mmpretrain has replaced it; "
                "MMPose's ViTPose configs for COCO show how to use that"
            )
    if import_modules and cfg.get("custom_imports"):
        _import_custom_modules(cfg)
    return cfg


def named_config(model: str | Path) -> Config:
    """The config that `--model` names, which may be by one of MMPose's aliases."""
    ours = str(model) in SHIPPED_WEIGHTS or Path(model).is_file()
    return read_config(model if ours else aliased_config(str(model)) or model)


def _import_custom_modules(cfg: Config) -> None:
    folders = [Path.cwd(), Path(cfg.filename).resolve().parent]
    # They stay on the path, since a loader's workers import the modules again.
    sys.path += [
        str(f) for f in folders if str(f) not in sys.path and SHIPPED not in (f, *f.parents)
    ]
    problem = "cannot load its custom_imports; run from its project's folder, or set PYTHONPATH"
    with blaming(cfg.filename, problem, (ImportError, SyntaxError, TypeError)):
        import_modules_from_strings(**cfg.custom_imports)


def work_dir(cfg: Config) -> str:
    """Where a config's runs go, unless a flag says otherwise."""
    return cfg.get("work_dir") or str(Path("work_dirs", Path(cfg.filename).stem))


def as_list(value: object) -> list:
    """A config field that may hold nothing, one item or several."""
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def nested_dicts(value: Any, place: Place = ()) -> Iterator[tuple[Place, dict]]:
    """Every dict in a config or in a part of one, outermost first."""
    if isinstance(value, dict):
        yield place, value
    if isinstance(value, dict | Config):
        for key, item in value.items():
            yield from nested_dicts(item, (*place, key))
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from nested_dicts(item, (*place, index))


def type_name(part: dict | None) -> str:
    """A part's `type`, without its scope, whether it is a string or a class."""
    kind = (part or {}).get("type", "")
    return str(getattr(kind, "__name__", kind)).rpartition(".")[2]


def parts_of_type(value: Any, names: Collection[str]) -> list[tuple[Place, dict]]:
    """Those of `nested_dicts` whose type is among `names`."""
    return [(place, part) for place, part in nested_dicts(value) if type_name(part) in names]


def apply_overrides(cfg: Config, overrides: Mapping | None) -> None:
    """Apply `--cfg-options`."""
    with blaming("--cfg-options", "cannot apply it", (LookupError, TypeError, AttributeError)):
        cfg.merge_from_dict(dict(overrides or {}))


def lineage(cfg: Config) -> set[Path]:
    """The config's file and all that it inherits from, which MMEngine names in its `text`."""
    names = [line for line in cfg.text.splitlines() if line.endswith(".py") and os.path.isabs(line)]
    return {Path(name).resolve() for name in (cfg.filename, *names)}


def published_weights(cfg: Config) -> str | None:
    """The checkpoint that comes with a config: a shipped model's name, or MMPose's URL."""
    config = Path(cfg.filename).resolve()
    if config.parent == SHIPPED and config.stem in SHIPPED_WEIGHTS:
        return config.stem
    if not config.is_relative_to(MMPOSE_CONFIGS):
        return None
    for model in _models(sorted(config.parent.glob("*.yml"))):
        if Path(model["Config"]).name == config.name and model.get("Weights"):
            return as_list(model["Weights"])[0]
    return None


def aliased_config(alias: str) -> Path | None:
    """The config that MMPose's inferencer means by a name such as 'body26'."""
    listed = load(MMPOSE_CONFIGS.parent / "model-index.yml")["Import"]
    indexes = [MMPOSE_CONFIGS.parent / name for name in listed]
    for model in _models([i for i in indexes if i.is_file() and b"Alias" in i.read_bytes()]):
        if alias.lower() in as_list(model.get("Alias")):
            return MMPOSE_CONFIGS.parent / model["Config"]
    return None


def _models(indexes: list[Path]) -> Iterator[dict]:
    for index in indexes:
        yield from (model for _, model in nested_dicts(load(index)) if "Config" in model)
