"""The lines that turn a SimpleBaseline into the equivariant network, and fine-tune it."""

import math
from pathlib import Path

from mmengine.config import Config

from sepose.errors import InputError
from sepose.loading.configs import parts_of_type, published_weights, type_name, work_dir
from sepose.swapping.source import assignment, in_base

SCHEDULE_SHARE = 0.1
RATE_SHARE = 0.5
WARM_UP_STEPS = 50

_BACKBONES = {"ResNet": {}, "ResNetV1d": {"deep_stem": True, "avg_down": True}}


def network_lines(cfg: Config, taper: bool) -> list[str]:
    """Replace the backbone and the head, or say what the model can use instead."""
    backbone, head = type_name(cfg.model.get("backbone")), type_name(cfg.model.get("head"))
    if backbone not in _BACKBONES or head != "HeatmapHead" or cfg.model.get("neck"):
        neck = " and a neck" if cfg.model.get("neck") else ""
        raise InputError(
            f"--equivariant needs a ResNet with a HeatmapHead and no neck, not a {backbone} with "
            f"a {head}{neck}. It can use GDPE and EE instead: run `sepose swap` without the flag"
        )
    stride = 4 * math.prod(cfg.model.backbone.get("strides", (1, 2, 2, 2)))
    size = tuple(cfg.model.head.decoder.input_size)
    if any(side % stride for side in size):
        raise InputError(
            f"--equivariant needs an input size that the stride, {stride}, divides, not {size}"
        )
    options = _BACKBONES[backbone] | ({"taper": True} if taper else {})
    model = {
        "backbone": {"type": "APSResNet", **options, "init_cfg": None},
        "head": {"type": "SSPHead"},
    }
    return [assignment("model", model)]


def fine_tuning_lines(cfg: Config, checkpoint: str | Path | None) -> list[str]:
    """A tenth of the original schedule, from half its learning rate down to nearly none."""
    loop = cfg.get("train_cfg") or {}
    optimizer = (cfg.get("optim_wrapper") or {}).get("optimizer") or {}
    by_epoch = "max_epochs" in loop
    length_key = "max_epochs" if by_epoch else "max_iters"
    if length_key not in loop or "lr" not in optimizer:
        raise InputError("--equivariant needs a train_cfg and a learning rate to fine-tune with")
    length = math.ceil(loop[length_key] * SCHEDULE_SHARE)
    if checkpoint is None:
        last = f"{'epoch' if by_epoch else 'iter'}_{loop[length_key]}.pth"
        checkpoint = published_weights(Path(cfg.filename)) or Path(work_dir(cfg), last).as_posix()
    decay = {"type": "LinearLR", "start_factor": 1.0, "end_factor": 0.01, "end": length}
    settings: dict[str, object] = {
        "load_from": str(checkpoint),
        "train_cfg": {length_key: length, "val_interval": min(loop.get("val_interval", 1), length)},
        "optim_wrapper": {"optimizer": {"lr": optimizer["lr"] * RATE_SHARE}},
        "param_scheduler": [
            {"type": "LinearLR", "start_factor": 0.02, "end": WARM_UP_STEPS, "by_epoch": False},
            decay | ({"convert_to_iter_based": True} if by_epoch else {"by_epoch": False}),
        ],
    }
    if cfg.get("resume"):
        settings["resume"] = False
    lines = [assignment(name, value) for name, value in settings.items()]
    for place, hook in parts_of_type(cfg.get("custom_hooks"), ["PipelineSwitchHook"]):
        switch = in_base(("custom_hooks", *place, "switch_epoch"))
        lines.append(assignment(switch, int(hook["switch_epoch"] * SCHEDULE_SHARE)))
    return lines
