import json

import cv2
import numpy as np
import pytest

from egostan.ops.fisheye import MO2CAP2_CAMERA, XREGOPOSE_CAMERA
from tests.support import real_data


def test_xregopose_matches_opencv():
    camera = XREGOPOSE_CAMERA
    points = np.random.default_rng(0).uniform((-1, -1, 0.05), 1, (50, 3))
    matrix = np.vstack([np.column_stack([np.diag(camera.focal_length), camera.centre]), [0, 0, 1]])
    still = np.zeros(3)
    expected, _ = cv2.fisheye.projectPoints(
        points[None], still, still, matrix, np.array(camera.distortion)
    )
    assert np.allclose(camera.project(points), expected[0], atol=1e-6)


@pytest.mark.parametrize("camera", [XREGOPOSE_CAMERA, MO2CAP2_CAMERA])
def test_the_radius_keeps_growing_beside_and_behind_the_lens(camera):
    x, y = camera.project(np.array([[0, 0, 1], [1, 0, 0.1], [1, 0, 0], [1, 0, -0.1]])).T
    assert x[0] == camera.centre[0]
    assert (np.diff(x) > 0).all()
    assert np.allclose(y, camera.centre[1])


def test_mo2cap2_reproduces_the_real_row():
    row = json.loads((real_data("mo2cap2") / "chunk0001_row14.json").read_text())
    projected = MO2CAP2_CAMERA.project(np.array(row["Annot3D"])) / 4
    assert np.linalg.norm(projected - row["Annot2D"], axis=1).max() < 0.01
