import numpy as np
import pytest

from sepose.evaluation.intervals import pooled_mean


def test_the_interval_is_the_standard_errors_over_people_not_joints():
    people = np.random.default_rng(1).normal(5, size=200)
    summary = pooled_mean(np.tile(people[:, None], 17)).summary()
    half = 1.96 * people.std() / np.sqrt(200)
    assert list(summary.values()) == pytest.approx(people.mean() + np.r_[0, -half, half], abs=0.02)


def test_unlabelled_joints_are_left_out():
    assert pooled_mean(np.array([[1, np.nan], [2, 6]])).summary()["value"] == 3


def test_a_difference_is_paired():
    errors = np.random.default_rng(1).exponential(size=(50, 3))
    difference = pooled_mean(errors + 0.01).summary(minus=pooled_mean(errors))
    assert list(difference.values()) == pytest.approx([0.01] * 3)
