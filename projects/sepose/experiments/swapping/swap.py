"""Putting the new config together."""

from pathlib import Path

from mmengine.config import Config

from sepose.engine.checkpoints import local_checkpoint
from sepose.engine.configs import as_list, parts_of_type, read_config
from sepose.errors import InputError, blaming
from sepose.experiments.swapping.codec import codec_lines, require_swappable
from sepose.experiments.swapping.equivariant import fine_tuning_lines, network_lines
from sepose.experiments.swapping.source import assignment, base_reference
from sepose.files import replacing


def swap(
    config: str | Path,
    output: str | Path,
    *,
    equivariant: bool = False,
    checkpoint: str | Path | None = None,
    overwrite: bool = False,
) -> Path:
    """Write a config that inherits from `config`, uses GDPE throughout, and measures EE.

    Args:
        config: a path, or the name of a config in the MMPose wheel.
        output: the new `.py` file, whose path is returned.
        equivariant: also use `APSResNet` and `SSPHead`, with a short fine-tuning schedule.
        checkpoint: what that fine-tuning starts from. By default, MMPose's published weights
            for one of its configs, or else the last checkpoint in the config's work folder.
        overwrite: replace an `output` that holds something else.

    Raises:
        InputError: with the reason, if the config cannot be swapped.
    """
    output = Path(output)
    if output.suffix != ".py" or output.is_dir():
        raise InputError(f"{output}: the new config must be a file that ends in .py")
    if checkpoint is not None and not equivariant:
        raise InputError("--checkpoint is only for --equivariant; a plain swap changes no weights")
    if checkpoint is not None and "://" not in str(checkpoint):
        checkpoint = local_checkpoint(checkpoint).resolve()
    cfg = read_config(config, import_modules=False)
    if output.exists() and output.samefile(cfg.filename):
        raise InputError(f"{output}: the new config inherits from this one, so cannot replace it")
    with blaming(cfg.filename, "cannot swap it"):
        try:
            text = _child_config(cfg, output, equivariant, checkpoint)
        except InputError as reason:
            raise InputError(f"{cfg.filename}: {reason}") from None
    if output.exists() and not overwrite and output.read_bytes() != text.encode():
        raise InputError(f"{output}: it exists already. Choose another name, or pass --overwrite")
    with replacing(output) as partial:
        partial.write_bytes(text.encode())
        with blaming(cfg.filename, "a config cannot inherit from it"):
            Config.fromfile(partial, import_custom_modules=False)
    return output


def _child_config(
    cfg: Config, output: Path, equivariant: bool, checkpoint: str | Path | None
) -> str:
    require_swappable(cfg)
    imports = as_list((cfg.get("custom_imports") or {}).get("imports"))
    # Ours comes first, since it is what lets the others import MMPose's models under mmcv-lite.
    setup = [assignment("custom_imports", {"imports": list(dict.fromkeys(["sepose", *imports]))})]
    if not parts_of_type([cfg.get("default_hooks"), cfg.get("custom_hooks")], ["EquivarianceHook"]):
        setup.append(assignment("default_hooks", {"equivariance": {"type": "EquivarianceHook"}}))
    summary = "made equivariant, to be fine-tuned" if equivariant else "with the GDPE codec and EE"
    sections = [
        [f'"""The parent config, {summary}. Written by `sepose swap`."""'],
        [assignment("_base_", [base_reference(Path(cfg.filename), output)])],
        setup,
        [
            "# The parent has already copied its codec into each of these.",
            *codec_lines(cfg, wrap=equivariant),
        ],
    ]
    if equivariant:
        sections += [network_lines(cfg), fine_tuning_lines(cfg, checkpoint)]
    return "\n\n".join("\n".join(lines) for lines in sections) + "\n"
