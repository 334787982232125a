"""EE on models whose answer is known: one that finds a blob, and one that ignores the image."""

from unittest.mock import Mock

import cv2
import numpy as np
import pytest
from mmengine.dataset import BaseDataset
from mmengine.structures import InstanceData

from sepose import InputError
from sepose.evaluation import EquivarianceError
from sepose.evaluation.disturbances import (
    ALL_MODES,
    MODES,
    Disturbance,
    disturbed_scenes,
    list_disturbances,
)
from sepose.evaluation.fixed_pose import FixedPose
from sepose.evaluation.measure import measure_equivariance


class Model:
    def __init__(self, locate, udp=False):
        self.locate, self.udp = locate, udp

    def test_step(self, batch):
        for crop, sample in zip(batch["inputs"], batch["data_samples"], strict=True):
            fraction = self.locate(crop[0].numpy()) / (np.array(sample.input_size) - self.udp)
            point = sample.input_center + (fraction - 0.5) * sample.input_scale
            sample.pred_instances = InstanceData(keypoints=np.tile(point, (1, 2, 1)))
        return batch["data_samples"]


def centroid(crop):
    moments = cv2.moments(crop.astype(np.float32))
    return np.array([moments["m10"], moments["m01"]]) / moments["m00"]


def crop_centre(crop):
    return np.array(crop.shape[::-1]) / 2


class Blobs(BaseDataset):
    """A blob in an 80×100 box, so that a pixel of the stock 64×64 crop is 125/64 image pixels."""

    def __init__(self, people=2, padding=1.25, udp=False, as_mpii=False):
        self.people, self.as_mpii = people, as_mpii
        pipeline = [
            {"type": "LoadImage"},
            {"type": "GetBBoxCenterScale", "padding": padding},
            {"type": "TopdownAffine", "input_size": (64, 64), "use_udp": udp},
            {"type": "PackPoseInputs"},
        ]
        super().__init__(pipeline=pipeline)

    def load_data_list(self):
        y, x = np.mgrid[:160, :200]
        blob = 255 * np.exp(-((x - 95) ** 2 + (y - 72) ** 2) / 72)
        person = {
            "img": np.dstack([blob.round().astype(np.uint8)] * 3),
            "bbox": np.array([[60, 30, 140, 130]], np.float32),
            "keypoints": np.zeros((1, 2, 2), np.float32),
            "keypoints_visible": np.array([[1, 0]]),
        }
        if self.as_mpii:
            person |= {
                "bbox_center": np.array([[100.0, 80]]),
                "bbox_scale": np.array([[80.0, 100]]),
            }
        return [person] * self.people


def errors_of(model, dataset, modes=MODES, **options):
    disturbances = list_disturbances(modes, [(3, -4)])
    people = list(
        measure_equivariance(model, dataset, disturbances, range(len(dataset)), **options)
    )
    assert all(np.isnan(errors[1]) for person in people for errors in person.values())
    return {d.mode: np.array([person[d][0] for person in people]) for d in disturbances}


@pytest.mark.parametrize(
    "options", [{}, {"padding": 1.6}, {"udp": True}, {"as_mpii": True}], ids=str
)
def test_a_model_that_follows_the_image_has_no_error(options):
    modes = [mode for mode in ALL_MODES if mode != "noise"]  # a centroid is all background then
    errors = errors_of(Model(centroid, options.get("udp", False)), Blobs(**options), modes)
    assert errors["circular"].max() < 1e-4
    assert max(mode.max() for mode in errors.values()) < 0.03


@pytest.mark.parametrize("options", [{}, {"padding": 1.6}, {"as_mpii": True}], ids=str)
def test_a_model_that_follows_the_box_errs_by_the_disturbance_whatever_its_padding(options):
    errors = errors_of(Model(crop_centre), Blobs(**options), MODES[:3])
    assert np.allclose(errors["circular"], 5)
    assert np.allclose(errors["window"], 5)
    assert np.allclose(errors["subpixel"], np.hypot(0.5, 0.5), atol=1e-4)


def test_the_worst_case_is_the_grids_far_corner():
    assert np.allclose(errors_of(Model(crop_centre), Blobs(), ["worst"])["worst"], np.hypot(9, 9))


