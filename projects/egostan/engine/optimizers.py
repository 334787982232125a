"""A lower rate for a pre-trained encoder, and the thin models' optimizer."""

from collections.abc import Iterable
from typing import Any

import torch
from mmengine.optim import DefaultOptimWrapperConstructor
from mmpose.registry import OPTIM_WRAPPER_CONSTRUCTORS
from torch import Tensor, nn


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


class Muon(torch.optim.Optimizer):
    """Steps each weight matrix along its momentum, with all singular values brought near 1.

    It is by Jordan et al. (2024), and a thin model needs far fewer of its steps than of AdamW's.
    A step has the size of AdamW's at the same rate. torch's own is recent, and refuses convs.
    """

    def __init__(self, matrices: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 0.1)
                step = orthogonalised(weight.grad.lerp(momentum, 0.9).flatten(1))
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(
                    step.reshape(weight.shape), alpha=group["lr"] * max(step.shape) ** 0.5 / 5
                )


def orthogonalised(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps that keep the singular vectors, and make the larger values about 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(
            gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445
        )
    return matrix
