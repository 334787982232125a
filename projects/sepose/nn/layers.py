"""The paper's layers as modules. None has a parameter, so checkpoints are unaffected."""

import math
from collections.abc import Sequence
from typing import get_args

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sepose.errors import InputError, require_choice
from sepose.ops.circular import Kernel, roll, subpixel_roll, window
from sepose.ops.gaussian import Solver, fit_gaussians
from sepose.ops.polyphase import hann_weights, strongest_phase, subpixel_offset


class APSDown(nn.Module):
    """Halve maps by keeping the grid, or phase, with the largest norm (equation 19).

    Args:
        taper: weigh the norms toward the middle, so that the pixels which a real shift brings in
            cannot outvote the subject. Circular shifts are then no longer exact.

    >>> maps = torch.tensor([[[[1.0, 5, 1, 6], [0, 2, 0, 2]]]])
    >>> APSDown()(maps)
    (tensor([[[[5., 6.]]]]), tensor([[1, 0]]))
    """

    def __init__(self, taper: bool = False) -> None:
        super().__init__()
        self.taper = taper

    def forward(self, maps: Tensor, phase: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The halved maps and their (B, 2) phase. Give a parallel branch the first one's."""
        phase = self.choose(maps) if phase is None else phase
        return window(maps, (0, 0), maps.shape[2:], phase)[..., ::2, ::2], phase

    def choose(self, maps: Tensor, earlier: Sequence[Tensor] = ()) -> Tensor:
        """The phase alone. The `earlier` ones, finest first, keep a taper in place on the crop."""
        if maps.shape[2] % 2 or maps.shape[3] % 2:
            raise InputError(f"APS halves maps of even sides, not {maps.shape[3]}×{maps.shape[2]}")
        return strongest_phase(maps, hann_weights(maps, earlier) if self.taper else None)


class APSUp(nn.Module):
    """Double maps, and put them back at the (B, 2) phase that `APSDown` kept (equation 20).

    Args:
        upsample: a layer that doubles. By default, zeros fill the other three phases.

    >>> APSUp()(torch.tensor([[[[5.0, 6]]]]), torch.tensor([[1, 0]]))[0, 0].tolist()
    [[0.0, 5.0, 0.0, 6.0], [0.0, 0.0, 0.0, 0.0]]
    """

    def __init__(self, upsample: nn.Module | None = None) -> None:
        super().__init__()
        self.upsample = upsample

    def forward(self, maps: Tensor, phase: Tensor) -> Tensor:
        if self.upsample is None:
            return roll(torch.kron(maps.contiguous(), maps.new_tensor([[1, 0], [0, 0]])), phase)
        return roll(self.upsample(maps), phase)


class SSP(nn.Module):
    """Shift maps by the fraction of a cell that their (B, L, 2) phases add up to (equation 24).

    These are the phases that no upsampling has undone, finest first.

    Args:
        kernel: 'bilinear' is the paper's. 'cubic' keeps a peak's height and width too.

    >>> maps = torch.tensor([[[[0.0, 4, 0, 0]]]])
    >>> SSP()(maps, torch.tensor([[[1, 0], [0, 0]]]))  # one pixel, at a stride of 4
    tensor([[[[0., 3., 1., 0.]]]])
    """

    def __init__(self, kernel: Kernel = "bilinear") -> None:
        super().__init__()
        require_choice("SSP's kernel", kernel, get_args(Kernel))
        self.kernel = kernel

    def forward(self, maps: Tensor, phases: Tensor) -> Tensor:
        return subpixel_roll(maps, subpixel_offset(phases), self.kernel)


class GDPE(nn.Module):
    """From (..., H, W) heatmaps to the (..., 2) centres, in cells, and the heights of their peaks.

    Args:
        sigma: the width of the Gaussians that the maps were trained on, in cells.
        solver: 'least_squares' leaves height and width free. 'newton' solves equation 9.
        wrap: whether the maps' opposite edges meet.

    >>> y, x = torch.meshgrid(torch.arange(16), torch.arange(16), indexing="ij")
    >>> centre, height = GDPE(sigma=2)(torch.exp(-((x - 6.25) ** 2 + (y - 9.5) ** 2) / 8))
    >>> centre.round(decimals=2)
    tensor([6.2500, 9.5000])
    """

    def __init__(self, sigma: float, solver: Solver = "least_squares", wrap: bool = False) -> None:
        super().__init__()
        require_choice("GDPE's solver", solver, get_args(Solver))
        self.sigma, self.solver, self.wrap = sigma, solver, wrap

    def forward(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        return fit_gaussians(maps, self.sigma, self.solver, self.wrap)


class BlurPool(nn.Module):
    """Low-pass filter maps before a stride drops their pixels (Zhang, 2019).

    Args:
        taps: 5 is [1, 4, 6, 4, 1] / 16, and 3 is [1, 2, 1] / 4.
        replicate: pad with the border's values, not with zeros.

    >>> BlurPool(1, taps=3, replicate=True)(torch.tensor([[[[0.0, 8, 0, 0]]]]))
    tensor([[[[2., 2.]]]])
    """

    kernel: Tensor

    def __init__(
        self, channels: int, stride: int = 2, taps: int = 5, replicate: bool = False
    ) -> None:
        super().__init__()
        row = torch.tensor([math.comb(taps - 1, k) for k in range(taps)]) / 2 ** (taps - 1)
        kernel = torch.outer(row, row).repeat(channels, 1, 1, 1)
        self.register_buffer("kernel", kernel, persistent=False)
        self.channels, self.stride, self.margin = channels, stride, taps // 2
        self.replicate = replicate

    def forward(self, maps: Tensor) -> Tensor:
        # A depthwise conv's gradient is very slow in bfloat16 on a CPU.
        with torch.autocast("cpu", enabled=False):
            maps, zeros = maps.to(self.kernel.dtype), self.margin
            if self.replicate:
                maps, zeros = F.pad(maps, (self.margin,) * 4, "replicate"), 0
            return F.conv2d(maps, self.kernel, None, self.stride, zeros, groups=self.channels)


class _BlurredConv2d(nn.Conv2d):
    blur: BlurPool

    def forward(self, maps: Tensor) -> Tensor:
        return super().forward(self.blur(maps))


def blur_input(conv: nn.Conv2d, stride: int, taps: int = 5, replicate: bool = False) -> None:
    """Make `conv` read its input through a `BlurPool`. Its weights keep their names."""
    conv.__class__ = _BlurredConv2d
    conv.blur = BlurPool(conv.in_channels, stride, taps, replicate)
