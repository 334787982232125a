import json

import cv2
import numpy as np
import pytest
import torch
from mmengine.config import Config
from mmengine.registry import DefaultScope

from sepose import InputError
from sepose.deploy.detector import PersonDetector
from sepose.deploy.opening import open_detector
from sepose.experiments.robustness.boxes import DetectionCache, match_people
from sepose.loading.configs import SHIPPED
from sepose.motion.inference.detr import open_detr
from sepose.motion.media.images import read_image
from tests.sepose.motion.inference.weights import write_thin_detr
from tests.support import real_data, run

THIN_YOLOX = f"""
_base_ = [{str(SHIPPED / "detectors/yolox.py")!r}]
model = dict(
    backbone=dict(deepen_factor=0.33, widen_factor=0.125),
    neck=dict(in_channels=[32, 64, 128], out_channels=32, num_csp_blocks=1),
    bbox_head=dict(in_channels=32, feat_channels=32, num_classes=1),
    test_cfg=dict(score_thr=0.0),
)
_base_.test_dataloader.dataset.pipeline[1].scale = (96, 96)
"""
THIN_FASTER_RCNN = """
_base_ = ["mmdet::faster_rcnn/faster-rcnn_r50_fpn_1x_coco.py"]
model = dict(
    backbone=dict(depth=18, base_channels=8),
    neck=dict(in_channels=[8, 16, 32, 64]),
    roi_head=dict(bbox_head=dict(num_classes=1, fc_out_channels=16)),
    test_cfg=dict(rpn=dict(max_per_img=10), rcnn=dict(score_thr=0.0)),
)
_base_.test_dataloader.dataset.pipeline[1].scale = (96, 96)
"""


def write_detector(folder, text, classes=("person",)):
    from mmdet.registry import MODELS

    (folder / "detector.py").write_text(text)
    torch.manual_seed(0)
    with DefaultScope.overwrite_default_scope("mmdet"):
        model = MODELS.build(Config.fromfile(folder / "detector.py").model)
    meta = {"dataset_meta": {"classes": classes}}
    torch.save({"state_dict": model.state_dict(), "meta": meta}, folder / "detector.pth")
    return folder / "detector.py", folder / "detector.pth"


@pytest.mark.parametrize("text", [THIN_YOLOX, THIN_FASTER_RCNN], ids=["yolox", "faster_rcnn"])
def test_boxes_are_mmdets_own_and_the_scope_stays_mmposes(text, coco, tmp_path):
    from mmdet.apis import inference_detector

    detector = PersonDetector(*write_detector(tmp_path, text), "cpu")
    photo = read_image(next(coco.glob("val2017/*")))
    boxes = detector(photo)
    assert DefaultScope.get_current_instance().scope_name == "mmpose"
    detector.model.cfg = detector.cfg
    with DefaultScope.overwrite_default_scope("mmdet"):
        expected = inference_detector(detector.model, photo).pred_instances
    assert len(boxes) > 0
    assert np.array_equal(boxes[:, :4], expected.bboxes)


def test_robustness_runs_a_detector_beside_a_pose_model(coco, checkpoint, tmp_path):
    config, weights = write_detector(tmp_path, THIN_YOLOX)
    flags = ["--detector", config, "--detector-checkpoint", weights, "--noise", 0]
    flags += ["--cache-dir", tmp_path / "cache", "--data-root", coco, "-o", tmp_path]
    run("robustness", "--model", "ours", "demo_sepose", checkpoint, *flags)
    assert json.loads((tmp_path / "robustness.json").read_text())["boxes"]["source"] == str(config)
    assert len(list(tmp_path.glob("cache/*/*.json"))) == 6


def test_the_cache_follows_the_content_of_the_image_and_the_weights(coco, tmp_path):
    config, weights = write_detector(tmp_path, THIN_YOLOX)
    first, second, *_ = sorted(coco.glob("val2017/*"))
    photo, calls = tmp_path / "photo.jpg", []

    def detect():
        detector = PersonDetector(config, weights, "cpu")
        detector.model.backbone.register_forward_hook(lambda *_: calls.append(1))
        return DetectionCache(detector, tmp_path / "cache")(photo)

    photo.write_bytes(first.read_bytes())
    assert np.array_equal(detect(), detect())
    assert len(calls) == 1
    next(tmp_path.glob("cache/*/*.json")).write_text("{")
    detect()
    photo.write_bytes(second.read_bytes())
    detect()
    write_detector(tmp_path, THIN_YOLOX, classes=("human",))
    detect()
    assert len(calls) == 4


def test_unusable_detectors_are_named(tmp_path):
    config, weights = write_detector(tmp_path, THIN_YOLOX, classes=("cat", "dog"))
    with pytest.raises(InputError, match="none of its classes is named 'person'"):
        PersonDetector(config, weights)
    with pytest.raises(InputError, match="--detector-checkpoint"):
        PersonDetector(config)
    with pytest.raises(InputError, match="a pose model's config"):
        PersonDetector("demo_sepose", weights)


THIN_DETR = f"""
_base_ = [{str(SHIPPED / "detectors/detr.py")!r}]
wide = dict(embed_dims=32)
layer = dict(self_attn_cfg=wide, ffn_cfg=dict(**wide, feedforward_channels=24))
model = dict(
    num_queries=12,
    test_cfg=dict(max_per_img=12),
    backbone=dict(base_channels=2, init_cfg=None),
    neck=dict(in_channels=[64], out_channels=32),
    encoder=dict(num_layers=2, layer_cfg=layer),
    decoder=dict(num_layers=2, layer_cfg=dict(**layer, cross_attn_cfg=wide)),
    positional_encoding=dict(num_feats=16),
    bbox_head=dict(embed_dims=32, num_classes=2),
)
"""


@pytest.mark.parametrize("runtime", ["onnxruntime", "openvino"])
def test_detrs_graph_gives_mmdets_boxes_for_the_same_random_weights(runtime, tmp_path):
    weights, config = tmp_path / "detr.safetensors", tmp_path / "detr.py"
    write_thin_detr(weights)
    config.write_text(THIN_DETR)
    photo = cv2.resize(np.random.default_rng(0).integers(0, 256, (9, 9, 3), np.uint8), (640, 480))
    expected = PersonDetector(config, weights, "cpu")(photo)
    found = open_detr(weights, runtime)(photo)
    assert len(found) == 12
    assert np.ptp(found[:, :4], axis=0).min() > 3
    assert found[:, :4] == pytest.approx(expected[:, :4], abs=0.01)
    assert found[:, 4] == pytest.approx(expected[:, 4], abs=1e-4)
    assert np.abs(open_detr(weights, runtime)(photo[::-1]) - found).max() > 1


def test_detr_as_one_graph_gives_mmdets_boxes_and_finds_people_in_cut_outs():
    from sepose.datasets import LSPDataset

    people = LSPDataset(data_root=str(real_data("lspet")), photos=(6501, 6503))
    stock, graph = PersonDetector(), open_detector("detr")
    for person in map(people.get_data_info, range(3)):
        photo = read_image(person["img_path"])
        margin = max(photo.shape) // 2
        boxes = graph(
            cv2.copyMakeBorder(photo, *[margin] * 4, cv2.BORDER_CONSTANT, value=[128] * 3)
        )
        boxes[:, :4] -= margin
        (box,) = match_people([person], boxes[boxes[:, 4] > graph.person_score])
        assert box is not None
    photo = cv2.resize(photo, (480, 640))  # which neither resizes
    assert graph(photo)[0] == pytest.approx(stock(photo)[0], abs=2)
