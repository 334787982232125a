"""Loading a model for inference."""

from pathlib import Path

import torch
from mmengine.config import Config
from torch import nn

from sepose.engine.checkpoints import load_all_weights
from sepose.engine.configs import read_config


def load_model(
    config: str | Path | Config,
    checkpoint: str | Path | None = None,
    device: str | torch.device | None = None,
) -> nn.Module:
    """Build a model, in eval mode, for MMPose's `inference_topdown`.

    Args:
        config: a path, the bare name of a shipped config, or a `Config`.
        checkpoint: a file or URL that sets every weight. Without one, the weights are random.
        device: by default, the GPU if there is one.

    Raises:
        InputError: if the config or the checkpoint is unusable.
    """
    from mmpose.apis import init_model  # slow to import, and training does not need it

    if device is None:
        device = "cuda" if torch.cuda.is_available() else "cpu"
    cfg = Config(config.to_dict()) if isinstance(config, Config) else read_config(config)
    model = init_model(cfg, device=device)
    if checkpoint is not None:
        meta = load_all_weights(model, checkpoint)
        model.dataset_meta = meta.get("dataset_meta", model.dataset_meta)
    return model
