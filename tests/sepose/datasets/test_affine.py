import cv2
import numpy as np
import pytest
from mmpose.datasets.transforms import TopdownAffine

from sepose import InputError
from sepose.datasets import LockedTopdownAffine, SnappedTopdownAffine
from sepose.synthetic.coco import render_photo

NOISE = np.random.default_rng(0).integers(0, 256, (300, 300, 3), np.uint8)


def cropped(transform, centre, scale):
    box = {"bbox_center": np.float32([centre]), "bbox_scale": np.float32([scale])}
    return transform({"img": NOISE, **box})


def test_a_box_worked_by_hand():
    # 110 / 32 is nearest to 2² on a log scale, so centres lie 4 · 16 pixels apart.
    result = cropped(SnappedTopdownAffine((32, 64), step=0.25, zoom_step=2), (90, 170), (110, 99))
    assert result["input_scale"].tolist() == [128, 256]
    assert result["input_center"].tolist() == [64, 192]


def test_a_wobble_leaves_the_crop_alone():
    for kind, same in ((SnappedTopdownAffine, True), (TopdownAffine, False)):
        first = cropped(kind((64, 64)), (144, 152), (64, 64))
        second = cropped(kind((64, 64)), (145.5, 150.5), (67, 60))  # the step is 4
        assert np.array_equal(first["img"], second["img"]) == same


@pytest.mark.parametrize("use_udp", [False, True])
def test_neighbouring_crops_differ_by_whole_pixels(use_udp):
    transform = SnappedTopdownAffine((48, 64), use_udp)
    first = cropped(transform, (150, 150), (90, 120))
    second = cropped(transform, first["input_center"] + first["input_scale"][1] / 8, (90, 120))
    difference = first["img"][8:, 8:].astype(int) - second["img"][:-8, :-8]
    assert np.abs(difference).mean() < 1


def test_a_square_crop_always_holds_its_box():
    random, transform = np.random.default_rng(0), SnappedTopdownAffine((32, 32))
    for centre, size in random.uniform(5, 3000, (300, 2, 2)):
        result = cropped(transform, centre, 1.25 * size)
        assert (abs(centre - result["input_center"]) + size / 2 < result["input_scale"] / 2).all()


def test_an_empty_box_gives_a_crop():
    assert cropped(SnappedTopdownAffine((32, 32)), (9, 9), (0, 0))["img"].shape == (32, 32, 3)


@pytest.mark.parametrize("options", [{"step": 0}, {"step": 8}, {"zoom_step": 0.1}])
def test_a_useless_lattice_is_refused(options):
    with pytest.raises(InputError, match="SnappedTopdownAffine needs"):
        SnappedTopdownAffine((32, 32), **options)


@pytest.mark.parametrize("use_udp", [False, True])
def test_a_locked_crop_follows_a_moving_picture_where_a_snapped_one_does_not(use_udp):
    def change(transform):
        def crop(move, slip):
            moved = cv2.warpAffine(photo, np.column_stack([np.eye(2), move]), (200, 200), flags=4)
            box = {
                "bbox_center": np.float32([move + slip + 96]),
                "bbox_scale": np.float32([[99, 130]]),
            }
            return transform({"img": moved, **box})["img"].astype(float)

        return np.abs(crop(np.zeros(2), 0) - crop(np.array([2.5, 1.25]), 0.5)).mean()

    photo = render_photo(np.random.default_rng(0))[0]
    locked = change(LockedTopdownAffine((96, 128), use_udp))
    assert locked < 0.2 * change(SnappedTopdownAffine((96, 128), use_udp))


def test_a_period_that_does_not_fit_is_refused():
    with pytest.raises(InputError, match="period from 2 to half"):
        LockedTopdownAffine((32, 32), period=20)
