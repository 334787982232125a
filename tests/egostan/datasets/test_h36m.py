import shutil

import numpy as np
import pytest
from mmpose.datasets import Human36mDataset

from egostan.datasets import H36MSequenceDataset
from sepose.training import jobs
from tests.egostan.reduced import reduced
from tests.support import real_data


def videos(root, split, protocol):
    dataset = H36MSequenceDataset(split, protocol, data_root=str(root))
    return {sequence.source.name for sequence in dataset.sequences}


@pytest.mark.parametrize(
    ("protocol", "trained", "tested"),
    [(1, {"S1", "S5"}, {"S9", "S11"}), (2, {"S1", "S5", "S9"}, {"S11"})],
)
def test_protocols(protocol, trained, tested, h36m):
    train, val, test = (videos(h36m, split, protocol) for split in ("train", "val", "test"))
    assert {name.split("_")[0] for name in train | val} == trained
    assert {name.split("_")[0] for name in test} == tested
    assert len(val) == 2  # one take, from both cameras
    assert not {name.split(".")[0] for name in val} & {name.split(".")[0] for name in train}


def test_windows_intervals_actions_and_a_missing_image(h36m, tmp_path):
    root = shutil.copytree(h36m, tmp_path / "copy")
    next(root.glob("images/S11/S11_Walking_1.54138969/*000002.jpg")).unlink()
    dataset = H36MSequenceDataset("test", 2, data_root=str(root), length=2, skip=1, interval=2)
    windows = [dataset.get_data_info(index) for index in range(len(dataset))]
    assert [w["frame_numbers"].tolist() for w in windows[:3]] == [[3, 5], [1, 3], [3, 5]]
    assert {w["action"] for w in windows} == {"Walking", "Photo"}
    assert "1 with no image" in dataset.describe_gaps()


def test_training_and_testing_pass_over_joints_without_labels(h36m, tmp_path):
    root = shutil.copytree(h36m, tmp_path / "copy")
    for file in root.glob("annotation_body3d/fps50/*.npz"):
        labels = dict(np.load(file))
        labels["S"][:, 3, 0] = labels["part"][:, 5, 1] = np.nan
        labels["S"][:, 6, 3] = 0  # the flag
        np.savez(file, **labels)
    cfg = reduced("egostan_res101_h36m_p1", root, tmp_path)
    cfg.train_cfg.max_epochs, cfg.default_hooks.schedule.iters_2d = 1, 0
    metrics = jobs.train(cfg).test()
    assert np.isfinite(list(metrics.values())).all()
    assert "MPJPE/joint/left_knee" in metrics
    assert not {"MPJPE/joint/right_foot", "MPJPE/joint/left_foot"} & metrics.keys()


def test_the_real_sample_agrees_with_mmpose():
    where = {
        "ann_file": "test_h36m_body3d.npz",
        "data_root": str(real_data("h36m")),
        "data_prefix": {"img": ""},
    }
    ours, theirs = H36MSequenceDataset("all", **where), Human36mDataset(**where)
    assert len(ours) == len(theirs) == 4
    for index in range(4):
        mine, stock = ours[index], theirs.get_data_info(index)
        assert mine["img_path"].endswith(stock["img_paths"][0])
        assert np.allclose(mine["keypoints"], stock["keypoints"])
        assert np.allclose(
            mine["keypoints_3d"], stock["keypoints_3d"] - stock["keypoints_3d"][:, :1], atol=1e-6
        )
        corners = mine["bbox"].reshape(2, 2)
        assert np.allclose(corners.mean(0), stock["center"])
        assert np.allclose(corners[1] - corners[0], 200 * stock["scale"])
