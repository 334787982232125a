import copy

import pytest
import torch
from torch import nn
from torch.nn import functional as F

from sepose.ops.circular import centre_peaks, make_circular, roll, subpixel_roll, wrapped_window
from tests.support import equivariance_gap


@pytest.fixture
def maps():
    return torch.randn(2, 3, 6, 8, generator=torch.Generator().manual_seed(0))


def test_window_worked_by_hand():
    maps = torch.tensor([[1.0, 2, 3], [4, 5, 6]])[None, None]
    window = wrapped_window(maps, padding=(0, 1), origin=torch.tensor([[1, 1]]))
    assert window[0, 0].tolist() == [[4, 5, 6, 4, 5], [1, 2, 3, 1, 2]]


def test_padding_matches_torch(maps):
    assert torch.equal(wrapped_window(maps, (1, 2)), F.pad(maps, (2, 2, 1, 1), "circular"))


def test_each_sample_rolls_by_its_own_shift(maps):
    rolled = roll(maps, torch.tensor([[1, -2], [11, 0]]))
    assert torch.equal(rolled[0], maps[0].roll((1, -2), (-1, -2)))
    assert torch.equal(rolled[1], maps[1].roll(11, -1))


def test_bilinear_roll_worked_by_hand():
    maps = torch.tensor([0.0, 0, 0, 4])[None, None, None]
    assert subpixel_roll(maps, torch.tensor([[0.25, 0]]), "bilinear").flatten().tolist() == [
        1,
        0,
        0,
        3,
    ]


def test_cubic_roll_keeps_a_parabola_that_bilinear_flattens():
    x = torch.arange(12.0)
    maps, shift = (-((x - 5) ** 2))[None, None, None], torch.tensor([[-0.5, 0]])
    expected = -((x - 4.5) ** 2)[3:8]
    assert torch.allclose(subpixel_roll(maps, shift, "cubic").flatten()[3:8], expected)
    assert torch.allclose(subpixel_roll(maps, shift, "bilinear").flatten()[3:8], expected - 0.25)


def test_centre_peaks():
    maps = torch.zeros(1, 2, 4, 6)
    maps[0, 0, 0, 5] = maps[0, 1, 3, 1] = 1
    centred, shift = centre_peaks(maps)
    assert shift.tolist() == [[[-2, 2], [2, -1]]]
    assert centred[0, :, 2, 3].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("stock", "scale"),
    [
        (nn.Conv2d(3, 4, 3, padding=1), 1),
        (nn.Conv2d(3, 4, 3, padding=2, dilation=2), 1),
        (nn.Conv2d(3, 4, 7, stride=2, padding=3), 0.5),
        (nn.MaxPool2d(3, stride=2, padding=1), 0.5),
        (nn.ConvTranspose2d(3, 4, 4, stride=2, padding=1), 2),
        (nn.ConvTranspose2d(3, 4, 3, stride=2, padding=1, output_padding=1), 2),
    ],
    ids=str,
)
def test_circular_layer_is_the_stock_layer_on_a_tiled_plane(stock, scale, maps):
    circular = copy.deepcopy(stock)
    make_circular(circular)
    height, width = int(6 * scale), int(8 * scale)
    middle_tile = stock(maps.repeat(1, 1, 3, 3))[..., height : 2 * height, width : 2 * width]
    assert torch.allclose(circular(maps), middle_tile, atol=1e-5)
    output_shift = (int(2 * scale), int(4 * scale))
    assert equivariance_gap(circular, maps, (2, 4), output_shift) < 1e-5
    assert equivariance_gap(stock, maps, (2, 4), output_shift) > 0.1
