import pytest
import torch
from torch.nn import functional as F

from sepose.ops.circular import centre_peaks, roll, subpixel_roll, window


@pytest.fixture
def maps():
    return torch.randn(2, 3, 6, 8, generator=torch.Generator().manual_seed(0))


def test_window_worked_by_hand():
    maps = torch.tensor([[1.0, 2, 3], [4, 5, 6]])[None, None]
    place = (maps, (0, -1), (2, 5), torch.tensor([[1, 1]]))
    assert window(*place)[0, 0].tolist() == [[4, 5, 6, 4, 5], [1, 2, 3, 1, 2]]
    assert window(*place, wrap=False)[0, 0].tolist() == [[4, 5, 6, 6, 6]] * 2


def test_padding_matches_torch(maps):
    assert torch.equal(window(maps, (-1, -2), (8, 12)), F.pad(maps, (2, 2, 1, 1), "circular"))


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
