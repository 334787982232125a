import json

import numpy as np
import pytest
from mmpose.datasets.transforms import TopdownAffine

from sepose import InputError
from sepose.datasets import AthleteDataset, RandomBlur, RandomCutOff, RandomFraming, RandomOcclusion
from sepose.datasets.athlete import label_key
from sepose.motion.framing import trunk
from sepose.motion.skeleton import ATHLETE_JOINTS
from sepose.synthetic.coco import COCO_JOINTS, render_photo

PHOTO, JOINTS = render_photo(np.random.default_rng(0))
PLACES = [ATHLETE_JOINTS.index(joint) for joint in COCO_JOINTS]


def person():
    points, labelled = np.zeros((1, 23, 2), np.float32), np.zeros((1, 23), np.float32)
    points[0, PLACES], labelled[0, PLACES] = JOINTS, 1
    box = np.r_[JOINTS.min(0), JOINTS.max(0)][None]
    return {"img": PHOTO + 1, "keypoints": points, "keypoints_visible": labelled, "bbox": box}


def test_joints_are_matched_by_name_and_model_labels_fill_the_rest(coco, tmp_path):
    file = coco / "annotations/person_keypoints_val2017.json"
    source = [dict(type="CocoDataset", ann_file=str(file), data_prefix=dict(img=str(coco)))]
    first = AthleteDataset(source).get_data_info(0)
    labels = np.reshape(json.loads(file.read_text())["annotations"][0]["keypoints"], (17, 3))
    assert first["keypoints"][0, PLACES] == pytest.approx(labels[:, :2])
    assert np.flatnonzero(first["keypoints_visible"][0]).tolist() == sorted(PLACES)

    extra = tmp_path / "labels.json"
    with pytest.raises(InputError, match=r"labels\.json: cannot read"):
        AthleteDataset(source, str(extra))
    people = {label_key(first): {"left_heel": [7, 8]}}
    extra.write_text(json.dumps({"version": 1, "people": people}))
    filled, heel = (
        AthleteDataset(source, str(extra)).get_data_info(0),
        ATHLETE_JOINTS.index("left_heel"),
    )
    assert (*filled["keypoints"][0, heel], filled["keypoints_visible"][0, heel]) == (7, 8, 1)


@pytest.mark.parametrize("seed", range(8))
def test_exactly_the_joints_that_are_cut_off_leave_the_map(seed):
    np.random.seed(seed)
    cut = RandomCutOff(prob=1)(person())
    x, y = JOINTS.round().astype(int).T
    black = ~np.stack([cut["img"][y + n, x + n].any(1) for n in (-1, 1)])
    gone = cut["keypoints"][0, PLACES, 0] < -1000
    assert (gone == black).any(0).all()
    assert gone.any() == (cut["img"] == 0).all(2).any()


def test_a_person_on_their_side_is_framed_upright_and_whole():
    lying = person()
    lying["keypoints"] = lying["keypoints"][..., ::-1] * np.float32([1, -1]) + [0, 191]
    framing = RandomFraming(1, any_turn_prob=0, fitted_prob=1, tilt=0, zoom=(1, 1), shift=0)
    points = TopdownAffine((100, 100))(framing(lying))["transformed_keypoints"][0]
    up = trunk(points, ATHLETE_JOINTS)
    assert up / np.hypot(*up) == pytest.approx([0, -1], abs=1e-3)
    assert np.ptp(points[PLACES], axis=0).max() == pytest.approx(80, abs=0.1)


@pytest.mark.parametrize("blur", [RandomBlur(1, 30, 0), RandomBlur(0, motion_prob=1)])
def test_blur_leaves_a_spot_where_it_was(blur):
    np.random.seed(0)
    crop = np.zeros((200, 200, 3), np.uint8)
    crop[57:64, 117:124] = 255
    blurred = blur({"img": crop})["img"][..., 0].astype(float)
    centroid = (np.indices(blurred.shape) * blurred).sum((1, 2)) / blurred.sum()
    assert centroid == pytest.approx([60, 120], abs=0.7)
    assert (blurred > 0).sum() > 49


def test_occlusion_hides_a_part_of_the_crop():
    np.random.seed(0)
    assert 0.01 < (RandomOcclusion(prob=1)(person())["img"] != PHOTO + 1).any(2).mean() < 0.3
