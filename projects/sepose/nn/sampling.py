"""Blocks of code within which torch's own functions pad circularly, and sample by APS.

They act on the calls, and not on the layers that make them. So a layer keeps its own `forward`,
and a network may pool, pad or interpolate through `torch.nn.functional`.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.modules.utils import _pair
from torch.overrides import TorchFunctionMode, _get_current_function_mode_stack

from sepose.errors import InputError
from sepose.nn.layers import APSDown
from sepose.ops.circular import fold, window
from sepose.ops.polyphase import phase_offset

Size = tuple[int, ...]  # rows and columns

_HANDLERS = {
    F.conv2d: "_conv",
    F.conv_transpose2d: "_transposed_conv",
    F.max_pool2d: "_max_pool",
    F.avg_pool2d: "_average_pool",
    F.max_pool2d_with_indices: "_indexed_pool",
    F.pad: "_pad",
    F.interpolate: "_interpolate",
}
# The cells that an enlargement reads before and after a map, with one for the move to its phase.
_REACH = {"nearest": (0, 0), "nearest-exact": (0, 0), "bilinear": (2, 1), "bicubic": (3, 2)}


class CircularPadding(TorchFunctionMode):
    """Convs, pools, padding and enlargements wrap round. The methods mirror torch's functions."""

    wrap = True

    def __torch_function__(
        self, function: Callable, types: Any, args: Any = (), kwargs: dict | None = None
    ) -> Any:
        kwargs = dict(kwargs or {})
        if function not in _HANDLERS:
            return function(*args, **kwargs)
        maps, *rest = args or [kwargs.pop("input")]
        handler = getattr(self, _HANDLERS[function])
        if maps.ndim == 4:
            result = handler(maps, *rest, **kwargs)
            # A gather makes maps channels-last, on which the network's own `view` could fail.
            plain = not maps.is_contiguous(memory_format=torch.channels_last)
            plain &= not any(_is_channels_last(weight) for weight in rest[:1])
            return result.contiguous() if plain else result
        if function in (F.pad, F.interpolate):
            return function(maps, *rest, **kwargs)
        return handler(maps[None], *rest, **kwargs)[0]

    def _conv(
        self,
        maps: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
    ) -> Tensor:
        maps, padding = self._read(maps, _size(weight), stride, padding, dilation)
        return F.conv2d(maps, weight, bias, stride, padding, dilation, groups)

    def _max_pool(
        self,
        maps: Tensor,
        kernel_size: Any,
        stride: Any = None,
        padding: Any = 0,
        dilation: Any = 1,
        ceil_mode: bool = False,
        return_indices: bool = False,
    ) -> Tensor:
        stride = stride or kernel_size
        maps, padding = self._read(
            maps, kernel_size, stride, padding, dilation, ceil_mode, -math.inf
        )
        return F.max_pool2d(maps, kernel_size, stride, padding, dilation)

    def _average_pool(
        self,
        maps: Tensor,
        kernel_size: Any,
        stride: Any = None,
        padding: Any = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Tensor:
        if _pair(kernel_size) == _size(maps) and not any(_pair(padding)):  # a global pool
            return F.avg_pool2d(maps, kernel_size, divisor_override=divisor_override)
        stride = stride or kernel_size
        maps, padding = self._read(maps, kernel_size, stride, padding, 1, ceil_mode)
        return F.avg_pool2d(
            maps, kernel_size, stride, padding, False, count_include_pad, divisor_override
        )

    def _indexed_pool(self, *_: Any, **__: Any) -> Tensor:
        raise InputError("a pool that returns its indices cannot wrap round")

    def _pad(
        self, maps: Tensor, pad: Sequence[int], mode: str = "constant", value: float | None = None
    ) -> Tensor:
        if len(pad) > 4 or not self.wrap:  # the channels are padded
            return F.pad(maps, pad, mode, value)
        left, right, top, bottom = (*map(int, pad), 0, 0)[:4]
        height, width = _size(maps)
        return window(maps, (-top, -left), (top + height + bottom, left + width + right))

    def _transposed_conv(
        self,
        maps: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Any = 1,
        padding: Any = 0,
        output_padding: Any = 0,
        groups: int = 1,
        dilation: Any = 1,
    ) -> Tensor:
        if not self.wrap:
            options = (stride, padding, output_padding, groups, dilation)
            large = F.conv_transpose2d(maps, weight, bias, *options)
            return self._put_back(large, _size(maps), (0, 0), _size(large))
        large = F.conv_transpose2d(maps, weight, None, stride, 0, 0, groups, dilation)
        size = tuple(
            cells - 2 * cut + more
            for cells, cut, more in zip(
                _size(large), _pair(padding), _pair(output_padding), strict=True
            )
        )
        for axis, cells in enumerate(_size(maps)):
            large = fold(large, 2 + axis, _pair(padding)[axis], cells * _pair(stride)[axis])
        large = self._put_back(large, _size(maps), (0, 0), size)
        return large if bias is None else large + bias[:, None, None].to(large.dtype)

    def _interpolate(self, maps: Tensor, **options: Any) -> Tensor:
        small, mode = _size(maps), options["mode"]
        if small == (1, 1):
            return F.interpolate(maps, **options)
        if options["size"] is None:
            factors = _pair(options["scale_factor"])
        else:
            factors = tuple(int(a) / b for a, b in zip(_pair(options["size"]), small, strict=True))
        if mode not in _REACH or options["align_corners"] or any(f % 1 for f in factors):
            raise InputError(
                "resizing follows a shift only if it enlarges by a whole factor, "
                "without align_corners"
            )
        before, after = _REACH[mode] if self.wrap else (0, 0)
        wide = self._part(maps, (-before,) * 2, tuple(before + cells + after for cells in small))
        large = F.interpolate(wide, scale_factor=tuple(map(float, factors)), mode=mode)
        first = tuple(int(before * factor) for factor in factors)
        size = tuple(int(cells * factor) for cells, factor in zip(small, factors, strict=True))
        return self._put_back(large, small, first, size)

    def _read(
        self,
        maps: Tensor,
        kernel: Any,
        stride: Any,
        padding: Any,
        dilation: Any,
        ceil_mode: bool = False,
        blank: float = 0,
    ) -> tuple[Tensor, Any]:
        """The maps that a sliding kernel is to read, and the padding that it must still add."""
        first, size, period = [], [], []
        pads = (0, 0) if padding == "valid" else (None,) * 2 if padding == "same" else padding
        for cells, taps, step, pad, spacing in zip(
            _size(maps), *map(_both, (kernel, stride, pads, dilation)), strict=True
        ):
            span = spacing * (taps - 1) + 1
            before, total = ((span - 1) // 2, span - 1) if pad is None else (pad, 2 * pad)
            moves = (cells + total - span + (step - 1) * ceil_mode) // step
            moves -= ceil_mode and moves * step >= cells + before  # none starts in the padding
            first.append(-before)
            size.append(moves * step + span)
            period.append((moves + 1) * step)
        origin = self._origin(maps, tuple(period), _both(stride))
        if self.wrap:
            # Where the network has padded the maps itself, they hold more than one period.
            whole = maps if origin is None else maps[..., : period[0], : period[1]]
            return self._part(whole, tuple(first), tuple(size), origin), 0
        if origin is None:
            return maps, padding
        framed = F.pad(maps, (1, 1, 1, 1), value=blank)
        return self._part(framed, (first[0] + 1, first[1] + 1), tuple(size), origin), 0

    def _part(self, maps: Tensor, first: Size, size: Size, origin: Tensor | None = None) -> Tensor:
        if origin is None and not any(first) and size == _size(maps):
            return maps
        return window(maps, first, size, origin, self.wrap)

    def _origin(self, maps: Tensor, period: Size, stride: Size) -> Tensor | None:
        """The (B, 2) cell at which a stride starts, if it is not the first."""
        return None

    def _put_back(self, large: Tensor, small: Size, first: Size, size: Size) -> Tensor:
        """The `size` cells from `first` of maps that were enlarged from the size `small`."""
        return self._part(large, first, size)


class PolyphaseSampling(CircularPadding):
    """Run a network inside this block, and every stride uses APS, and every enlargement undoes it.

    The first layer to halve the maps of one size chooses the phase, and all others share it. So
    residual branches, parallel branches and skips stay on one grid.

    Args:
        images: the (B, C, H, W) input of the network.
        taper: as for `APSDown`.
        wrap: pad circularly, which exactness needs. Otherwise the network keeps its own padding.

    >>> images = torch.zeros(1, 1, 8, 8)
    >>> images[0, 0, 2, 7] = 1
    >>> with PolyphaseSampling(images) as sampling:
    ...     maps = F.avg_pool2d(images, 1, stride=4)
    >>> maps[0, 0].tolist(), sampling.offset(maps).tolist()  # x is 4 × 1 + 3, and y is 4 × 0 + 2
    ([[0.0, 1.0], [0.0, 0.0]], [[3, 2]])
    """

    def __init__(self, images: Tensor, taper: bool = False, wrap: bool = True) -> None:
        super().__init__()
        self.wrap, self._down, self._size = wrap, APSDown(taper), _size(images)
        self._none = images.new_zeros(images.shape[0], 0, 2, dtype=torch.long)
        self._phases: list[Tensor] = []
        self._learning = torch.is_grad_enabled()

    def __torch_function__(
        self, function: Callable, types: Any, args: Any = (), kwargs: dict | None = None
    ) -> Any:
        if self._learning and not torch.is_grad_enabled() and _has_history(args):
            raise InputError(
                "gradient checkpointing (with_cp) would run layers again without their phases"
            )
        return super().__torch_function__(function, types, args, kwargs)

    def phases(self, maps: Tensor) -> Tensor:
        """The (B, L, 2) phases that lie between the input and `maps`, finest first."""
        return self._between(0, self._level(_size(maps)))

    def offset(self, maps: Tensor) -> Tensor:
        """The (B, 2) input pixels by which the cells of `maps` lie off their usual places."""
        return phase_offset(self.phases(maps))

    def is_map(self, values: Tensor) -> bool:
        """Whether a tensor has the size of the input, halved any number of times."""
        return values.ndim == 4 and self._halvings(_size(values)) is not None

    def _origin(self, maps: Tensor, period: Size, stride: Size) -> Tensor | None:
        if stride == (1, 1):
            return None
        level, halvings = self._level(period), int(math.log2(stride[0]))
        if stride != (2**halvings,) * 2:
            raise InputError(f"APS needs one stride for both axes, a power of 2, and not {stride}")
        while (done := len(self._phases) - level) < halvings:
            judged = maps[..., : period[0], : period[1]]
            if done:
                origin = phase_offset(self._between(level, level + done))
                judged = window(judged, (0, 0), period, origin)[..., :: 2**done, :: 2**done]
            self._phases.append(self._down.choose(judged, self._phases))
        return phase_offset(self._between(level, level + halvings))

    def _put_back(self, large: Tensor, small: Size, first: Size, size: Size) -> Tensor:
        undone = self._between(self._level(size), self._level(small))
        return self._part(large, first, size, -phase_offset(undone))

    def _between(self, fine: int, coarse: int) -> Tensor:
        return torch.cat([self._none, *(p[:, None] for p in self._phases[fine:coarse])], 1)

    def _halvings(self, size: Size) -> int | None:
        level = (self._size[0] // size[0]).bit_length() - 1
        return level if level >= 0 and self._size == (size[0] << level, size[1] << level) else None

    def _level(self, size: Size) -> int:
        level, (height, width) = self._halvings(size), self._size
        if level is None:
            raise InputError(
                f"maps of {size[1]}×{size[0]} are not the input, {width}×{height}, halved evenly. "
                "The network's whole stride must divide the input's sides"
            )
        if level > len(self._phases):
            raise InputError("the maps were shrunk by something other than a strided conv or pool")
        return level


def within_block() -> bool:
    """Whether one of these blocks is running. `torch.compile` can follow torch's own record."""
    return any(isinstance(mode, CircularPadding) for mode in _get_current_function_mode_stack())


def _size(maps: Tensor) -> Size:
    return tuple(map(int, maps.shape[2:]))


def _both(value: Any) -> tuple:
    """A pair from an argument of torch's, which may also be a number or hold only one."""
    return (_pair(value) * 2)[:2]


def _is_channels_last(weight: object) -> bool:
    return isinstance(weight, Tensor) and not weight.is_contiguous()


def _has_history(args: Sequence) -> bool:
    return any(isinstance(a, Tensor) and a.ndim == 4 and a.grad_fn is not None for a in args[:1])
