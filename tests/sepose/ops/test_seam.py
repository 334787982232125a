import numpy as np
import pytest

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
    keypoints = np.array([[joint, *others]], float)
    result = nearest_copies(keypoints, np.array([[0.6, 0.9, 0.8]]), np.array([96.0, 128]))
    assert result[0].tolist() == [list(expected), *map(list, others)]


def test_an_unsure_joint_is_no_guide():
    keypoints = np.array([[(1, 50), (60, 50), (12, 50)]], float)
    result = nearest_copies(keypoints, np.array([[0.9, 0.9, 0.1]]), np.array([96.0, 128]))
    assert result[0, 0].tolist() == [97, 50]
