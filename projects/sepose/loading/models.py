"""Loading a model for inference."""

import copy
import warnings
from pathlib import Path
from typing import Any

import torch
from mmengine.config import Config
from mmpose.models import TopdownPoseEstimator
from mmpose.models.pose_estimators.base import BasePoseEstimator

from sepose.errors import BAD_CONFIG, InputError, blaming
from sepose.loading.checkpoints import load_all_weights
from sepose.loading.configs import published_weights, read_config
from sepose.loading.model_checks import check_model, prediction_warp
from sepose.loading.sources import local_checkpoint
from sepose.shipped import SHIPPED_WEIGHTS


def load_model(
    config: str | Path | Config,
    checkpoint: str | Path | None = None,
    device: str | torch.device | None = None,
) -> BasePoseEstimator:
    """Build a model, in eval mode, for MMPose's `inference_topdown`.

    Args:
        config: a path, the bare name of a shipped config, or a `Config`. The weights of
            a shipped model, such as 'blaze', come with the package.
        checkpoint: a file or URL that sets every weight. By default, the file that the config
            names in `load_from`. With neither, the weights are random.
        device: by default, the GPU if there is one.

    Raises:
        InputError: if the config or the checkpoint is unusable.
    """
    from mmpose.apis import init_model  # slow to import, and training does not need it

    device = usable_device(device)
    cfg = config if isinstance(config, Config) else read_config(config)
    with blaming(cfg.filename or "the config", "cannot build its model", BAD_CONFIG):
        model = init_model(copy.deepcopy(cfg), device=device)
    check_model(model, cfg, ["test"])
    if checkpoint is None and isinstance(config, str) and config in SHIPPED_WEIGHTS:
        checkpoint = config
    meta = (
        _load_own_weights(model, cfg) if checkpoint is None else load_all_weights(model, checkpoint)
    )
    model.dataset_meta = meta.get("dataset_meta", model.dataset_meta)
    return model


def load_top_down(
    cfg: Config, checkpoint: str | Path | None, device: str | None = None
) -> tuple[Any, Path]:
    """The model of `--model` and `--checkpoint`, giving every joint, and its weights' file."""
    prediction_warp(cfg)
    if not (source := checkpoint or published_weights(cfg)):
        raise InputError(f"{cfg.filename}: name its weights with --checkpoint")
    model = load_model(cfg, path := local_checkpoint(source), device)
    if not isinstance(model, TopdownPoseEstimator):
        raise InputError(f"{cfg.filename}: it is not a top-down model")
    # That only fits the model to a test set with fewer joints than it has learnt.
    model.test_cfg.pop("output_keypoint_indices", None)
    return model, path


def _load_own_weights(model: BasePoseEstimator, cfg: Config) -> dict:
    """`load_from` may be only where training starts, so it is not downloaded, and need not fit."""
    if not (source := cfg.get("load_from")):
        return {}
    try:
        if "://" not in str(source):
            return load_all_weights(model, source)
        cause = f"{source} is downloaded only if it is given as the checkpoint"
    except InputError as error:
        cause = str(error)
    warnings.warn(
        f"{cfg.filename}: the model is untrained, since its load_from was not loaded ({cause})",
        stacklevel=3,
    )
    return {}


def usable_device(device: str | torch.device | None) -> str | torch.device:
    """`device` if it works, or by default the GPU if there is one."""
    if device is None:
        device = "cuda" if torch.cuda.is_available() else "cpu"
    with blaming(f"device {device}", "cannot use it", (RuntimeError, AssertionError, ImportError)):
        torch.empty(0, device=device)
    return device
