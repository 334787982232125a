import torch

from sepose.ops.circular import roll
from sepose.ops.polyphase import hann_weights, phase_offset, strongest_phase
from tests.support import equivariance_gap


def test_phase_worked_by_hand():
    maps = torch.tensor([[1.0, -3, 1, 0], [2, 0, 2, 1]])[None, None]  # energies 2, 9, 8, 1
    phase = strongest_phase(maps)
    assert phase.tolist() == [[1, 0]]
    assert roll(maps, -phase)[0, 0, ::2, ::2].tolist() == [[-3, 0]]


def test_the_first_of_tied_phases_wins():
    maps = torch.tensor([[[1.0, 1], [1, 1]], [[0, 1], [1, 1]], [[0, 0], [1, 1]]])[:, None]
    assert strongest_phase(maps).tolist() == [[0, 0], [1, 0], [0, 1]]


def test_a_lead_too_small_for_a_float32_sum_still_decides():
    maps = torch.ones(1, 1, 128, 128)
    maps[0, 0, 1, 1] += 2e-7
    assert strongest_phase(maps).tolist() == [[1, 1]]


def test_the_taper_stays_on_the_crop_whatever_the_phases():
    on_crop = torch.outer(*(torch.hann_window(2 * n, dtype=torch.float64)[1::2] for n in (16, 24)))
    phases = [torch.tensor([[1, 0], [0, 0]]), torch.tensor([[1, 1], [0, 0]])]
    expected = torch.stack([on_crop[2::4, 3::4], on_crop[::4, ::4]]).float()
    torch.testing.assert_close(hann_weights(torch.empty(2, 1, 4, 6), phases), expected)


def test_offset_worked_by_hand():
    assert phase_offset(torch.tensor([[[1, 0], [0, 1], [1, 1]]])).tolist() == [[5, 6]]


def test_down_then_up_is_equivariant_where_a_fixed_grid_is_not():
    def on_fixed_grid(maps):
        return maps[..., ::2, ::2].repeat_interleave(2, -1).repeat_interleave(2, -2)

    def on_chosen_grid(maps):
        phase = strongest_phase(maps)
        return roll(on_fixed_grid(roll(maps, -phase)), phase)

    maps = torch.randn(4, 3, 8, 12, generator=torch.Generator().manual_seed(0))
    for shift in [(1, 0), (0, 1), (3, 5)]:
        assert equivariance_gap(on_chosen_grid, maps, shift) == 0
        assert equivariance_gap(on_fixed_grid, maps, shift) > 0.1
