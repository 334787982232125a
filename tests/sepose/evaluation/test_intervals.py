import numpy as np
import pytest
from scipy import stats

from sepose.evaluation.intervals import pooled_mean


def test_the_interval_is_scipys_over_people_not_joints():
    people = np.random.default_rng(1).exponential(size=200)
    expected = stats.bootstrap([people], np.mean, method="percentile", random_state=0)
    summary = pooled_mean(np.tile(people[:, None], 17)).summary()
    assert summary["value"] == pytest.approx(people.mean())
    ends = summary["low"], summary["high"]
    assert ends == pytest.approx(expected.confidence_interval, abs=0.02)


def test_unlabelled_joints_are_left_out():
    assert pooled_mean(np.array([[1, np.nan], [2, 6]])).value == 3


def test_a_difference_is_paired():
    errors = np.random.default_rng(1).exponential(size=(50, 3))
    difference = pooled_mean(errors + 0.01).summary(minus=pooled_mean(errors))
    assert list(difference.values()) == pytest.approx([0.01] * 3)
