import numpy as np
import pytest

from sepose.synthetic.camera import Camera, Pinhole
from sepose.synthetic.coco import COCO_JOINTS, render_photo
from sepose.synthetic.figure import Motion


def test_bones_keep_their_length_while_the_figure_moves():
    motion = Motion(np.random.default_rng(0))
    arms = np.array([motion.at(t).points(["left_elbow", "left_wrist"]) for t in (0, 0.01, 1)])
    assert np.linalg.norm(arms[:, 0] - arms[:, 1], axis=1) == pytest.approx([0.26] * 3)
    assert np.abs(arms[1] - arms[0]).max() < 0.03 < np.abs(arms[2] - arms[0]).max()


def test_projection_worked_by_hand():
    position, ahead, up = np.array([[0, 1, 4], [0, 0, -1], [0, 1, 0]], float)
    camera = Camera.looking(Pinhole(100, (50, 60)), position, ahead, up)
    assert camera.project(np.array([[1.0, 3, 0]])).tolist() == [[75, 10]]


def test_labels_lie_on_the_drawn_figure():
    random, on_white_gloves = np.random.default_rng(0), []
    for _ in range(20):
        image, joints = render_photo(random)
        named = dict(zip(COCO_JOINTS, joints.round().astype(int), strict=True))
        assert named["left_hip"][0] > named["right_hip"][0]  # it faces the camera
        on_white_gloves.append(image[tuple(named["left_wrist"][::-1])].min() > 230)
    assert np.mean(on_white_gloves) > 0.7  # the rest are hidden behind the body