def test_noise_is_two_grey_levels_and_moves_nothing():
    person = {**Blobs().get_data_info(0), "img": np.full((160, 200, 3), 100, np.uint8)}
    _, (scene,) = disturbed_scenes(person, Disturbance("noise"), np.array([64, 64]), [0])
    assert scene.data["img"].std() == pytest.approx(2, abs=0.05)
    assert not errors_of(Model(crop_centre), Blobs(), ["noise"])["noise"].any()


def test_only_pan_moves_by_fractions():
    person = Blobs().get_data_info(0)
    for mode, fractional in (("pan", True), ("whole_pan", False)):
        _, (scene,) = disturbed_scenes(person, Disturbance(mode), np.array([64, 64]), [0])
        assert (scene.moved % 1).any() == fractional


def test_the_fixed_pose_errs_as_a_blind_model_does_in_mmposes_pipeline():
    people, disturbances = Blobs(3), list_disturbances(ALL_MODES, [(3, -4)])
    fixed = FixedPose(people, np.array([64, 64]))
    assert np.allclose(fixed.pose[0], np.array([-100, -80]) * 64 / 125)
    assert fixed.correct_joints()[:, 0].all()
    blind = measure_equivariance(Model(lambda _: 32 + fixed.pose[0]), people, disturbances, [1, 2])
    for ours, theirs in zip(fixed.errors(disturbances, [1, 2]), blind, strict=True):
        assert np.allclose(list(ours.values()), list(theirs.values()), atol=1e-3, equal_nan=True)


def test_box_noise_has_the_stated_size():
    errors = errors_of(Model(crop_centre), Blobs(200), ["box", "pan"])
    # Two draws of σ = 0.64 pixels on each of two axes.
    for mode in ("box", "pan"):
        assert np.sqrt((errors[mode] ** 2).mean()) == pytest.approx(2 * 0.64, rel=0.1)


def test_scale_noise_has_the_stated_size():
    errors = errors_of(Model(lambda crop: np.array([32.0 + 1000, 32])), Blobs(200), ["box"])
    assert np.sqrt((errors["box"] ** 2).mean()) == pytest.approx(1000 * 0.02 * 2**0.5, rel=0.15)


def test_noise_depends_on_the_seed_and_not_on_the_batch_or_the_other_modes():
    def box(modes=("box",), **options):
        return errors_of(Model(crop_centre), Blobs(3), modes, **options)["box"].tolist()

    assert box() == box(MODES, batch_size=1, num_workers=1)
    assert box() != box(seed=1)
    assert len(set(box())) == 3


def test_batches_are_filled_across_people():
    model = Mock(wraps=Model(crop_centre))
    errors = errors_of(model, Blobs(5), ["box"], batch_size=8)["box"]
    assert [len(call.args[0]["inputs"]) for call in model.test_step.call_args_list] == [8, 7]
    assert np.array_equal(errors, errors_of(model, Blobs(5), ["box"], batch_size=3)["box"])


def test_circular_distances_wrap():
    disturbance = Disturbance("circular", (63, 0))
    (errors,) = measure_equivariance(Model(crop_centre), Blobs(), [disturbance], [0])
    assert errors[disturbance][0] == pytest.approx(1)


def test_statistics_pool_labelled_joints(tmp_path):
    metric = EquivarianceError(modes=["box"])
    people = [np.array([0, 1, np.nan]), np.array([2, 3, 14.0])]
    measured, fixed = ([{Disturbance("box"): k * errors} for errors in people] for k in (1, 3))
    metric.receive(measured, 2, tmp_path / "curve.png", fixed)
    expected = {"EE/box/mean": 4, "EE/box/median": 2, "EE/box/p95": 11.8}
    expected |= {"EE/box/fixed_pose_mean": 12, "EE/box/fixed_pose_median": 6}
    assert metric.evaluate(1) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"modes": ["roll"]}, "mode is 'roll'"),
        ({"shifts": [0.5]}, "whole"),
        ({"shifts": []}, "1 to"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(InputError, match=message):
        EquivarianceError(**options)


def test_the_metric_asks_for_its_hook():
    with pytest.raises(InputError, match="EquivarianceHook"):
        EquivarianceError().process({}, [])
