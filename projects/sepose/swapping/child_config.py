"""Putting the new config together."""

from pathlib import Path

from mmengine.config import Config

from sepose.errors import BAD_CONFIG, InputError, blaming
from sepose.files import replacing, require_free
from sepose.loading.configs import as_list, lineage, parts_of_type, read_config, work_dir
from sepose.loading.models import load_model
from sepose.loading.sources import local_checkpoint
from sepose.models.multi_crop import require_crop_count
from sepose.swapping.codec import codec_lines, gdpe_applies, require_top_down
from sepose.swapping.crops import locking_lines, multi_crop_lines
from sepose.swapping.equivariant import fine_tuning_lines, network_lines
from sepose.swapping.source import assignment, base_reference


def swap(
    config: str | Path,
    output: str | Path,
    *,
    steady: bool = False,
    crops: int = 1,
    equivariant: bool = False,
    taper: bool = False,
    checkpoint: str | Path | None = None,
    overwrite: bool = False,
) -> Path:
    """Write a config that inherits from `config`, uses GDPE throughout, and measures EE.

    Args:
        config: a path, or the name of a config in the MMPose wheel.
        output: the new `.py` file, whose path is returned.
        steady: also lock the test crops to the picture. This suits any top-down model, and one
            without Gaussian heatmaps keeps its own codec.
        crops: with `steady`, combine this many shifted crops, at that many times the cost.
        equivariant: also use APS and circular padding, with a short fine-tuning schedule.
        taper: with `equivariant`, choose the phases from the crop's middle.
        checkpoint: what that fine-tuning starts from. By default, MMPose's published weights
            for one of its configs, or else the last checkpoint in the config's work folder.
        overwrite: replace an `output` that holds something else.

    Raises:
        InputError: with the reason, if the config cannot be swapped.
    """
    output = Path(output)
    if output.suffix != ".py" or output.is_dir():
        raise InputError(f"{output}: the new config must be a file that ends in .py")
    require_crop_count(crops)
    if crops != 1 and not steady:
        raise InputError("--crops is only for --steady")
    if taper and not equivariant:
        raise InputError("--taper is only for --equivariant")
    if checkpoint is not None and not equivariant:
        raise InputError("--checkpoint is only for --equivariant; a plain swap changes no weights")
    if checkpoint is not None and "://" not in str(checkpoint):
        checkpoint = local_checkpoint(checkpoint).resolve()
    cfg = read_config(config, import_modules=False)
    if output.resolve() in lineage(cfg):
        raise InputError(f"{output}: the new config inherits from this one, so cannot replace it")
    with blaming(cfg.filename, "cannot swap it", (AttributeError, KeyError, TypeError)):
        try:
            text = _child_config(cfg, output, steady, crops, equivariant, taper, checkpoint)
        except InputError as reason:
            raise InputError(f"{cfg.filename}: {reason}") from None
    if checkpoint is not None and "://" not in str(checkpoint):
        load_model(config, checkpoint, "cpu")  # training would only warn of one that does not fit
    if not output.is_file() or output.read_bytes() != text.encode():
        require_free(output, overwrite)
    with replacing(output) as partial:
        partial.write_bytes(text.encode())
        with blaming(cfg.filename, "a config cannot inherit from it", BAD_CONFIG):
            Config.fromfile(partial, import_custom_modules=False)
    return output


def _child_config(
    cfg: Config,
    output: Path,
    steady: bool,
    crops: int,
    equivariant: bool,
    taper: bool,
    checkpoint: str | Path | None,
) -> str:
    require_top_down(cfg)
    imports = as_list((cfg.get("custom_imports") or {}).get("imports"))
    # Ours comes first, since it is what lets the others import MMPose's models under mmcv-lite.
    setup = [assignment("custom_imports", {"imports": list(dict.fromkeys(["sepose", *imports]))})]
    if not parts_of_type([cfg.get("default_hooks"), cfg.get("custom_hooks")], ["EquivarianceHook"]):
        setup.append(assignment("default_hooks", {"equivariance": {"type": "EquivarianceHook"}}))
    if cfg.get("work_dir") or output.stem == Path(cfg.filename).stem:
        # Training in the parent's folder would replace its checkpoints.
        setup.append(assignment("work_dir", f"{Path(work_dir(cfg)).as_posix()}_{output.stem}"))
    summary = "with the locked crop and EE" if steady else "with the GDPE codec and EE"
    if equivariant:
        summary = "made equivariant, to be fine-tuned"
    sections = [
        [f'"""The parent config, {summary}. Written by `sepose swap`."""'],
        [assignment("_base_", [base_reference(Path(cfg.filename), output)])],
        setup,
    ]
    if gdpe_applies(cfg) or not (steady or equivariant):
        sections.append(codec_lines(cfg, wrap=equivariant))
    if steady:
        sections.append(locking_lines(cfg))
    if crops != 1:
        sections.append(multi_crop_lines(cfg, crops))
    if equivariant:
        sections += [network_lines(cfg, taper, crops), fine_tuning_lines(cfg, checkpoint)]
    return "\n\n".join("\n".join(lines) for lines in sections) + "\n"
