import json
import shlex
from argparse import ArgumentParser

import numpy as np
import pytest
import torch
from mmengine.config import Config
from mmpose.apis import inference_topdown
from mmpose.registry import MODELS

from sepose import InputError, Predictor, load_model
from sepose.cli import main, predict
from sepose.motion.media.images import read_image
from sepose.motion.results.folder import claiming
from sepose.motion.skeleton import ATHLETE, ATHLETE_JOINTS, COCO_JOINTS, Skeleton
from sepose.training.finetuning.transfer import (
    joint_axes,
    likely_subject,
    plan_transfer,
    resized_head,
    transplanted,
    without_regressor,
)
from sepose.training.labels.label_file import Category
from tests.support import enliven, refusal, run

NAMES = ["Right Ankle", "left-ankle", "cap", "LWrist", "RWrist"]
PLACES = [16, 15, 0, 9, 10]  # the cap is where the nose is


@pytest.fixture(scope="module")
def labels(coco, tmp_path_factory):
    document = json.loads((coco / "annotations/person_keypoints_val2017.json").read_text())
    document["categories"][0].update(keypoints=NAMES, skeleton=[[1, 2]])
    for person in document["annotations"]:
        person["keypoints"] = np.reshape(person["keypoints"], (17, 3))[PLACES].ravel().tolist()
    path = tmp_path_factory.mktemp("labels") / "labels.json"
    path.write_text(json.dumps(document))
    return path


def command(labels, coco, folder, *flags):
    return ["finetune", labels, "--images", coco / "val2017", "-o", folder, *flags]


def pose(model, coco):
    (found,) = inference_topdown(model, read_image(coco / "val2017/000000000001.jpg"))
    return found.pred_instances.keypoints[0]


@pytest.mark.filterwarnings("ignore:.*few to learn from")
def test_a_new_skeleton_is_learnt_and_then_runs_and_trains_on(
    labels, coco, checkpoint, tmp_path, capsys
):
    start = ("--model", "demo_sepose", "--checkpoint", checkpoint)
    run(*command(labels, coco, tmp_path, *start, "--steps", 4, "--subject", "doll"))
    config, weights = tmp_path / "config.py", tmp_path / "model.pth"
    _, *printed = shlex.split(capsys.readouterr().out.partition("To use it: ")[2])
    predict.add_arguments(parser := ArgumentParser())
    advised = parser.parse_args(printed[1 : printed.index("--box")])
    assert (advised.model, advised.checkpoint) == (str(config), str(weights))
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["learnt_from"], report["held_back"]) == (5, 1)
    assert report["before"]["ee"] != report["after"]["ee"]
    predictor = Predictor(config, weights, runtime="torch", min_score=-1)
    assert predictor.joints == ["right_ankle", "left_ankle", "cap", "left_wrist", "right_wrist"]
    assert load_model(config, weights).dataset_meta["flip_indices"] == [1, 0, 2, 4, 3]
    photo = coco / "val2017/000000000001.jpg"
    assert next(predictor.stream(photo, box=(50, 50, 140, 140))).people[0].scores.shape == (5,)
    with pytest.raises(InputError, match="a box round each doll"):
        next(predictor.stream(photo))
    run("train", config, "--cfg-options", "train_cfg.max_iters=1", "train_cfg.val_interval=1")
    assert (tmp_path / "training/iter_1.pth").is_file()
    assert "--overwrite" in refusal(main, *command(labels, coco, tmp_path))


@pytest.mark.filterwarnings("ignore:.*few to learn from")
def test_athlete_keeps_its_joints_and_its_backbone(labels, coco, tmp_path, capsys):
    (tmp_path / "a/.finetuning.partial/training").mkdir(parents=True)  # as a killed run leaves
    run(*command(labels, coco, tmp_path / "a", "--keep-joints", "--steps", 1))
    assert "athlete is for research only" in capsys.readouterr().out
    written = [
        "config.py",
        "held_back.json",
        "labels.jpg",
        "model.pth",
        "report.json",
        "train.json",
    ]
    assert sorted(path.name for path in (tmp_path / "a").iterdir()) == written
    (tmp_path / "b").mkdir()
    tmp_path = (tmp_path / "a").rename(tmp_path / "b/moved")
    before, after = (
        load_model("athlete"),
        load_model(tmp_path / "config.py", tmp_path / "model.pth"),
    )
    assert list(after.dataset_meta["keypoint_name2id"]) == [*ATHLETE_JOINTS, "cap"]
    assert after.cfg.framed_by_pose
    torch.testing.assert_close(after.backbone.state_dict(), before.backbone.state_dict())
    assert not torch.equal(after.head.classifier.weight[:23], before.head.classifier.weight)
    old, new = pose(before, coco), pose(after, coco)
    assert np.median(np.linalg.norm(new[:23] - old, axis=1)) < 2
    assert np.linalg.norm(new[23] - old[ATHLETE_JOINTS.index("nose")]) < 15
    person = json.loads((tmp_path / "train.json").read_text())["annotations"][0]
    assert person["num_keypoints"] > len(NAMES)


