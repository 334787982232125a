"""Finding and reading configs."""

from pathlib import Path

from mmengine.config import Config

from sepose.errors import InputError, blaming

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the configs inside the package; a checkout, at its top.
SHIPPED = (
    _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parents[1] / "configs"
)


def read_config(config: str | Path) -> Config:
    """Read a config from its path, or a shipped one from its bare name."""
    path = Path(config)
    if not path.is_file():
        shipped = {file.stem: file for file in sorted(SHIPPED.glob("*.py"))}
        name = str(config).removesuffix(".py")
        if name not in shipped:
            raise InputError(f"{config}: no such config. The shipped ones are {', '.join(shipped)}")
        path = shipped[name]
    with blaming(path, "cannot read the config"):
        return Config.fromfile(path)


def as_list(value: object) -> list:
    """A config field that may hold nothing, one item or several."""
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]
