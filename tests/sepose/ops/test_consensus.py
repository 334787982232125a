import numpy as np

from sepose.ops.peaks import consensus


def test_points_that_agree_give_their_weighted_mean():
    points = np.array([[0.0, 0], [4, 8]])
    assert np.allclose(consensus(points, np.array([3.0, 1]), radius=10), [1, 2])


def test_a_stray_point_pulls_only_as_if_from_the_radius():
    points = np.array([[0.0, 0], [0, 0], [0, 0], [900, 0]])
    assert np.allclose(consensus(points, np.ones(4), radius=3), [1, 0], atol=1e-3)


def test_points_with_no_score_count_equally():
    assert np.allclose(consensus(np.array([[0.0], [2]]), np.array([0, -1.0]), radius=5), 1)
