import numpy as np
import pytest

from sepose import InputError
from sepose.motion.media.clock import frame_rate
from sepose.motion.refining.filters import OneEuro, Smoothing, butterworth
from tests.sepose.motion.refining.figures import JOINTS, table_of


def as_points(signal):
    return np.stack([signal, signal], -1)[:, None]


@pytest.mark.parametrize("uneven", [False, True])
@pytest.mark.parametrize(("hertz", "gain"), [(1, 1), (6, 0.5**0.5), (24, 0)])
def test_butterworth_has_its_cutoff_in_hertz_and_no_lag(hertz, gain, uneven):
    times = np.arange(720) / 120
    if uneven:
        times = np.delete(times + np.random.default_rng(0).uniform(0, 0.002, 720), np.s_[::17])
    wave = np.sin(2 * np.pi * hertz * times)
    filtered = butterworth(times, as_points(wave), 6, frame_rate(times))[:, 0, 0]
    assert np.abs(filtered - gain * wave)[60:-60].max() < (0.12 if uneven else 0.01)


@pytest.mark.parametrize(
    "smooth",
    [
        lambda times, points: butterworth(times, points, 3, 30),
        lambda times, points: np.array(list(map(OneEuro(1, 1), times, points))),
    ],
)
def test_no_filter_crosses_a_long_gap_or_fills_a_short_one(smooth):
    signal = np.r_[np.full(30, 10.0), np.full(15, np.nan), np.full(30, 500.0)]
    signal[10] = np.nan
    assert np.allclose(
        smooth(np.arange(75) / 30, as_points(signal)), as_points(signal), equal_nan=True
    )


@pytest.mark.parametrize("kind", ["butterworth", "one_euro"])
def test_no_filter_crosses_a_cut(kind):
    points = np.repeat([10.0, 500.0], 30)[:, None, None] * np.ones((len(JOINTS), 2))
    table = table_of(np.arange(60) / 30, {0: points})
    assert np.allclose(Smoothing(kind, 3).apply(table, [30]).poses, table.poses)
    assert not np.allclose(Smoothing(kind, 3).apply(table).poses, table.poses, atol=10)


def test_one_euro_by_hand():
    smooth = OneEuro(1, 1)
    smooth(0, np.zeros((1, 2)))
    # Speed: 0.38587 of 100 px/s. Cutoff: 1 + 0.02 × 38.587 Hz, which lets 0.52679 through.
    assert smooth(0.1, np.array([[10.0, 0]]))[0] == pytest.approx([5.2679, 0], abs=1e-4)


def test_one_euro_filters_a_time_lapse():
    smooth = OneEuro(0.1, 1)
    smooth(0, np.zeros((1, 2)))
    assert 0.3 < smooth(1, np.ones((1, 2)))[0, 0] < 0.5


def test_a_cutoff_that_the_frames_cannot_carry_is_refused():
    with pytest.raises(InputError, match="under 15 Hz, half the frame rate, not 20"):
        butterworth(np.arange(9) / 30, np.zeros((9, 1, 2)), 20, 30)
