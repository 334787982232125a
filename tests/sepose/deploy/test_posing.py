import json

import cv2
import numpy as np
import onnx
import pytest
import torch

from sepose import InputError, Predictor, load_model
from sepose.deploy.model_facts import subject_of, usual_min_score
from sepose.deploy.opening import open_detector, open_pose_model
from sepose.deploy.tracing import trace
from sepose.loading.configs import SHIPPED, aliased_config, read_config
from sepose.motion.inference.posing import CropModel, PoseFacts
from tests.sepose.motion.jobs.clips import BOX, PHOTO


def posed(model, image=PHOTO, box=BOX, turn=0, expected=np.nan):
    expected = np.broadcast_to(expected, (1, len(model.skeleton), 2))
    return model(image, np.array([box], float), np.array([turn]), expected)[0]


@pytest.mark.parametrize(
    ("turn", "in_crop"), [(0, (30, 5)), (90, (15, 0)), (180, (10, 15)), (-90, (25, 20))]
)
@pytest.mark.parametrize("use_udp", [False, True])
def test_a_turned_box_worked_by_hand(turn, in_crop, use_udp):
    """The box spans 80×40 about (100, 100). The dot is 20 px right of that, and 10 px above."""
    image = np.zeros((200, 200, 3), np.uint8)
    image[90, 120] = 255

    def brightest(crops, shares):
        assert shares[0, 0] * (40, 40) == pytest.approx(np.add(in_crop, (0, 10)), abs=1e-4)
        place = cv2.minMaxLoc(crops[0, ..., 0])[3]
        assert place == (in_crop[0], in_crop[1] + 10)
        return np.array([[place]], float), np.ones((1, 1))

    facts = PoseFacts(["dot"], [], (40 + use_udp,) * 2, use_udp=use_udp)
    found = posed(CropModel(brightest, facts, {}), image, (68, 84, 132, 116), turn, (120, 90))
    assert found[0] == pytest.approx((120, 90, 1))


@pytest.mark.parametrize("steady", [True, False])
def test_a_turned_photo_in_a_turned_box_gives_turned_keypoints(steady):
    model, last = open_pose_model("starter", runtime="torch", steady=steady), len(PHOTO) - 1
    x, y, _ = posed(model).T
    middle = np.array([last - (BOX[1] + BOX[3]) / 2, (BOX[0] + BOX[2]) / 2])
    half = np.subtract(BOX[2:], BOX[:2]) / 2
    photo, box = cv2.rotate(PHOTO, cv2.ROTATE_90_CLOCKWISE), np.r_[middle - half, middle + half]
    turned, unturned = (
        np.median(np.abs(posed(model, photo, box, turn)[:, :2] - np.c_[last - y, x]))
        for turn in (90, 0)
    )
    assert turned < 0.05 < 0.5 < unturned
    assert model(PHOTO, *[np.array([])] * 3).shape == (0, 14, 3)


def test_a_configs_keys_reach_the_model_and_can_switch_off_the_choice_of_peak(tmp_path):
    keys = "min_score = 0.6\nframed_by_pose = True\nchoose_expected_peak = False"
    (tmp_path / "a.py").write_text(f"_base_ = [{str(SHIPPED / 'starter.py')!r}]\n{keys}")
    usual, own = (
        open_pose_model(m, "starter", runtime="torch") for m in ("starter", tmp_path / "a.py")
    )
    assert [(m.min_score, m.framed_by_pose) for m in (usual, own)] == [(0.2, False), (0.6, True)]
    twins, box = np.hstack([PHOTO, PHOTO]), (0, 0, 2 * len(PHOTO), len(PHOTO))
    left = posed(usual)[:, :2]
    right = np.add(left, (len(PHOTO), 0))
    usual_gap, own_gap = (
        (posed(m, twins, box, 0, right) - posed(m, twins, box, 0, left))[:, 0] for m in (usual, own)
    )
    assert usual_gap.max() > len(PHOTO) / 2
    assert not own_gap.any()


def test_a_function_is_a_model():
    def corners(image, boxes):
        return np.dstack([boxes.reshape(-1, 2, 2), np.ones((len(boxes), 2))])

    def detect(image):
        return [[20, 30, 60, 90, 1]]

    names = ["left_hip", "left_knee"]
    predictor = Predictor(corners, joints=names, detector=detect)
    (frame,) = predictor.stream([(0, PHOTO)])
    assert frame.people[0].keypoints.tolist() == [[20, 30], [60, 90]]
    assert (predictor.joints, predictor.links) == (names, [(0, 1)])
    for options, cause in (
        ({}, "needs `joints`"),
        ({"joints": names, "links": [(0, 2)]}, "from 0 to 1"),
        ({"joints": ["a"]}, r"shape \(1, 2, 3\), not \(1, 1, 3\)"),
    ):
        with pytest.raises(InputError, match=cause):
            posed(open_pose_model(corners, **options))
    with pytest.raises(InputError, match=r"not \(N, 5\)"):
        open_detector(lambda image: np.ones((5, 4)))(PHOTO)


