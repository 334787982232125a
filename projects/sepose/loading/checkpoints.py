"""Reading weights safely, from files, URLs and the Hugging Face hub."""

import pickle
import re
from pathlib import Path
from typing import Any

from mmengine.runner import CheckpointLoader
from torch import nn

from sepose.compat import load_without_running_code
from sepose.errors import InputError, blaming
from sepose.loading.sources import DAMAGE, HUB, URL, local_checkpoint

_SAVE_AGAIN = "If you trust it, open it yourself and torch.save its state_dict alone"


@CheckpointLoader.register_scheme([HUB, r"(?!https?://).*\.safetensors$"], force=True)
def _load_for_mmengine(filename: str, map_location: Any = None) -> dict:
    """Lets `init_cfg` name 'hf://timm/resnet50.a1_in1k', or a safetensors file."""
    return read_checkpoint(filename)


def guard_all_loading() -> None:
    """Send every file and URL that MMEngine loads from now on through `read_checkpoint`."""
    CheckpointLoader.register_scheme(["", *URL], _load_for_mmengine, force=True)


def read_checkpoint(source: str | Path) -> dict:
    """Load a checkpoint onto the CPU without running any code from it."""
    path = local_checkpoint(source)
    with blaming(path, "the checkpoint is truncated, damaged or not a checkpoint", DAMAGE):
        if path.suffix == ".safetensors":
            from safetensors.torch import load_file

            return load_file(path)
        try:
            checkpoint = load_without_running_code(path)
        except pickle.UnpicklingError as error:
            # torch's own message advises switching the protection off.
            if wanted := re.search(r"(?:GLOBAL |got <class ')([\w.:\[\]]*[\w\]])", str(error)):
                raise InputError(
                    f"{path}: refused, since it uses {wanted[1]}, and only tensors, arrays and "
                    f"MMEngine's own state are loaded. {_SAVE_AGAIN}"
                ) from error
            if f"operand {ord(pickle.FRAME)}" in str(error):
                raise InputError(
                    f"{path}: refused, since torch cannot safely load a pickle_protocol of 4 or "
                    f"more. {_SAVE_AGAIN}"
                ) from error
            raise ValueError("it is not a pickle of tensors") from error
        except RuntimeError as error:
            raise ValueError(str(error).partition(".")[0]) from error
    if not isinstance(checkpoint, dict):
        raise InputError(f"{path}: it holds a {type(checkpoint).__name__}, not named weights")
    return checkpoint


def load_all_weights(model: nn.Module, source: str | Path) -> dict:
    """Load `source` into `model`, refusing it unless its layers are the model's. Returns `meta`."""
    checkpoint = read_checkpoint(source)
    set_all_weights(model, checkpoint, source)
    return checkpoint.get("meta", {})


def set_all_weights(model: nn.Module, checkpoint: dict, source: str | Path) -> None:
    """`load_all_weights`, for a checkpoint that has been read from `source` already."""
    saved = checkpoint.get("state_dict", checkpoint)
    weights = type(saved)((key.removeprefix("module."), value) for key, value in saved.items())
    if hasattr(saved, "_metadata"):
        weights._metadata = saved._metadata
    with blaming(source, "the checkpoint does not fit the config's model", RuntimeError):
        missing, unexpected = model.load_state_dict(weights, strict=False)
    if missing:
        raise InputError(
            f"{source}: the checkpoint does not fit the config's model: it lacks "
            f"{len(missing)} of its weights, such as {missing[0]}"
        )
    # Published checkpoints may carry a spare token or buffer, but a spare layer is another model.
    if layers := [
        key for key in unexpected if re.fullmatch(r"(backbone|neck|head)\..*weight", key)
    ]:
        raise InputError(
            f"{source}: the checkpoint does not fit the config's model: it has {len(layers)} "
            f"layers more, such as {layers[0]}"
        )
