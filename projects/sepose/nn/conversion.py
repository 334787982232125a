"""Converting a network in place, with its parameters and their names unchanged."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, partial
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_flatten, tree_map_only

from sepose.errors import InputError
from sepose.nn.layers import SSP
from sepose.nn.sampling import CircularPadding, PolyphaseSampling, within_block

Network = TypeVar("Network", bound=nn.Module)

_PADDED = (nn.Conv2d, nn.ConvTranspose2d, nn.MaxPool2d, nn.AvgPool2d, nn.Upsample)
_PROBE_SHIFT = (43, 21)  # odd, and past a whole cell of the coarsest usual maps
_TOLERANCE = 1e-3  # of a map's largest value


def make_circular(network: Network) -> Network:
    """Make all of a network's padding wrap round, and change nothing else. Returns the network.

    >>> conv = make_circular(nn.Conv2d(1, 1, (1, 3), padding="same", bias=False))
    >>> _ = nn.init.ones_(conv.weight)
    >>> conv(torch.tensor([[[[1.0, 0, 0, 0]]]])).tolist()
    [[[[1.0, 1.0, 0.0, 1.0]]]]
    """
    for layer in network.modules():
        # The layers too, for a caller that goes round `forward`, as gradient checkpointing does.
        if (layer is network or isinstance(layer, _PADDED)) and not isinstance(layer, _Converted):
            layer.__class__ = _converted_class(type(layer))  # type: ignore[arg-type]
    return network


def make_equivariant(
    network: Network, example: Tensor, taper: bool = False, wrap: bool = True
) -> Network:
    """Make a CNN follow circular shifts of its first argument exactly. Returns the network.

    Its strides use APS, and the maps that it returns are moved by SSP with a cubic kernel. That
    is exact for whole cells of those maps, and interpolates between them. To add the phases to
    decoded points instead, run the stock network under `PolyphaseSampling`. Either way,
    channels-last weights are the faster.

    Args:
        example: a (B, C, H, W) input, on whose size and device the conversion is checked.
        taper, wrap: as for `PolyphaseSampling`. Only their defaults are exact.

    Raises:
        InputError: with the name of a layer that cannot be converted. The network is unchanged.

    >>> down, up = nn.Conv2d(3, 8, 3, 2, 1), nn.ConvTranspose2d(8, 2, 4, 2, 1)
    >>> images = torch.rand(1, 3, 32, 32)
    >>> network = make_equivariant(nn.Sequential(down, nn.ReLU(), up), images)
    >>> torch.allclose(network(images.roll(1, -1)), network(images).roll(1, -1), atol=1e-5)
    True
    """
    require_equivariance(network, example)
    make_circular(network)._polyphase = {"taper": taper, "wrap": wrap}  # type: ignore[assignment]
    return network


@torch.no_grad()
def require_equivariance(network: nn.Module, example: Tensor, run: Callable | None = None) -> None:
    """Name the first layer that fails to follow a shift under `PolyphaseSampling`, if one does.

    Args:
        run: what takes the images through the network, if not the network itself.
    """
    random = partial(torch.randn, generator=torch.Generator().manual_seed(0))
    noise = random(example.shape[1:]).to(example)
    images = torch.stack([noise, noise.roll(_PROBE_SHIFT, (-1, -2))])
    sampling, running = PolyphaseSampling(images), [f"the {type(network).__name__}"]

    def enter(name: str, layer: nn.Module, _: Any) -> None:
        running.append(f"the layer {name} ({type(layer).__name__})")

    def leave(_: nn.Module, __: Any, output: Any) -> None:
        _require_followed(output, sampling)
        running.pop()

    with ExitStack() as restoring:
        for weights in network.parameters():
            if weights.min() == weights.max():  # a position embedding of zeros would hide itself
                restoring.callback(setattr, weights, "data", weights.data)
                weights.data = weights.data + random(weights.shape).to(weights) / 10
        for name, layer in network.named_modules():
            restoring.callback(setattr, layer, "training", layer.training)
            layer.training = False
            if name:
                restoring.enter_context(layer.register_forward_pre_hook(partial(enter, name)))
                restoring.enter_context(layer.register_forward_hook(leave))
        try:
            with sampling:
                output = (run or network)(images)
            if not _require_followed(output, sampling):
                raise InputError("it returns neither maps of the input's shape nor one vector")
        except InputError as reason:
            raise InputError(f"cannot make {running[-1]} equivariant: {reason}") from None


def _require_followed(output: Any, sampling: PolyphaseSampling) -> bool:
    """Check the maps and vectors in a layer's output. False if it holds neither."""
    checked = False
    for values in tree_flatten(output)[0]:
        if not isinstance(values, Tensor) or values.ndim < 2 or len(values) != 2:
            continue
        still, moved = values.float()
        if values.shape[2:].numel() > 1:
            if not sampling.is_map(values):
                continue
            before, after = sampling.offset(values)
            pixels = before.new_tensor(_PROBE_SHIFT) + before - after
            still = still.roll((pixels >> sampling.phases(values).shape[1]).tolist(), (-1, -2))
        if (moved - still).abs().max() > _TOLERANCE * still.abs().max():
            raise InputError("its output depends on where the picture lies")
        checked = True
    return checked


class _Converted:
    """Goes before a module's own class, so that its `forward` runs in one of our blocks."""

    _polyphase: dict | None = None

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        stock = partial(super().forward, *args, **kwargs)  # type: ignore[misc]
        if within_block():
            return stock()
        if self._polyphase is None:
            with CircularPadding():
                return stock()
        with PolyphaseSampling([*args, *kwargs.values()][0], **self._polyphase) as sampling:
            output = stock()

        def in_place(values: Tensor) -> Tensor:
            if not sampling.is_map(values) or values.shape[2:].numel() == 1:
                return values
            moved = SSP("cubic")(values, sampling.phases(values))
            return moved.contiguous() if values.is_contiguous() else moved

        return tree_map_only(Tensor, in_place, output)

    def __reduce_ex__(self, protocol: Any) -> tuple:
        """Pickle cannot find a class that was made at run time, so it is made again."""
        return _blank, (type(self).__bases__[1],), self.__dict__


@cache
def _converted_class(stock: type) -> type:
    return type(stock.__name__, (_Converted, stock), {"__module__": stock.__module__})


def _blank(stock: type) -> object:
    return object.__new__(_converted_class(stock))
