"""MMPose's own configs through `swap`: a sample, or all of them with `pytest --whole-zoo`."""

import copy
import re

import numpy as np
import pytest
import torch
from mmengine.config import Config
from mmengine.dataset import Compose, pseudo_collate
from mmpose.registry import KEYPOINT_CODECS, MODELS

import sepose
from sepose.loading.configs import MMPOSE_CONFIGS, find_config, parts_of_type

HEATMAP_CONFIGS = [
    file.relative_to(MMPOSE_CONFIGS).as_posix()
    for file in sorted(MMPOSE_CONFIGS.glob("[!_]*/**/*.py"))
    if re.search("MSRAHeatmap|UDPHeatmap", file.read_text())
]
SAMPLE = [
    "td-hm_mobilenetv2_8xb64-210e_coco-256x192",
    "td-hm_hrnetv2-w18_dark-8xb64-60e_wflw-256x256",
    "td-hm_hrnetv2-w18_udp-8xb64-210e_onehand10k-256x256",  # UDP's codec with a plain warp
    "cspnext-tiny_udp_8xb256-210e_coco-256x192",  # a late switch of pipeline
    "td-hm_res50_8xb64-210e_ap10k-256x256",
    "td-hm_vipnas-mbv3_dark-8xb64-210e_coco-wholebody-256x192",
    "td-hm_ViTPose-small-simple_8xb64-210e_coco-256x192",
]
REFUSED = {
    "td-hm_hrnet-w32_udp-regress-8xb64-210e_coco-256x192": "discs and offsets",
    "td-hm_ViTPose-huge_8xb64-210e_humanart-256x192": "needs mmcls",
    "td-hm_ViTPose-large_8xb64-210e_humanart-256x192": "needs mmcls",
}


def pytest_generate_tests(metafunc):
    if "name" in metafunc.fixturenames:
        everything = metafunc.config.getoption("whole_zoo")
        metafunc.parametrize("name", HEATMAP_CONFIGS if everything else [*SAMPLE, *REFUSED])


def ideal_error(old, new):
    """The worst error, in crop pixels, on Gaussians placed by the old config's warp and codec."""
    model = MODELS.build(new.model).eval()
    model.test_cfg = {**model.test_cfg, "flip_test": False, "output_keypoint_indices": None}
    head = getattr(model.head, "pose_head", model.head)
    joints = np.random.default_rng(0).uniform((90, 85), (170, 195), (1, head.out_channels, 2))

    def cropped(cfg):
        _, *steps, pack = cfg.test_dataloader.dataset.pipeline
        person = Compose(copy.deepcopy(steps))(
            {
                "img": np.zeros((300, 260, 3), np.uint8),
                "bbox": np.array([[61.3, 50.2, 199.9, 231.4]], np.float32),
                "bbox_score": np.ones(1, np.float32),
                "keypoints": joints.astype(np.float32),
            }
        )
        return person, Compose([pack])(person)

    person, _ = cropped(old)
    codec = KEYPOINT_CODECS.build(old.model.head.get("pose_cfg", old.model.head).decoder)
    x, y = (person["transformed_keypoints"][0] / codec.scale_factor).T[..., None, None]
    columns, rows = np.meshgrid(*map(np.arange, codec.heatmap_size))
    ideal = np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * codec.sigma**2))
    decode = head.decode

    def decode_ideal(maps):
        assert maps.shape[1:] == ideal.shape
        return decode(torch.tensor(ideal[None]).float())

    head.decode = decode_ideal
    with torch.no_grad():
        (result,) = model.test_step(pseudo_collate([cropped(new)[1]]))
    pixel = person["input_scale"] / person["input_size"]
    return np.linalg.norm((result.pred_instances.keypoints - joints) / pixel, axis=-1).max()


def test_a_heatmap_config_is_swapped_and_decodes_or_is_refused(name, tmp_path, record_property):
    original = find_config(name)
    if original.stem in REFUSED:
        with pytest.raises(sepose.InputError, match=REFUSED[original.stem]):
            sepose.swap(name, tmp_path / "new.py")
        return
    old, new = Config.fromfile(original), Config.fromfile(sepose.swap(name, tmp_path / "new.py"))
    assert not parts_of_type(new, ["MSRAHeatmap", "UDPHeatmap"])
    assert new.model.test_cfg == old.model.test_cfg
    error = ideal_error(old, new)
    record_property("error", float(error))
    assert error < 0.01


def test_the_sweep_finds_every_heatmap_config():
    assert len(HEATMAP_CONFIGS) == 259


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        ("rtmpose-t_8xb256-420e_coco-256x192", "SimCC model"),
        ("td-reg_res50_8xb64-210e_coco-256x192", "regression model"),
        ("ipr_res50_8xb64-210e_coco-256x256", "regression model"),
        ("ae_hrnet-w32_8xb24-300e_coco-512x512", "bottom-up model"),
        ("image-pose-lift_tcn_8xb64-200e_h36m", "lifts 2D keypoints"),
        ("td-hm_rsn18_8xb32-210e_coco-256x192", "its codec is MegviiHeatmap"),
    ],
)
def test_other_kinds_of_model_are_refused_with_the_reason(config, reason, tmp_path):
    with pytest.raises(sepose.InputError, match=f"{config}.py: .*{reason}"):
        sepose.swap(config, tmp_path / "new.py")
    assert not list(tmp_path.iterdir())
