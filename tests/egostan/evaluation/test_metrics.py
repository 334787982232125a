import numpy as np
import pytest
from mmpose.evaluation.functional import keypoint_mpjpe, keypoint_pck_accuracy
from scipy.spatial.transform import Rotation

from egostan.datasets import Mo2Cap2Dataset, XREgoPoseDataset
from egostan.datasets.mo2cap2 import PARENTS
from egostan.evaluation import CropPCK, EgoPoseError
from egostan.ops.alignment import procrustes, with_bone_lengths


def evaluate(metric, poses, targets, dataset=XREgoPoseDataset, key="keypoints_3d", **extras):
    metric.dataset_meta = dataset._load_metainfo()
    for index, (pose, target) in enumerate(zip(poses, targets, strict=True)):
        labels = {key: target[None], "keypoints_visible": np.ones((1, len(target)))}
        sample = {name: values[index] for name, values in extras.items()}
        metric.process(
            None, [{"pred_instances": {key: pose[None]}, "gt_instances": labels, **sample}]
        )
    return metric.evaluate(len(poses))


def test_mpjpe_worked_by_hand():
    poses = np.zeros((3, 16, 3))
    poses[0, 4] = (0.096, 0.128, 0)  # LeftHand, by 160 mm
    poses[2, 8:, 2] = 0.02
    hidden = np.full((3, 16), np.nan)
    hidden[:, 4], hidden[:, 9] = (1, 1, 0), 0
    actions = ["Gaming", "Gaming", "Unknown"]
    metrics = evaluate(EgoPoseError("MPJPE"), poses, poses * 0, action=actions, hidden=hidden)
    expected = {
        "MPJPE": (10 + 0 + 10) / 3,
        "MPJPE/upper": 20 / 3,
        "MPJPE/lower": 20 / 3,
        "MPJPE/joint/LeftHand": 160 / 3,
        "MPJPE/joint/Head": 0,
        "MPJPE/hidden": 160 / 2,
        "MPJPE/seen": 20 / 4,
        "MPJPE/action/Gaming": 5,
        "MPJPE/action/Unknown": 10,
    }
    assert {key: metrics[key] for key in expected} == pytest.approx(expected)


def test_both_protocols_match_mmpose():
    poses, targets = np.random.default_rng(0).normal(0, 0.3, (2, 20, 16, 3))
    poses[0] = targets[0] * (-1, 1, 1)  # a mirror image must not align
    metrics, mask = evaluate(EgoPoseError(), poses, targets), np.ones((20, 16), bool)
    for name, alignment in (("MPJPE", "none"), ("PA-MPJPE", "procrustes")):
        assert metrics[name] == pytest.approx(
            1000 * keypoint_mpjpe(poses, targets, mask, alignment)
        )


def test_an_unlabelled_joint_is_left_out_but_a_nan_prediction_is_not():
    poses, targets = np.random.default_rng(0).normal(0, 0.3, (2, 5, 16, 3))
    targets[:, 15] = np.nan
    metrics, mask = evaluate(EgoPoseError(), poses, targets), np.ones((5, 15), bool)
    for name, alignment in (("MPJPE", "none"), ("PA-MPJPE", "procrustes")):
        expected = keypoint_mpjpe(poses[:, :15], targets[:, :15], mask, alignment)
        assert metrics[name] == pytest.approx(1000 * expected)
    poses[0, 3] = np.nan
    assert evaluate(EgoPoseError(), poses, targets)["MPJPE"] == np.inf


def test_alignment_without_scale_keeps_the_size():
    target = np.random.default_rng(0).normal(size=(15, 3))
    target -= target.mean(0)
    pose = 2 * Rotation.from_rotvec([1, 2, 0.5]).apply(target) + 7
    assert np.allclose(procrustes(pose, target), target)
    assert np.allclose(procrustes(pose, target, scale=False), 2 * target)


def test_bone_lengths_worked_by_hand():
    pose = np.array([[1.0, 1, 1], [3, 1, 1], [3, 1, 6]])
    assert with_bone_lengths(pose, (0, 0, 1), (10, 1)).tolist() == [
        [1, 1, 1],
        [11, 1, 1],
        [11, 1, 2],
    ]


def test_the_bone_protocol_forgives_lengths_but_not_directions():
    random = np.random.default_rng(0)
    target = random.normal(0, 0.3, (15, 3))
    stretched = with_bone_lengths(target, PARENTS, random.uniform(0.1, 0.5, 14))
    metric = EgoPoseError(["PA-MPJPE", "bone-MPJPE"])
    metrics = evaluate(metric, [stretched], [target], Mo2Cap2Dataset)
    assert metrics["bone-MPJPE"] < 1e-3 < 50 < metrics["PA-MPJPE"]
    stretched[3] = 2 * stretched[2] - stretched[3]
    assert evaluate(metric, [stretched], [target], Mo2Cap2Dataset)["bone-MPJPE"] > 20


def test_pck_matches_mmpose():
    random = np.random.default_rng(0)
    targets, sides = random.uniform(0, 200, (30, 16, 2)), random.uniform(100, 300, (30, 2))
    points = targets + random.normal(0, 8, targets.shape)
    metrics = evaluate(CropPCK(), points, targets, key="keypoints", input_scale=sides)
    by_joint, overall, _ = keypoint_pck_accuracy(
        points, targets, np.ones((30, 16), bool), 0.05, sides
    )
    assert 0.2 < metrics["PCK"] == pytest.approx(overall)
    assert metrics["PCK/joint/Neck"] == pytest.approx(by_joint[1])
