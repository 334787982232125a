import importlib.util
import os
from pathlib import Path

import numpy as np
import pytest
import torch
from mmengine.structures import InstanceData, PixelData
from mmpose.structures import PoseDataSample

from sepose.codecs import ChanceHeatmap
from sepose.models import BlazeHead
from sepose.motion.skeleton import ATHLETE_JOINTS
from sepose.synthetic.coco import render_photo
from tests.support import ROOT

CODEC = dict(input_size=(64, 64), heatmap_size=(16, 16), sigma=1.5)


def head_that_gives(logits):
    head = BlazeHead(len(logits), dict(type="ChanceHeatmap", **CODEC))
    head.logits = lambda feats: logits[None]
    return head


def peaks(*cells, height=12):
    logits = torch.full((16, 16), -30.0)
    for x, y in cells:
        logits[y, x] = height
    return logits


def test_a_score_is_the_probability_near_the_keypoint():
    # One peak; two far rivals; and a peak as likely as "absent", whose logit is 0.
    logits = torch.stack([peaks((4, 9)), peaks((4, 9), (13, 2)), peaks((4, 9), height=0)])
    logits[1, 9, 4] += np.log(3)
    keypoints, scores = ChanceHeatmap(**CODEC).locate(head_that_gives(logits)(None))
    assert keypoints[0].numpy() == pytest.approx(np.tile([17.5, 37.5], (3, 1)), abs=0.05)
    assert scores[0].tolist() == pytest.approx([1, 0.75, 0.5], abs=0.01)
    calibrated = ChanceHeatmap(**CODEC, calibration=(2, -np.log(9)))
    assert calibrated.locate(head_that_gives(logits)(None))[1][0, 1] == pytest.approx(0.5, abs=0.02)


def test_a_joint_off_the_map_teaches_absence_and_an_unlabelled_one_nothing():
    points = np.array([[[17.5, 37.5], [30, 70], [30, 30]]])
    encoded = ChanceHeatmap(**CODEC).encode(points, np.array([[1, 1, 0]]))
    assert encoded["heatmaps"].max((1, 2)).tolist() == pytest.approx([1, 0, 0])
    sample = PoseDataSample(
        gt_fields=PixelData(heatmaps=torch.tensor(encoded["heatmaps"])),
        gt_instance_labels=InstanceData(keypoint_weights=torch.tensor(encoded["keypoint_weights"])),
    )
    logits = torch.zeros(3, 16, 16, requires_grad=True)
    loss = head_that_gives(logits).loss(None, [sample])["loss_kpt"]
    assert loss.item() == pytest.approx(np.log(16 * 16 + 1))
    loss.backward()
    assert logits.grad[0, 9, 4] < 0 < logits.grad[1].min()
    assert not logits.grad[2].any()


def test_the_converted_network_gives_the_maps_of_the_published_file():
    """Set BLAZEPOSE to the file's path, unless mediapipe is installed. OpenVINO reads it too."""
    pytest.importorskip("tflite")
    spec = importlib.util.spec_from_file_location("tool", ROOT / "tools/convert_blazepose.py")
    spec.loader.exec_module(tool := importlib.util.module_from_spec(spec))
    if not (file := os.environ.get("BLAZEPOSE") or tool.installed_file()):
        pytest.skip("BlazePose's published file is not at hand")
    from sepose.motion.inference.runtimes import _openvino_core

    photo = np.pad(render_photo(np.random.default_rng(0))[0], ((32, 32), (32, 32), (0, 0)))
    crop = np.float32(photo[None, ..., ::-1] / 255)
    published = _openvino_core().compile_model(file, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    (maps,) = (out[0] for out in published(crop).values() if out.shape == (1, 64, 64, 39))
    expected = np.stack([maps[..., tool.MAPS[joint]].mean(-1) for joint in ATHLETE_JOINTS])
    model = tool.converted(Path(file).read_bytes())
    with torch.no_grad():
        found = model.head.logits(model.backbone(torch.tensor(crop).permute(0, 3, 1, 2)))[0]
    assert expected.std() > 1
    np.testing.assert_allclose(found, expected, atol=0.02)
