import csv
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from mmengine.dataset import pseudo_collate
from mmpose.registry import DATASETS

from egostan import PoseStream
from egostan.cli import main
from egostan.ops.fisheye import XREGOPOSE_CAMERA
from sepose import load_model
from sepose.motion.media.encoder import video_writer
from sepose.motion.media.footage import open_footage
from sepose.motion.media.images import write_image
from tests.egostan.reduced import reduced
from tests.egostan.video.cameras import save_opencv
from tests.support import enliven, refusal

CLIP = "TestSet/figure_000/env_001/cam_down/rgba"


@pytest.mark.parametrize("variant", ["", "_avg", "_spatial", "_temporal"])
def test_the_stream_equals_the_windowed_model_and_encodes_each_frame_once(
    variant, xregopose, tmp_path
):
    cfg = reduced(f"egostan_res101_xregopose{variant}", xregopose, tmp_path)
    cfg.test_dataloader.dataset.update(skip=1, indices=None)
    model, dataset = (
        enliven(load_model(cfg, device="cpu")),
        DATASETS.build(cfg.test_dataloader.dataset),
    )
    images = [frame.image for frame in open_footage(xregopose / CLIP).frames]
    encoded = []
    model.backbone.frame_encoder.register_forward_pre_hook(lambda _, x: encoded.append(len(x[0])))
    streamed = np.array(list(map(PoseStream(model), images)))
    assert encoded == [1] * 10

    def windowed(sample):
        with torch.no_grad():
            return model.test_step(pseudo_collate([sample]))[0].pred_instances.keypoints_3d[0]

    tolerance = 0.02 * np.abs(streamed[-1] - streamed[-2]).max()
    assert tolerance > 0
    assert np.abs(streamed[-1] - windowed(dataset[-1])).max() < tolerance
    early = [images[n] for n in (0, 0, 0, 1, 3)[-model.backbone.length :]]
    assert np.abs(streamed[3] - windowed(dataset.pipeline({"img": early}))).max() < tolerance


@pytest.fixture
def command(tmp_path):
    torch.save(enliven(load_model("egostan_demo")).state_dict(), tmp_path / "weights.pth")
    return ["predict", "egostan_demo", str(tmp_path / "weights.pth"), "-o", str(tmp_path / "out")]


@pytest.mark.parametrize("kind", ["folder", "video"])
def test_every_frame_reaches_every_file(kind, command, xregopose, tmp_path):
    source = xregopose / CLIP
    if kind == "video":
        with video_writer(tmp_path / "vidéo 1.mp4", 20) as append:
            for frame in open_footage(source).frames:
                append(frame.image)
        source = tmp_path / "vidéo 1.mp4"
    main([*command, str(source), "--fps", "20"])
    with (tmp_path / "out/poses.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 10 * 16
    assert [rows[-1][key] for key in ("frame", "time", "keypoint")] == [
        "9",
        "0.450000",
        "RightToeBase",
    ]
    x, y, z = (float(rows[-1][axis]) for axis in "xyz")
    markers = np.loadtxt(tmp_path / "out/poses.trc", skiprows=5)
    assert markers.shape == (10, 2 + 3 * 16)
    assert markers[-1, -3:] == pytest.approx([y, -z, -x])  # the camera looks down
    assert len(list(open_footage(tmp_path / "out/poses.mp4").frames)) == 10
    assert "exists already" in refusal(main, *command, source)


def test_the_keypoints_are_those_of_testing(xregopose, tmp_path):
    cfg = reduced("egostan_res101_xregopose_spatial", xregopose, tmp_path)
    model = enliven(load_model(cfg, device="cpu"))
    model.head.heatmap_layers[-1].weight.data *= 0.01  # or the sigmoid's flat top ties its peaks
    with torch.no_grad():
        (tested,) = model.test_step(
            pseudo_collate([DATASETS.build(cfg.test_dataloader.dataset)[0]])
        )
    _, keypoints = PoseStream(model).with_keypoints(
        next(open_footage(xregopose / CLIP).frames).image, "clip"
    )
    assert np.isnan(keypoints[0, :2]).all()  # Head has no heatmap
    assert np.allclose(keypoints[1:, :2], tested.pred_instances.keypoints[0, 1:], atol=0.01)


def test_a_turned_camera_gives_the_same_pose_in_its_own_axes(command, xregopose, tmp_path):
    lens = XREGOPOSE_CAMERA
    image = cv2.resize(next(open_footage(xregopose / CLIP).frames).image, lens.size)
    corner, tables = np.subtract(lens.size, 1), []
    for ahead, picture, centre in (
        ("down", image, lens.centre),
        ("up", image[::-1, ::-1], corner - lens.centre),
    ):
        write_image(frame := tmp_path / f"{ahead}.png", picture)
        camera = save_opencv(tmp_path / "camera.json", replace(lens, centre=centre))
        main([*command, str(frame), "--camera", str(camera), "--ahead", ahead, "--overwrite"])
        tables.append(np.genfromtxt(tmp_path / "out/poses.csv", delimiter=",")[2:, 3:])
    plain, turned = tables
    assert np.allclose(turned[:, :3], plain[:, :3] * (-1, -1, 1), atol=0.01 * plain[:, :3].std())
    assert np.nanmedian(np.abs(turned[:, 3:5] + plain[:, 3:5] - corner)) < 0.1
    write_image(tmp_path / "wide.png", image[:, 100:])
    flags = ("--camera", camera, "--ahead", "up", "--overwrite")
    assert "wide.png: a frame of 1180×800" in refusal(main, *command, tmp_path, *flags)
    assert "go together" in refusal(main, *command, frame, "--camera", camera)


def test_bad_footage_is_named_and_leaves_no_files(command, coco, tmp_path):
    (tmp_path / "empty.mp4").touch()
    assert "empty.mp4: the file is empty" in refusal(main, *command, tmp_path / "empty.mp4")
    message = refusal(main, *command, coco / "val2017")
    assert message.count(f"{min((coco / 'val2017').iterdir())}: a frame of") == 1
    assert "--camera" in message
    assert not (tmp_path / "out").exists()
