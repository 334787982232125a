import json

import cv2
import numpy as np
import pytest
from mmpose.apis import inference_topdown
from safetensors import safe_open

from sepose import Predictor, load_model
from sepose.motion.framing import rotation
from sepose.motion.skeleton import ATHLETE_JOINTS, LSP_JOINTS
from sepose.shipped import PACKAGE, SHIPPED_WEIGHTS
from sepose.synthetic.coco import COCO_JOINTS, render_photo
from sepose.synthetic.walk import CAMERA, render_walk
from tests.support import run

LIMBS = LSP_JOINTS[:12]


@pytest.fixture(scope="module")
def model():
    return load_model("athlete")


def posed(model, photo, box):
    found = inference_topdown(model, photo, [box])[0].pred_instances
    return found.keypoints[0], found.keypoint_scores[0]


def figure(seed):
    photo, joints = render_photo(np.random.default_rng(seed))
    return photo, joints[list(map(COCO_JOINTS.index, LIMBS))], np.r_[joints.min(0), joints.max(0)]


def test_its_file_is_small_and_has_a_version_and_a_notice():
    assert SHIPPED_WEIGHTS["athlete"].stat().st_size <= 10e6
    assert safe_open(SHIPPED_WEIGHTS["athlete"], "np").metadata() == {"version": "1"}
    assert "Apache License" in (PACKAGE / "NOTICE").read_text()


def test_it_finds_rendered_figures_and_keeps_the_starters_places(model):
    assert tuple(model.dataset_meta["keypoint_id2name"].values())[:14] == tuple(LSP_JOINTS)
    errors = []
    for photo, truth, box in map(figure, range(5)):
        errors.append(np.hypot(*(posed(model, photo, box)[0][:12] - truth).T) / (box[3] - box[1]))
    assert np.mean(np.array(errors) < 0.1) > 0.8


def test_scores_are_low_outside_the_frame_and_where_nobody_is(model):
    photo, truth, box = figure(0)
    edge = round(truth[[LIMBS.index("left_knee"), LIMBS.index("right_knee")], 1].min()) - 3
    _, scores = posed(model, photo[:edge], np.minimum(box, [999, 999, 999, edge]))
    named = dict(zip(ATHLETE_JOINTS, scores, strict=True))
    feet = [score for name, score in named.items() if name.endswith(("ankle", "heel", "toe"))]
    assert np.median(feet) < model.cfg.min_score
    assert max(feet) < 0.3 < min(named["left_shoulder"], named["right_shoulder"])
    assert posed(model, np.full_like(photo, 120), box)[1].mean() < model.cfg.min_score


def test_a_config_in_any_folder_inherits_it_and_is_tested_with_ee(coco, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = coco / "annotations/person_keypoints_val2017.json"
    source = dict(type="CocoDataset", ann_file=str(labels), data_prefix=dict(img=f"{coco}/val2017"))
    (tmp_path / "mine.py").write_text(
        f"_base_ = ['sepose::athlete.py']\n"
        f"test_dataloader = dict(dataset=dict(indices=1, datasets=[{source!r}]))\n"
    )
    run("test", "mine.py", "athlete", "--ee", "--out", "out.json")
    metrics = json.loads((tmp_path / "out.json").read_text())
    assert metrics["PCK"] > 0.7
    assert 0 < metrics["EE/box/mean"] < 5


def test_a_rendered_cartwheel_is_followed_from_one_box():
    photo, pose = render_walk(2)
    truth, middle = CAMERA.project(pose.points(LIMBS)), np.array([480.0, 216])

    def turned(turn):
        matrix = np.c_[rotation(turn), middle - rotation(turn) @ middle]
        return cv2.warpAffine(photo, matrix, photo.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)

    frames = [(number / 30, turned(15 * number)) for number in range(13)]
    *_, last = Predictor("athlete", runtime="torch").stream(frames, box=(410, 50, 550, 385))
    apart = np.linalg.norm(last.people[0].keypoints[:12, None] - (2 * middle - truth), axis=-1)
    assert np.median(apart.diagonal()) < 15


def test_somebody_who_shows_only_their_head_and_shoulders_is_found():
    photo, truth, box = figure(0)
    edge = round(truth[LIMBS.index("left_shoulder"), 1]) + 12

    def detect(image):
        return [[*box[:3], edge, 0.99]]

    (frame,) = Predictor("athlete", detector=detect, runtime="torch").stream([(0, photo[:edge])])
    assert list(frame.people) == [0]
    assert np.isnan(frame.people[0].keypoints[LIMBS.index("left_ankle")]).all()
