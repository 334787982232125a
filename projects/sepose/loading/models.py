"""Loading a model for inference."""

import copy
from pathlib import Path

import torch
from mmengine.config import Config
from mmpose.models.pose_estimators.base import BasePoseEstimator

from sepose.errors import BAD_CONFIG, blaming
from sepose.loading.checkpoints import load_all_weights
from sepose.loading.configs import read_config
from sepose.loading.model_checks import check_model
from sepose.loading.sources import SHIPPED_WEIGHTS


def load_model(
    config: str | Path | Config,
    checkpoint: str | Path | None = None,
    device: str | torch.device | None = None,
) -> BasePoseEstimator:
    """Build a model, in eval mode, for MMPose's `inference_topdown`.

    Args:
        config: a path, the bare name of a shipped config, or a `Config`. The weights of
            'athlete' and 'starter' come with the package.
        checkpoint: a file or URL that sets every weight. Without one, any other is random.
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
    if checkpoint is not None:
        meta = load_all_weights(model, checkpoint)
        model.dataset_meta = meta.get("dataset_meta", model.dataset_meta)
    return model


def usable_device(device: str | torch.device | None) -> str | torch.device:
    """`device` if it works, or by default the GPU if there is one."""
    if device is None:
        device = "cuda" if torch.cuda.is_available() else "cpu"
    with blaming(f"device {device}", "cannot use it", (RuntimeError, AssertionError, ImportError)):
        torch.empty(0, device=device)
    return device
