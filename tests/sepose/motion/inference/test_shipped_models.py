"""blaze and blaze-heavy on the rendered walk, whose true joints are known."""

import cv2
import numpy as np
import pytest
from safetensors import safe_open

from sepose import Predictor
from sepose.deploy.opening import open_detector, open_pose_model
from sepose.motion.framing import box_of_axis, rotation
from sepose.motion.skeleton import ATHLETE_JOINTS
from sepose.shipped import SHIPPED_GRAPHS
from sepose.synthetic.walk import CAMERA, render_walk

LIMBS, at = ATHLETE_JOINTS[:12], ATHLETE_JOINTS.index
IMAGE, POSE = render_walk(2.2)  # the left heel strikes
TRUTH = CAMERA.project(POSE.points(LIMBS))
HIPS = TRUTH[2:4].mean(0)
BOX = box_of_axis(np.array([HIPS, HIPS - [0, 165]]))[0]


@pytest.fixture(scope="module", params=SHIPPED_GRAPHS)
def model(request):
    return open_pose_model(request.param, device="cpu")


def sighted(model, image, box=BOX, turn=0.0):
    return [part[0] for part in model.sight(image, box[None], np.array([turn]))]


@pytest.mark.parametrize("graph", SHIPPED_GRAPHS.values())
def test_weights_are_shipped_once_in_half_precision(graph):
    with safe_open(graph.with_suffix(".safetensors"), "np") as file:
        assert {file.get_slice(name).get_dtype() for name in file.keys()} == {"F16"}  # noqa: SIM118
        assert file.metadata() == {"version": "1"}
    assert graph.stat().st_size < 1e6


def test_it_finds_the_joints_their_depths_and_the_next_crop(model):
    pose, axis, presence = sighted(model, IMAGE)
    assert model.skeleton.joints == ATHLETE_JOINTS
    assert np.median(np.hypot(*(pose[:12, :2] - TRUTH).T)) < 10
    assert presence > 0.9 < np.median(pose[:, 2])
    assert pose[at("neck"), :2] == pytest.approx(pose[8:10, :2].mean(0), abs=1e-3)
    crown = CAMERA.project(POSE.points(["head"]) + np.array([0, 0.11, 0]))[0]
    assert pose[at("head_top"), :2] == pytest.approx(crown, abs=15)
    # The right side is toward the camera: the shoulders are 67 px apart, and the hips 35.
    right_hip, left_hip, right_shoulder, left_shoulder = pose[[2, 3, 8, 9], 3]
    assert 35 < left_shoulder - right_shoulder < 100
    assert right_hip < -8
    assert left_hip == pytest.approx(-right_hip, abs=2)
    assert axis[0] == pytest.approx(HIPS, abs=12)
    assert abs(box_of_axis(axis)[1]) < 10


def test_a_turned_and_larger_picture_gives_the_same_pose_in_its_own_pixels(model):
    linear = 2 * rotation(90)
    matrix = np.column_stack([linear, [500, 500] - linear @ HIPS])
    image = cv2.warpAffine(IMAGE, matrix, (1000, 1000))
    box = np.r_[BOX[:2] - HIPS, BOX[2:] - HIPS] * 2 + 500
    pose, turned = sighted(model, IMAGE)[0], sighted(model, image, box, 90.0)[0]
    assert np.median(np.abs(turned[:, :2] - pose[:, :2] @ linear.T - matrix[:, 2])) < 3
    assert np.median(np.abs(turned[:, 3] - 2 * pose[:, 3])) < 5


def test_scores_are_low_outside_the_frame_and_where_nobody_is(model):
    edge = round(TRUTH[[1, 4], 1].min()) - 10
    scores = sighted(model, IMAGE[:edge])[0][:, 2]
    feet = [at(name) for name in ATHLETE_JOINTS if name.endswith(("ankle", "heel", "toe"))]
    assert scores[feet].max() < model.min_score < scores[[8, 9]].min()
    pose, _, presence = sighted(model, IMAGE, BOX + np.array([300, 0, 300, 0]))
    assert max(presence, pose[:, 2].max()) < model.min_score


def test_the_default_detector_shares_a_blaze_that_is_open_already(model):
    is_shared = open_detector(for_model=model)._judge is model
    assert is_shared == model.describe()["model"].endswith("blaze.py")


def test_the_default_predictor_gives_depths_and_an_unchanged_frame_an_unchanged_pose():
    frames = [(number / 30, IMAGE) for number in range(5)]
    *_, before, last = (frame.people[0] for frame in Predictor().stream(frames, box=BOX))
    assert last.depths.shape == (23,)
    assert (np.isnan(last.depths) == np.isnan(last.keypoints[:, 0])).all()
    assert np.nanmax(np.abs(last.keypoints - before.keypoints)) < 0.5
