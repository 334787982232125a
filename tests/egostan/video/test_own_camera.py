import json

import numpy as np
import pytest

from egostan.ops.fisheye import MO2CAP2_CAMERA, XREGOPOSE_CAMERA, EquidistantFisheye
from egostan.video.own_camera import AHEAD, TrainingView, read_calibration
from sepose import InputError
from tests.egostan.video.cameras import save_opencv
from tests.support import real_data

LENS = EquidistantFisheye((640, 480), (150.0, 160.0), (330.0, 235.0), (-0.03, 0.001, 0.0, 0.0))


@pytest.mark.parametrize(
    ("training", "training_ahead", "there"),
    [(XREGOPOSE_CAMERA, "down", (-0.2, 0.5, 1)), (MO2CAP2_CAMERA, "up", (0.2, -0.5, 1))],
)
def test_a_point_appears_where_the_training_camera_would_see_it(training, training_ahead, there):
    here = np.array([0.5, 0.2, 1])  # 0.5 ahead, and 0.2 to the wearer's right
    pixel, expected = (LENS.project(here) + 0.5) / 2 - 0.5, training.project(np.array(there))
    grid = np.dstack(np.meshgrid(np.arange(320), np.arange(240)))
    half_size = np.exp(-((grid - pixel) ** 2).sum(-1) / 4).astype(np.float32)
    view = TrainingView(LENS, AHEAD["right"], training, AHEAD[training_ahead])
    seen = view.frame(half_size, "clip")
    assert seen.shape[::-1] == training.size
    assert (np.indices(seen.shape)[::-1] * seen).sum((1, 2)) / seen.sum() == pytest.approx(
        expected, abs=0.3
    )
    assert view.keypoints(expected, half_size) == pytest.approx(pixel, abs=0.01)
    assert view.turn @ there == pytest.approx(here)
    assert np.isnan(view.keypoints(np.zeros(2), half_size)).all()
    with pytest.raises(InputError, match=r"clip: a frame of 240×320 .* 640×480\. Use frames"):
        view.frame(half_size.T, "clip")


def test_opencvs_own_file_and_plain_lists_are_read(tmp_path):
    path = save_opencv(tmp_path / "camera.json", LENS)
    assert read_calibration(path) == LENS
    saved = json.loads(path.read_text())
    saved["camera_matrix"] = [[150, 0, 330], [0, 160, 235], [0, 0, 1]]
    path.write_text(json.dumps(saved), encoding="utf-8-sig")
    assert read_calibration(path) == LENS


def test_mo2cap2s_own_file_is_read():
    assert read_calibration(real_data("mo2cap2") / "fisheye.calibration.json") == MO2CAP2_CAMERA


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"distortion_coefficients": np.zeros((1, 5))}, "cv2.fisheye.calibrate"),
        ({"distortion_model": "plumb_bob"}, "cv2.fisheye.calibrate"),
        ({"distortion_coefficients": np.array([[-5.0, 0, 0, 0]])}, "does not grow"),
        ({"camera_matrix": np.array([[150.0, 0, 0], [0, 160, 0], [330, 235, 1]])}, "its centre"),
        ({"image_width": 10**6}, "from 1 to"),
    ],
)
def test_a_calibration_of_another_kind_is_refused(changes, cause, tmp_path):
    with pytest.raises(InputError, match=f"camera.json: .*{cause}"):
        read_calibration(save_opencv(tmp_path / "camera.json", LENS, **changes))
