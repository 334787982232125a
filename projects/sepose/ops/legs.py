"""Decoding the two legs together. Units are cells of a map on which a person stands 48 tall.

Seen side-on, a network knows where two ankles are far better than which is which. Decoded apart,
both then land on one foot, or between the two. Decoded together they can only be exchanged, which
is easy to see and to mend over a clip.

The pairs are always the knees, the ankles, the heels and the toes.
"""

from itertools import product

import torch
from torch import Tensor

from sepose.ops.windows import (
    bell,
    blurred,
    centroid,
    centroid_near,
    highest_cell,
    mass_near,
    window,
)

_LINKS = ((0, 1, 11.5), (1, 2, 2.0), (1, 3, 5.0))  # two pairs, and their reach on one side
_STRETCH = 2.5  # past its reach, a link costs the square of its excess over this, halved
_SAY = (1, 1, 0.3, 0.3)  # of each pair's maps in which side is which
_BLUR, _PEAK, _WHOLE_PEAK = 1.0, 1.25, 2.0  # the σ of smoothing, and of two windows
_LEVEL = 8.0  # the σ of a joint's row about its pair's
_SHADOW, _SHADOW_DEPTH = 3.5, 0.95  # by which the first peak is hidden from the second's search
_APART = (4.0, 8.0)  # from the gap of what may be one peak to that of what is clearly two
_FLOOR = 1e-4


def place_legs(
    chances: Tensor, sharp: Tensor, rows: Tensor, second_leg: tuple[float, float]
) -> Tensor:
    """(B, 4, 2, 2) cells: two peaks where there clearly are two, or else each map's centroid.

    Args:
        chances: (B, 4, 2, H, W) maps in 0 to 1, which choose the peaks.
        sharp: those maps sharpened, which place them.
        rows: (B, 4) roughly where each pair lies, so that no hand is taken for a hidden foot.
        second_leg: the strength of a second peak that is noise, and of one that is a leg. It is
            the peak's share of the two maps, times their height.
    """
    cells = torch.arange(int(chances.shape[-2])).to(rows)
    level = bell(cells, rows, _LEVEL).clamp(min=1e-3)[:, :, None, :, None]
    chances, sharp = chances * level, sharp * level
    maps = chances / chances.sum((-2, -1), keepdim=True)
    peaks, log_odds = _two_peaks(maps)
    strength = mass_near(maps, peaks[:, :, 1:], _WHOLE_PEAK).sum(2) * chances.amax((2, 3, 4))
    foot = strength[:, 1:].mean(1, keepdim=True)  # its parts go or stay together
    strength = torch.cat([strength[:, :1], foot, foot, foot], 1)
    in_order = _likeliest_orders(peaks, log_odds)
    peaks = torch.where(in_order[..., None, None], peaks, peaks[:, :, [1, 0]])
    for _ in range(2):
        peaks = centroid_near(sharp, peaks, _WHOLE_PEAK)
    trust = _ramp(strength, second_leg) * _ramp(_length(peaks[:, :, 0] - peaks[:, :, 1]), _APART)
    alone = centroid(sharp)
    return alone + trust[..., None, None] * (peaks - alone)


def _two_peaks(maps: Tensor) -> tuple[Tensor, Tensor]:
    """(B, 4, 2, 2) cells, the higher first, and the (B, 4) log-odds that it is the first joint."""
    smooth = blurred(maps, _BLUR)
    first = highest_cell(smooth.sum(2))
    at_first = mass_near(maps, first[:, :, None], _PEAK) + _FLOOR
    # Whichever joint is likelier to be at the first peak, its twin has more say in the second.
    others = (at_first[:, :, [1, 0], None, None] * smooth).sum(2)
    second = highest_cell(others * (1 - _SHADOW_DEPTH * window(others, first, _SHADOW)))
    ratios = (at_first / (mass_near(maps, second[:, :, None], _PEAK) + _FLOOR)).log()
    return torch.stack([first, second], 2), ratios[..., 0] - ratios[..., 1]


def _likeliest_orders(peaks: Tensor, log_odds: Tensor) -> Tensor:
    """(B, 4): whether each pair's first peak is its first joint, of all 16 ways together."""
    signs = peaks.new_tensor(list(product((1, -1), repeat=len(_SAY))))
    merit = log_odds @ (signs * peaks.new_tensor(_SAY)).T
    for a, b, reach in _LINKS:
        excess = (_length(peaks[:, a, :, None] - peaks[:, b, None]) - reach).relu()
        costs = (excess / _STRETCH).square() / 2
        crossing = (costs * costs.new_tensor([[-1, 1], [1, -1]])).sum((1, 2))
        merit = merit + crossing[:, None] * (signs[:, a] * signs[:, b])
    return signs[merit.argmax(1)] > 0


def _length(vectors: Tensor) -> Tensor:
    return vectors.square().sum(-1).sqrt()


def _ramp(values: Tensor, ends: tuple[float, float]) -> Tensor:
    return ((values - ends[0]) / (ends[1] - ends[0])).clamp(0, 1)
