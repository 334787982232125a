import pytest
import torch

from sepose.ops.seam import nearest_copies


@pytest.mark.parametrize(
    ("joint", "others", "expected"),
    [
        ((1, 50), [(80, 50), (70, 60)], (97, 50)),
        ((95, 50), [(15, 50), (20, 60)], (-1, 50)),
        ((2, 127), [(80, 20), (70, 30)], (98, -1)),
        ((1, 50), [(15, 50), (20, 60)], (1, 50)),
        ((20, 50), [(85, 50), (84, 60)], (20, 50)),  # far from the seam
        ((1, 50), [(95, 50), (94, 60)], (97, 50)),  # every joint is near the seam
    ],
)
def test_a_joint_near_the_seam_joins_the_others(joint, others, expected):
    keypoints = torch.tensor([[joint, *others]], dtype=torch.float64)
    result = nearest_copies(keypoints, torch.tensor([[0.6, 0.9, 0.8]]), torch.tensor([96.0, 128]))
    assert result[0].tolist() == [list(expected), *map(list, others)]


def test_an_unsure_joint_is_no_guide():
    keypoints = torch.tensor([[(1, 50), (60, 50), (12, 50)]], dtype=torch.float64)
    result = nearest_copies(keypoints, torch.tensor([[0.9, 0.9, 0.1]]), torch.tensor([96.0, 128]))
    assert result[0, 0].tolist() == [97, 50]
