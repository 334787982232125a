import cv2
import numpy as np
import pytest

from sepose.motion.media.locking import locked_centre, locked_zoom, usual_period

GRAIN = np.random.default_rng(0).normal(size=(600, 600, 3)).astype(np.float32)
PHOTO = (128 + 400 * cv2.GaussianBlur(GRAIN, (0, 0), 3)).clip(0, 255).astype(np.uint8)
CENTRE, EXTENT = np.array([290.0, 310]), np.array([192.0, 256])


def test_the_nearest_crest_worked_by_hand():
    y, x = np.mgrid[:600, :600]
    waves = 128 + 50 * np.cos((x - 5.25) * np.pi / 16) + 50 * np.cos((y - 20) * np.pi / 16)
    found = locked_centre(waves.round().astype(np.uint8), CENTRE, EXTENT, 32)
    assert found == pytest.approx([9 * 32 + 5.25, 9 * 32 + 20], abs=0.02)


@pytest.mark.parametrize("period", [12, 32, 70])
def test_the_centre_travels_with_the_picture_and_not_with_the_box(period):
    move = np.array([7.375, -3.5])
    matrix = np.column_stack([np.eye(2), move])
    moved = cv2.warpAffine(PHOTO, matrix, (600, 600), flags=cv2.INTER_LANCZOS4)
    extent = np.array([6, 6]) * period
    crest = locked_centre(PHOTO, CENTRE, extent, period)
    for slip in ([0.1, 0.15], [-0.15, 0.05]):
        box = crest + move + period * np.array(slip)
        assert locked_centre(moved, box, extent, period) == pytest.approx(crest + move, abs=0.1)


@pytest.mark.parametrize("centre", [(100, 100), (-900, 50), (5000, 5000)])
def test_a_box_with_nothing_in_it_stays(centre):
    assert tuple(locked_centre(np.zeros_like(PHOTO), np.array(centre), EXTENT, 32)) == centre


def test_sizes_and_periods_worked_by_hand():
    assert [locked_zoom(zoom, 2) for zoom in (0.7, 1.3, 1.4)] == [1, 1, 2]
    assert [usual_period(size) for size in ((192, 256), (128, 128))] == [32, 16]
