"""Three ways from heatmap logits (B, T, K, n, n) to the last frame's 3D pose (B, J, 3)."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from mmengine.model import BaseModule
from mmpose.models.backbones import TCN
from mmpose.registry import MODELS
from torch import Tensor, nn

from sepose.errors import InputError
from sepose.ops.gaussian import fit_gaussians

XAVIER = {
    "type": "Xavier",
    "layer": ["Conv2d", "ConvTranspose2d", "Linear"],
    "distribution": "uniform",
}
Activation = Callable[[], nn.Module]


class Lifted(NamedTuple):
    pose: Tensor
    reconstruction: Tensor | None = None  # logits, shaped like the input


def _chain(layers: Sequence[nn.Module], activation: Activation) -> nn.Sequential:
    """`layers`, with an activation after each that has weights, except the last."""
    chain = nn.Sequential()
    for layer in layers[:-1]:
        chain.extend([layer, activation()] if hasattr(layer, "weight") else [layer])
    return chain.append(layers[-1])


def _linears(*widths: int) -> list[nn.Module]:
    return [nn.Linear(before, after) for before, after in pairwise(widths)]


def _encoded_side(side: int) -> int:
    return (side // 2 + 1) // 4


def _encoder(
    maps: int, side: int, channels: Sequence[int], widths: Sequence[int]
) -> list[nn.Module]:
    steps = zip(pairwise((maps, *channels)), (2, 1, 1), strict=True)
    convs = [nn.Conv2d(before, after, 4, 2, padding) for (before, after), padding in steps]
    return [*convs, nn.Flatten(), *_linears(channels[-1] * _encoded_side(side) ** 2, *widths)]


@MODELS.register_module()
class DirectLifter(BaseModule):
    """Ego-STAN's regressor. The head supplies `maps` (K), `side` (n) and `joints` (J)."""

    def __init__(
        self,
        maps: int,
        side: int,
        joints: int,
        channels: Sequence[int] = (64, 128, 512),
        widths: Sequence[int] = (2048, 512),
    ) -> None:
        super().__init__(XAVIER)
        self.layers = _chain(_encoder(maps, side, channels, (*widths, 3 * joints)), nn.PReLU)

    def forward(self, logits: Tensor) -> Lifted:
        return Lifted(_as_joints(self.layers(logits[:, -1])))

    def is_untrained(self) -> bool:
        return _has_starting_bias(self.layers)


@MODELS.register_module()
class DualBranchLifter(BaseModule):
    """Tome et al.: a small latent, from which both the pose and the heatmaps are decoded.

    Args:
        transformer: fuses the frames' latents before the pose branch (Temporal TFM). It needs
            its `length`.
    """

    def __init__(
        self,
        maps: int,
        side: int,
        joints: int,
        channels: Sequence[int] = (64, 128, 512),
        widths: Sequence[int] = (2048, 512),
        latent: int = 20,
        transformer: dict | None = None,
    ) -> None:
        super().__init__(XAVIER)
        small, leaky = _encoded_side(side), partial(nn.LeakyReLU, 0.2)
        if side != 8 * small - 1:
            raise InputError(f"DualBranchLifter rebuilds heatmaps of side 8n − 1, not {side}")
        self.encoder = _chain(_encoder(maps, side, channels, (*widths, latent)), leaky).append(
            leaky()
        )
        self.pose_branch = _chain(_linears(latent, 32, 32, 3 * joints), leaky)
        steps = zip(pairwise((*reversed(channels), maps)), (4, 4, 3), strict=True)
        decoder = [
            *_linears(latent, *reversed(widths), channels[-1] * small**2),
            nn.Unflatten(1, (channels[-1], small, small)),
            *(nn.ConvTranspose2d(before, after, kernel, 2, 1) for (before, after), kernel in steps),
        ]
        self.heatmap_branch = _chain(decoder, leaky)
        # A latent is a 1×1 feature map, so its one feature map token is a class token.
        sizes = {"channels": latent, "width": latent, "map_size": (1, 1)}
        self.transformer = MODELS.build({**transformer, **sizes}) if transformer else None

    def forward(self, logits: Tensor) -> Lifted:
        latents = self.encoder(logits.flatten(0, 1))
        reconstruction = self.heatmap_branch(latents).reshape(logits.shape)
        latents = latents.view(*logits.shape[:2], -1)
        fused = self.transformer(latents[..., None, None]) if self.transformer else latents[:, -1]
        return Lifted(_as_joints(self.pose_branch(fused.flatten(1))), reconstruction)

    def is_untrained(self) -> bool:
        return _has_starting_bias(self.pose_branch)


@MODELS.register_module()
class MartinezLifter(BaseModule):
    """Martinez et al.: residual linear layers on the heatmaps' peaks, which get no 3D gradient."""

    def __init__(
        self, maps: int, side: int, joints: int, width: int = 1024, dropout: float = 0.5
    ) -> None:
        super().__init__()
        self.side = side
        # With kernels of 1, MMPose's temporal network is this one.
        self.blocks = TCN(2 * maps, width, num_blocks=2, kernel_sizes=(1, 1, 1), dropout=dropout)
        self.output = nn.Linear(width, 3 * joints)

    def forward(self, logits: Tensor) -> Lifted:
        peaks, _ = fit_gaussians(logits[:, -1].detach().float().sigmoid(), sigma=2)
        features = self.blocks((2 * peaks / self.side - 1).flatten(1)[..., None])[-1]
        return Lifted(_as_joints(self.output(features.flatten(1))))

    def is_untrained(self) -> bool:
        return not self.blocks.expand_conv.norm.num_batches_tracked


def _has_starting_bias(layers: Any) -> bool:
    """Xavier's start zeroes it, and the first step of the 3D stage moves it."""
    return not layers[-1].bias.any()


def _as_joints(values: Tensor) -> Tensor:
    return values.view(values.shape[0], -1, 3)  # `unflatten` would fix the batch in an export
