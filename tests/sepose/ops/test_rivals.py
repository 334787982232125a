import pytest
import torch

from sepose.ops.gaussian import draw_gaussians, fit_gaussians
from sepose.ops.peaks import keep_expected_peak, sharpened_centroids

NEAR, FAR = [6.3, 9.8], [17.6, 4.2]


@pytest.mark.parametrize(
    ("near_height", "expected", "winner"),
    [(0.7, [7.5, 9], NEAR), (0.1, [7.5, 9], FAR), (0.7, [torch.nan] * 2, FAR)],
)
def test_the_expectation_chooses_a_peak_and_does_not_move_it(near_height, expected, winner):
    near, far = draw_gaussians(torch.tensor([NEAR, FAR]), (24, 16), 1.5, wrap=False)
    maps = (near_height * near + far)[None, None]
    settled = keep_expected_peak(maps, torch.tensor([[expected]]), radius=2)
    assert fit_gaussians(settled, 1.5)[0][0, 0].tolist() == pytest.approx(winner, abs=0.02)


def test_a_broad_peak_does_not_hop_with_its_highest_cell():
    maps = draw_gaussians(torch.tensor([[[11.5, 8]]] * 2), (24, 16), 2.5, wrap=False)
    maps[0, 0, 8, 11] += 1e-3
    maps[1, 0, 8, 12] += 1e-3
    settled = keep_expected_peak(maps, torch.full((2, 1, 2), torch.nan), radius=2)
    first, second = sharpened_centroids(settled, 1.5, 8)
    assert (first - second).abs().max() < 0.1
