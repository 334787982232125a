import json
import shutil
from argparse import Namespace

import numpy as np
import pytest
import torch
from mmengine.evaluator import Evaluator
from mmpose.registry import DATASETS

from sepose import InputError
from sepose.cli import main
from sepose.loading import checkpoints
from sepose.loading.configs import read_config
from sepose.loading.data_paths import move_data_root
from sepose.motion.skeleton import COCO_JOINTS
from sepose.training.label_checks import mend_labels
from tests.support import TWO_PLAIN_EPOCHS, refusal, run

LABELS = "annotations/person_keypoints_val2017.json"


def spoilt(coco, folder, order):
    """A config whose test set has these joints and many faults, and the true keypoints."""
    document = json.loads((coco / LABELS).read_text())
    truth = np.reshape([person["keypoints"] for person in document["annotations"]], (-1, 17, 3))
    document["categories"][0]["keypoints"] = [COCO_JOINTS[joint] for joint in order]
    for number, person in enumerate(document["annotations"]):
        person.update(keypoints=truth[number, order].ravel().tolist(), bbox=[0] * 4)
        person.update(id=number, iscrowd="0", category_id="1")
        del person["area"]
    shutil.copytree(coco / "val2017", folder / "val2017")
    (folder / LABELS).parent.mkdir()
    (folder / LABELS).write_text(json.dumps(document), "utf-8-sig")
    cfg = read_config("sepose_res50_coco")
    move_data_root(cfg, folder)
    cfg.test_dataloader.dataset.bbox_file = None
    return cfg, truth[..., :2]


@pytest.mark.parametrize("order", [list(range(17))[::-1], [0, 9, 10, 15, 16]])
def test_perfect_answers_to_mended_labels_get_full_marks(order, coco, tmp_path):
    cfg, truth = spoilt(coco, tmp_path, order)
    cfg.model.head.out_channels = len(order)
    (summary,), warnings = mend_labels(cfg, ["test"], tmp_path / "copies")
    assert "kept 6 of 6 people; mended 6 whose box" in summary
    assert ("matched by name" if len(order) == 17 else "the joints are nose, left") in warnings[0]
    dataset, evaluator = DATASETS.build(cfg.test_dataloader.dataset), Evaluator(cfg.test_evaluator)
    evaluator.dataset_meta = dataset.metainfo
    for index, points in enumerate(truth[:, sorted(order)]):
        sample = dataset[index]["data_samples"].to_dict()
        np.testing.assert_allclose(sample["gt_instances"]["keypoints"][0], points, atol=1e-3)
        answer = {"keypoints": points[None], "keypoint_scores": np.ones((1, len(points)))}
        evaluator.process([{**sample, "pred_instances": answer}])
    assert evaluator.evaluate(6)["coco/AP"] == pytest.approx(1)
    assert len(order) == 17 or dataset.metainfo["flip_indices"] == [0, 2, 1, 4, 3]


def test_a_head_that_fits_neither_the_config_nor_the_labels(coco, tmp_path):
    cfg, _ = spoilt(coco, tmp_path, [0, 9, 10])
    cfg.model.head.out_channels = 5
    with pytest.raises(InputError, match="3 keypoints, but the head predicts 5"):
        mend_labels(cfg, ["test"], tmp_path)


def test_check_draws_the_labels_and_does_not_train(coco, tmp_path):
    run("train", "demo_sepose", "--data-root", coco, "--work-dir", tmp_path, "--check")
    assert "kept 32 of 32 people" in next(tmp_path.glob("*/*.log")).read_text()
    assert (tmp_path / "labels_train.jpg").is_file()
    assert not list(tmp_path.glob("*.pth"))


def test_check_accepts_a_detectors_boxes_though_it_cannot_draw_them(
    coco, checkpoint, tmp_path, capsys
):
    people = json.loads((coco / LABELS).read_text())["annotations"]
    (boxes := tmp_path / "boxes.json").write_text(json.dumps([{**p, "score": 1} for p in people]))
    options = ("--cfg-options", f"test_dataloader.dataset.bbox_file={boxes}")
    places = ("--data-root", coco, "--work-dir", tmp_path)
    run("test", "demo_sepose", checkpoint, *places, "--check", *options)
    assert "The test set passed its checks" in capsys.readouterr().out
    assert not list(tmp_path.glob("*.jpg"))


def test_resuming_reads_once_runs_nothing_and_can_lack_a_hook(
    coco, checkpoint, tmp_path, monkeypatch
):
    saved = checkpoints.read_checkpoint(checkpoint)
    saved["meta"]["config"] = f"open({str(tmp_path / 'ran')!r}, 'w').close()"
    torch.save(saved, tmp_path / "epoch_2.pth")
    load, reads = checkpoints.load_without_running_code, []
    monkeypatch.setattr(
        checkpoints, "load_without_running_code", lambda path: reads.append(path) or load(path)
    )
    places = ("demo_sepose", "--data-root", coco, "--work-dir", tmp_path)
    options = ("--cfg-options", "default_hooks.equivariance=None")
    run("train", *places, "--resume", *options, *TWO_PLAIN_EPOCHS)
    assert reads == [tmp_path / "epoch_2.pth"]
    assert not (tmp_path / "ran").exists()
    assert "--ee needs" in refusal(main, "test", *places, checkpoint, "--ee", *options)


def test_the_safe_loader_names_what_it_will_not_load(tmp_path):
    torch.save({"options": Namespace()}, tmp_path / "a.pth")
    with pytest.raises(InputError, match=r"it uses argparse\.Namespace, and only tensors"):
        checkpoints.read_checkpoint(tmp_path / "a.pth")
