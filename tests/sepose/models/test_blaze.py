import os
from pathlib import Path

import numpy as np
import pytest
import torch
from mmengine.structures import InstanceData, PixelData
from mmpose.structures import PoseDataSample

from sepose import load_model
from sepose.codecs import ChanceHeatmap
from sepose.models import BlazeHead
from sepose.synthetic.coco import render_photo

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


@pytest.mark.parametrize(("name", "size"), [("blaze", "full"), ("blaze-heavy", "heavy")])
def test_the_modules_give_the_outputs_of_the_published_file(name, size):
    """Set BLAZEPOSE to the folder of Google's npm package, whose files OpenVINO can run."""
    if not (folder := os.environ.get("BLAZEPOSE")):
        pytest.skip("BlazePose's published files are not at hand")
    from sepose.motion.inference.runtimes import _openvino_core

    photo = np.pad(render_photo(np.random.default_rng(0))[0], ((32, 32), (32, 32), (0, 0)))
    crop = np.float32(photo[None, ..., ::-1] / 255)
    file = Path(folder, f"pose_landmark_{size}.tflite")
    published = _openvino_core().compile_model(file, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    by_shape = {output.shape[1:]: output[0] for output in published(crop).values()}
    points, metres = by_shape[(195,)].reshape(39, 5), by_shape[(117,)].reshape(39, 3)
    limbs, model = [28, 26, 24, 23, 25, 27, 16, 14, 12, 11, 13, 15], load_model(name, device="cpu")
    with torch.no_grad():
        feats = model.backbone(torch.tensor(crop).permute(0, 3, 1, 2))
        maps, joints, body = (output[0] for output in model.head.outputs(feats))
    assert maps.std() > 1
    np.testing.assert_allclose(
        maps[:12].permute(1, 2, 0), by_shape[64, 64, 39][..., limbs], atol=0.02
    )
    np.testing.assert_allclose(joints[:12], np.hstack([points, metres])[limbs], atol=0.02)
    np.testing.assert_allclose(body[:4], points[33:35, :2].ravel(), atol=0.02)
    assert body[4].sigmoid().item() == pytest.approx(by_shape[(1,)][0], abs=1e-3)