class Middle(torch.nn.Module):
    """Puts two joints at the middle and the corner of a 30×40 crop."""

    def forward(self, crops):
        ones = crops[:, 0, :2, 0].float() * 0 + 1
        return ones[..., None] * torch.tensor([[15.0, 20], [0, 0]]), ones


def write_onnx(path, outputs=("keypoints", "scores"), **facts):
    crops = torch.zeros(2, 40, 30, 3, dtype=torch.uint8)
    model = onnx.load_from_string(trace(Middle(), {"crops": crops}, outputs))
    facts = {"version": 1, "joints": ["left_hip", "right_hip"], "use_udp": False} | facts
    onnx.helper.set_model_props(model, {key: json.dumps(fact) for key, fact in facts.items()})
    onnx.save(model, path)
    return path


@pytest.mark.parametrize("runtime", ["onnxruntime", "openvino"])
def test_onnx_files_of_earlier_versions_run(runtime, tmp_path):
    first = open_pose_model(write_onnx(tmp_path / "première.ONNX"), runtime=runtime)
    assert (list(first.skeleton.links), first.min_score, first.framed_by_pose) == (
        [(0, 1)],
        0.2,
        False,
    )
    assert posed(first, box=(70, 60, 130, 140)).tolist() == [[100, 100, 1], [62.5, 50, 1]]
    facts = {"version": 2, "links": [], "padding": 1, "min_score": 3, "framed_by_pose": True}
    second = open_pose_model(write_onnx(tmp_path / "b.onnx", **facts), runtime=runtime)
    assert (list(second.skeleton.links), second.min_score, second.framed_by_pose) == ([], 3, True)
    assert posed(second, box=(70, 60, 130, 140)).tolist() == [[100, 100, 1], [70, 60, 1]]


def test_unusable_onnx_files_are_named(tmp_path):
    (tmp_path / "cut.onnx").write_bytes(write_onnx(tmp_path / "a.onnx").read_bytes()[:200])
    for path, cause in (
        (tmp_path / "none.onnx", "no such"),
        (tmp_path / "cut.onnx", "damaged"),
        (write_onnx(tmp_path / "b.onnx", ["features"]), "not a 2D pose model"),
        (write_onnx(tmp_path / "c.onnx", version=4), "later SEPose"),
        (write_onnx(tmp_path / "d.onnx", joints=["nose"]), "2 joints"),
    ):
        with pytest.raises(InputError, match=f"{path.name}: .*{cause}"):
            open_pose_model(path)


@pytest.mark.parametrize(
    ("name", "min_score", "subject"),
    [
        ("body26", 0.2, "person"),
        ("rtmw-m_8xb1024-270e_cocktail14-256x192", 2, "person"),
        ("td-hm_mspn50_8xb32-210e_coco-256x192", 0.7, "person"),
        ("td-reg_res50_8xb64-210e_coco-256x192", 0, "person"),
        ("hand", 0.2, "hand"),
        ("face", 0.2, "face"),
        ("animal", 0.2, "animal"),
    ],
)
def test_mmposes_models_have_their_own_scales_and_subjects(name, min_score, subject):
    cfg = read_config(aliased_config(name) or name)
    assert (usual_min_score(cfg), subject_of(cfg)) == (pytest.approx(min_score), subject)


def test_a_model_of_animals_is_not_given_peoples_boxes(tmp_path):
    config = tmp_path / "a.py"
    text = "test_dataloader = dict(dataset=dict(type='AP10KDataset'))"
    config.write_text(f"_base_ = [{str(SHIPPED / 'demo_stock.py')!r}]\n{text}")
    torch.save(load_model(config).state_dict(), tmp_path / "a.pth")
    predictor = Predictor(config, tmp_path / "a.pth", runtime="torch")
    assert len(list(predictor.stream([(0, PHOTO)], box=BOX))) == 1
    with pytest.raises(
        InputError, match=r"each animal, but the detector finds people\. Give --box"
    ):
        list(predictor.stream([(0, PHOTO)]))