@pytest.mark.filterwarnings("ignore:.*few to learn from")
def test_nothing_of_the_users_or_of_another_runs_is_replaced(labels, coco, tmp_path):
    words = command(labels, coco, tmp_path)
    with claiming(tmp_path):
        assert "another run is writing" in refusal(main, *words)
    (tmp_path / "labels.jpg").write_bytes((coco / "val2017/000000000001.jpg").read_bytes())
    assert "labels.jpg: it exists already" in refusal(main, *words, "--check")
    run(*words, "--check", "--overwrite")
    (tmp_path / "config.py").write_text("_base_ = ['sepose::athlete.py']")
    (tmp_path / "child.py").write_text("_base_ = ['config.py']")
    start = ("--model", tmp_path / "child.py", "--checkpoint", "athlete")
    assert "config.py: the results would" in refusal(main, *words, *start, "--overwrite")
    assert "config.py: it exists already" in refusal(main, *words)  # and the picture is ours


SIMCC = {"input_size": (16, 16), "in_featuremap_size": (4, 4), "final_layer_kernel_size": 3}


@pytest.mark.parametrize(
    "head",
    [
        {"type": "HeatmapHead", "out_channels": 4, "deconv_out_channels": (4, 4, 4)},
        {"type": "RTMCCHead", "out_channels": 4, **SIMCC},
        {"type": "RLEHead", "num_joints": 4},
    ],
    ids=lambda head: head["type"],
)
def test_a_joint_answers_as_the_one_that_it_came_from(head):
    model = torch.nn.Module()
    model.cfg = Config({"model": {"head": {**head, "in_channels": 4}}})
    model.head = enliven(MODELS.build(model.cfg.model.head))
    sources, other = [3, 0, 2, 1], torch.nn.Module()
    other.head = MODELS.build({**model.cfg.model.head, **resized_head(model.cfg, 4, 4)}).eval()
    other.load_state_dict(transplanted(model.state_dict(), joint_axes(model, 4), 4, sources))
    feats = [torch.randn(2, 4) if "num_joints" in head else torch.randn(2, 4, 4, 4)]
    old, new = (m.head(feats)[0] if "input_size" in head else m.head(feats) for m in (model, other))
    torch.testing.assert_close(new, old[:, sources])
    assert not torch.allclose(new, old)


@pytest.mark.parametrize(
    ("name", "joints", "subject"),
    [
        ("golfer", [*COCO_JOINTS, "swing_top", "tailbone"], "person"),
        ("Skeleton-0", ["nose", "leftear", "rightear", "tailbase"], "animal"),
        ("skier", [*COCO_JOINTS, "ski_tail"], "person"),
        ("pitcher", ["nose", "throwing_hand"], "person"),
        ("barbell", ["near_end", "far_end"], "barbell"),
    ],
)
def test_what_the_boxes_hold(name, joints, subject):
    kind, labelled = Category(name, Skeleton.of(joints, [])), np.ones(len(joints), bool)
    transfer = plan_transfer(kind.skeleton, labelled, ATHLETE, keep_all=False)
    assert likely_subject(kind, transfer, "person") == subject


@pytest.mark.filterwarnings("ignore:.*few to learn from")
def test_a_start_from_blaze_has_no_terms_and_gives_a_model(labels, coco, tmp_path, capsys):
    run(*command(labels, coco, tmp_path, "--model", "blaze", "--steps", 1))
    assert "research" not in capsys.readouterr().out
    old = pose(load_model("blaze"), coco)[ATHLETE_JOINTS.index("right_ankle")]
    new = pose(load_model(tmp_path / "config.py", tmp_path / "model.pth"), coco)
    assert new.shape == (len(NAMES), 2)
    assert np.linalg.norm(new[0] - old) < 5


def test_blaze_learns_with_its_maps_and_without_its_regressor():
    start = load_model("blaze", device="cpu")
    pupil = without_regressor(start)
    assert (type(pupil.head).__name__, pupil.cfg.model.head.type) == ("BlazeHead", "BlazeHead")
    assert start.cfg.model.head.type == "BlazePoseHead"
    assert torch.equal(pupil.head.classifier.weight, start.head.classifier.weight)
    assert set(joint_axes(pupil, 23)) == {"head.classifier.weight", "head.classifier.bias"}
