"""The lines that make a heatmap model shift equivariant, and fine-tune it."""

import math
from pathlib import Path

from mmengine.config import Config
from mmengine.registry import DefaultScope
from mmpose.registry import MODELS

from sepose.errors import BAD_CONFIG, InputError, blaming
from sepose.loading.configs import (
    parts_of_type,
    published_weights,
    read_config,
    type_name,
    work_dir,
)
from sepose.swapping.source import assignment, in_base

SCHEDULE_SHARE = 0.1
RATE_SHARE = 0.5
WARM_UP_STEPS = 50

_RESNETS = {"ResNet": {}, "ResNetV1d": {"deep_stem": True, "avg_down": True}}


def network_lines(cfg: Config, taper: bool, crops: int) -> list[str]:
    """Put APS in the model, once it has been seen to work there."""
    _require_convertible(cfg)
    backbone = type_name(cfg.model.backbone)
    options = {"taper": True} if taper else {}
    if (
        backbone in _RESNETS
        and type_name(cfg.model.head) == "HeatmapHead"
        and not cfg.model.get("neck")
    ):
        resnet = {"type": "APSResNet", **_RESNETS[backbone], **options, "init_cfg": None}
        return [assignment("model", {"backbone": resnet, "head": {"type": "SSPHead"}})]
    if crops != 1 or type_name(cfg.model) != "TopdownPoseEstimator":
        raise InputError(
            "beyond ResNet, --equivariant needs a plain TopdownPoseEstimator, and one crop"
        )
    # `load_from` sets every weight, and checkpointed layers would run again without their phases.
    unset = {key: None for key in ("init_cfg", "with_cp") if cfg.model.backbone.get(key)}
    backbone_options = {"backbone": unset} if unset else {}
    return [assignment("model", {"type": "APSPoseEstimator", **options, **backbone_options})]


def _require_convertible(cfg: Config) -> None:
    if (
        type_name(cfg.model.get("backbone")) == "APSResNet"
        or type_name(cfg.model) == "APSPoseEstimator"
    ):
        raise InputError("it is equivariant already")
    model = {**read_config(cfg.filename).model, "type": "APSPoseEstimator"}
    model.pop("crops", None)
    with (
        DefaultScope.overwrite_default_scope("mmpose"),
        blaming("its model", "cannot build it", BAD_CONFIG),
    ):
        try:
            MODELS.build(model)
        except InputError as reason:
            raise InputError(f"{reason}. `sepose swap --steady` suits any top-down model") from None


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
        checkpoint = published_weights(cfg) or Path(work_dir(cfg), last).as_posix()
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
