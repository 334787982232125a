"""The index of published models in the MMPose wheel."""

from collections.abc import Iterator
from pathlib import Path

from mmengine.fileio import load

from sepose.loading.configs import MMPOSE_CONFIGS, as_list, nested_dicts


def published_weights(config: Path) -> str | None:
    """The URL of the checkpoint that MMPose gives for one of its own configs."""
    if not config.resolve().is_relative_to(MMPOSE_CONFIGS):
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
