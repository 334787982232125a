import numpy as np
import pytest
from mmpose.datasets.transforms import TopdownAffine

from sepose.datasets import SmoothTopdownAffine, SnappedTopdownAffine


def crop(warp, image, centre, side, rotation=0.0):
    box = {"bbox_center": np.array([centre], float), "bbox_scale": np.full((1, 2), float(side))}
    return warp({"img": image, "bbox_rotation": np.array([rotation]), **box})["img"]


@pytest.mark.parametrize("use_udp", [False, True])
@pytest.mark.parametrize("side", [40, 200])
def test_it_crops_the_same_place_as_mmpose(side, use_udp):
    ramps = np.dstack(np.meshgrid(np.arange(600.0), np.arange(500.0))).astype(np.float32)
    ours, stock = (
        crop(kind((32, 32), use_udp), ramps, (330.3, 240.7), side, 20)
        for kind in (SmoothTopdownAffine, TopdownAffine)
    )
    assert np.abs(ours - stock).max() < 0.1  # OpenCV rounds to 1/32 of a pyramid's pixel


def test_contrast_does_not_depend_on_the_boxs_phase():
    stripes = np.tile(np.sin(np.arange(100) * np.pi / 2, dtype=np.float32), (100, 1))

    def loss(warp):
        return (
            1 - crop(warp, stripes, (50.5, 50), 32).std() / crop(warp, stripes, (50, 50), 32).std()
        )

    assert abs(loss(SmoothTopdownAffine((32, 32)))) < 0.03
    assert abs(loss(SnappedTopdownAffine((32, 32), smooth=True))) < 0.03
    assert loss(TopdownAffine((32, 32))) > 0.25


def test_a_large_persons_noise_is_averaged():
    noise = np.random.default_rng(0).normal(size=(400, 400)).astype(np.float32)
    assert crop(SmoothTopdownAffine((32, 32)), noise, (200, 200), 192).std() < 0.2
    assert crop(TopdownAffine((32, 32)), noise, (200, 200), 192).std() > 0.9


def test_a_box_outside_the_image_is_black():
    white = np.full((50, 50, 3), 255, np.uint8)
    assert not crop(SmoothTopdownAffine((32, 32)), white, (900, -900), 300).any()
