import pytest
import torch

from sepose.ops.gaussian import draw_gaussians, fit_gaussians
from sepose.ops.rivals import keep_expected_peak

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
