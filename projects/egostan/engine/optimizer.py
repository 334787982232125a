"""A lower learning rate for the early layers of a pre-trained encoder."""

from typing import Any

from mmengine.optim import DefaultOptimWrapperConstructor
from mmpose.registry import OPTIM_WRAPPER_CONSTRUCTORS
from torch import nn


@OPTIM_WRAPPER_CONSTRUCTORS.register_module()
class SlowEncoderConstructor(DefaultOptimWrapperConstructor):
    """Gives the first `share` of the frame encoder's parameter tensors `lr_mult` times the rate.

    Both are read from `paramwise_cfg`.
    """

    def add_params(self, params: list[dict], module: nn.Module, **_: Any) -> None:
        encoder = list(module.get_submodule("backbone.frame_encoder").parameters())
        slow = encoder[: int(self.paramwise_cfg["share"] * len(encoder))]
        slow_ids = set(map(id, slow))
        params.append({"params": [p for p in module.parameters() if id(p) not in slow_ids]})
        params.append({"params": slow, "lr": self.base_lr * self.paramwise_cfg["lr_mult"]})
