import re

import cv2
import numpy as np
import pytest
import torch
from mmengine.dataset import Compose, pseudo_collate
from mmengine.structures import InstanceData, PixelData
from mmpose.structures import PoseDataSample

import sepose
from sepose.cli import main
from sepose.deploy.opening import open_pose_model
from sepose.loading.configs import find_config, read_config
from sepose.synthetic.coco import render_photo
from sepose.synthetic.walk import FIRST_BOX, render_walk
from tests.support import enliven, refusal, run

SAMPLE = [
    "td-hm_hrnetv2-w18_8xb64-60e_wflw-256x256",  # with a neck that joins its branches
    "td-hm_mobilenetv2_8xb64-210e_coco-256x192",
    "td-hm_shufflenetv2_8xb64-210e_coco-256x192",
    "cspnext-tiny_udp_8xb256-210e_coco-256x192",
    "athlete",
]
PHOTO = render_photo(np.random.default_rng(0))[0]
SHIFT = (37, -6)


def circular_errors(model):
    """How far each joint is from following a roll, in crop pixels."""
    person = {"img": PHOTO, "bbox": np.float32([[20, 10, 170, 180]]), "bbox_score": np.ones(1)}
    crop = Compose(model.cfg.test_dataloader.dataset.pipeline)({**model.dataset_meta, **person})
    sample = crop["data_samples"]
    rolled = {"inputs": crop["inputs"].roll(SHIFT, (-1, -2)), "data_samples": sample.clone()}
    with torch.no_grad():
        before, after = (
            r.pred_instances.keypoints[0] for r in model.test_step(pseudo_collate([crop, rolled]))
        )
    assert before.std(0).max() > 1, "a constant output would say nothing"
    size = np.array(sample.input_size)
    span = size - getattr(model.head.decoder, "use_udp", False)
    moved = (after - before) * span / sample.input_scale - SHIFT
    return np.hypot(*((moved + size / 2) % size - size / 2).T)


def converted(name, tmp_path):
    cfg = read_config(sepose.swap(name, tmp_path / "new.py", equivariant=True))
    weights, cfg.load_from = cfg.load_from, None
    return sepose.load_model(cfg, weights) if name == "athlete" else enliven(sepose.load_model(cfg))


@pytest.mark.parametrize("name", SAMPLE)
def test_a_converted_model_is_exact_where_the_stock_one_is_not(name, tmp_path):
    ours, stock = converted(name, tmp_path), sepose.load_model(name)
    stock.load_state_dict(ours.state_dict())
    assert circular_errors(ours).max() < 0.05
    assert circular_errors(stock).mean() > 0.5


def test_training_sees_the_same_loss_wherever_the_person_is_rolled(tmp_path):
    def change(model):
        losses = []
        for shift in (0, 2):
            targets = model.head.decoder.encode(joints + np.array([shift, 0]))["heatmaps"]
            sample = PoseDataSample(
                gt_fields=PixelData(heatmaps=torch.from_numpy(targets)),
                gt_instance_labels=InstanceData(keypoint_weights=torch.ones(1, 23)),
            )
            losses.append(model(crop.roll(shift, -1), [sample], "loss")["loss_kpt"])
        assert torch.autograd.grad(losses[0], model.head.classifier.weight)[0].any()
        return abs(float(losses[1].detach() / losses[0].detach()) - 1)

    crop = torch.from_numpy(cv2.resize(PHOTO[..., ::-1], (256, 256))).permute(2, 0, 1)[None] / 255
    model = converted("athlete", tmp_path)
    joints = model.head.decode(model(crop, None).detach())[0].keypoints
    exact = change(model)
    model.ssp = "none"
    assert exact < 0.1 * change(model)


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        ("td-hm_litehrnet-18_8xb64-210e_coco-256x192", r"layer backbone.stage0.0.layers.0.cross"),
        ("td-hm_ViTPose-small-simple_8xb64-210e_coco-256x192", r"backbone .VisionTransformer"),
        ("rtmpose-t_8xb256-420e_coco-256x192", r"layer head .RTMCCHead.*--steady"),
        ("td-hm_hrnet-w32_udp-regress-8xb64-210e_coco-256x192", "adds offsets"),
        ("demo_sepose", "equivariant already"),
    ],
)
def test_what_cannot_be_converted_is_refused_by_name(config, reason, tmp_path):
    message = refusal(main, "swap", config, "-o", tmp_path / "new.py", "--equivariant")
    assert re.search(reason, message)
    assert not list(tmp_path.iterdir())


def test_published_weights_keep_their_pose_under_tapered_aps_in_onnx_too(tmp_path):
    frame, _ = render_walk(0)
    config, aps = tmp_path / "aps.py", "type='APSPoseEstimator', taper=True, wrap=False"
    model = f"model = dict({aps}, test_cfg=dict(flip_test=False))"
    config.write_text(f"_base_ = [{str(find_config('blaze'))!r}]\n{model}")
    run("export", config, "blaze", "-o", tmp_path / "aps.onnx")
    place = (frame, np.array([FIRST_BOX], float), np.zeros(1), np.full((1, 23, 2), np.nan))
    stock, aps = (open_pose_model(model)(*place)[0] for model in ("blaze", tmp_path / "aps.onnx"))
    assert (
        0 < np.hypot(*(aps[:, :2] - stock[:, :2]).T).mean() < 0.02 * (FIRST_BOX[3] - FIRST_BOX[1])
    )
