import cv2
import numpy as np
import pytest
import torch
from mmpose.apis import inference_topdown
from mmpose.registry import MODELS

from sepose import InputError, load_model
from sepose.loading.checkpoints import read_checkpoint
from sepose.loading.configs import read_config
from sepose.nn import BlurPool
from sepose.synthetic.coco import render_photo
from tests.support import enliven, run

STAGE = {"num_modules": 1, "block": "BASIC"}
SMALL_HRNET = {
    f"stage{n}": {
        **STAGE,
        "num_branches": n,
        "num_blocks": (1,) * n,
        "num_channels": (32, 16, 16, 16)[:n],
    }
    for n in (1, 2, 3, 4)
}
SMALL_HRNET["stage1"]["block"] = "BOTTLENECK"
BACKBONES = [
    ("ResNet", {"depth": 18}),
    ("ResNet", {"depth": 50}),
    ("HRNet", {"extra": SMALL_HRNET}),
]


def test_the_blur_by_hand():
    impulse = torch.zeros(1, 1, 5, 5)
    impulse[..., 2, 2] = 256
    assert BlurPool(1, 2)(impulse)[0, 0].tolist() == [[1, 6, 1], [6, 36, 6], [1, 6, 1]]


@pytest.mark.parametrize(("kind", "options"), BACKBONES)
def test_a_steady_backbone_takes_stock_weights_and_flickers_less(kind, options):
    stock = enliven(MODELS.build({"type": kind, **options}))
    steady = MODELS.build({"type": f"Steady{kind}", **options})
    steady.load_state_dict(stock.state_dict())
    steady.eval()
    noise = np.random.default_rng(0).normal(size=(96, 104, 3)).astype(np.float32)
    image = torch.from_numpy(cv2.GaussianBlur(noise, (0, 0), 1)).permute(2, 0, 1)
    slid = torch.stack([image[..., shift : shift + 96] for shift in (0, 2, 4, 6)])

    def flicker(backbone):
        with torch.no_grad():
            maps = backbone(slid)[-1]
        assert maps.std((-1, -2)).mean() > 1e-4
        return maps.diff(2, 0).std() / maps.std((-1, -2)).mean()

    assert flicker(steady) < 0.8 * flicker(stock)


def test_frozen_stages_keep_their_weights_and_follow_the_blurs_statistics():
    backbone = MODELS.build({"type": "SteadyResNet", "depth": 18, "frozen_stages": 1})
    backbone.train()
    assert backbone.layer1[0].norm1.training
    assert not any(weight.requires_grad for weight in backbone.layer1.parameters())
    backbone.eval()
    assert not backbone.layer1[0].norm1.training


def test_a_head_with_the_wrong_levels_is_refused():
    cfg = read_config("steady_res18_lsp")
    cfg.model.backbone.out_indices = (3,)
    with pytest.raises(InputError, match="3 in_channels, but the backbone gives 1 levels"):
        load_model(cfg)(torch.zeros(1, 3, 128, 128), None)


def test_the_flip_test_is_unbiased():
    model = enliven(load_model("steady_res18_lsp"))
    model.test_cfg["flip_test"] = True
    photo = cv2.resize(render_photo(np.random.default_rng(0))[0], (128, 128))
    box = [[12.8, 12.8, 115.2, 115.2]]  # padded, it is the whole photo
    plain, mirrored = (
        inference_topdown(model, image, box)[0].pred_instances.keypoints[0]
        for image in (photo, photo[:, ::-1].copy())
    )
    mirrored = mirrored[model.dataset_meta["flip_indices"]]
    assert plain.std(0).min() > 1
    assert np.allclose(plain, [127, 0] + mirrored * [-1, 1], atol=0.05)


def test_a_stock_hrnet_is_fine_tuned(coco, tmp_path):
    stock = MODELS.build({"type": "HRNet", "extra": SMALL_HRNET})
    weights = {f"backbone.{name}": value for name, value in enliven(stock).state_dict().items()}
    torch.save({"state_dict": weights}, tmp_path / "stock.pth")
    cfg = read_config("steady_hrnet_w32_coco")
    cfg.model.backbone.extra = SMALL_HRNET
    cfg.load_from = str(tmp_path / "stock.pth")
    cfg.train_cfg.max_epochs = 1
    cfg.val_cfg = cfg.val_dataloader = cfg.val_evaluator = None
    cfg.default_hooks.checkpoint = {"type": "CheckpointHook", "interval": 1}
    cfg.train_dataloader.update(batch_size=2, num_workers=0)
    cfg.train_dataloader.dataset.indices = 4
    cfg.dump(tmp_path / "small.py")
    run("train", tmp_path / "small.py", "--data-root", coco, "--work-dir", tmp_path)
    tuned = read_checkpoint(tmp_path / "epoch_1.pth")["state_dict"]
    change = (tuned["backbone.conv2.weight"] - weights["backbone.conv2.weight"]).abs().max()
    assert 0 < change < 1e-3
