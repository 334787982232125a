import json

import numpy as np
import pytest
from mmengine.config import Config
from mmpose.apis import inference_topdown

import sepose
from sepose.cli import main
from sepose.loading.configs import find_config
from sepose.loading.model_checks import prediction_warp
from sepose.synthetic.coco import render_photo
from tests.support import enliven, refusal, run

BOXES = np.array([[40, 30, 152, 168], [40.5, 31, 153, 168.5]])


@pytest.mark.parametrize(
    ("config", "crops", "codec"),
    [
        ("td-hm_ViTPose-small-simple_8xb64-210e_coco-256x192", 1, "GDPEHeatmap"),
        ("rtmpose-t_8xb256-420e_coco-256x192", 2, "SimCCLabel"),
        ("td-reg_mobilenetv2_rle-pretrained-8xb64-210e_coco-256x192", 1, "RegressionLabel"),
    ],
)
def test_any_top_down_model_holds_still_while_its_box_wobbles(config, crops, codec, tmp_path):
    photo = render_photo(np.random.default_rng(0))[0]
    stock = enliven(sepose.load_model(config))
    steady = sepose.load_model(sepose.swap(config, tmp_path / "new.py", steady=True, crops=crops))
    steady.load_state_dict(stock.state_dict())
    assert steady.cfg.model.head.decoder.type == codec

    def moved(model, photos, boxes):
        first, second = (
            inference_topdown(model, photo, box[None])[0].pred_instances.keypoints
            for photo, box in zip(photos, boxes, strict=True)
        )
        return np.abs(first - second).max()

    assert moved(steady, [photo, photo], BOXES) == 0
    assert moved(stock, [photo, photo], BOXES) > 0.5
    assert moved(steady, [photo, 255 - photo], BOXES) > 0, "a constant output would hold still too"


def test_training_keeps_its_own_crops(tmp_path):
    cfg = Config.fromfile(sepose.swap("paper/lsp/dark", tmp_path / "new.py", steady=True))
    assert "Locked" not in str(cfg.train_dataloader)
    assert "Locked" in str(cfg.val_dataloader)


def test_a_transformers_period_is_whole_patches(tmp_path):
    vitpose = find_config("td-hm_ViTPose-small-simple_8xb64-210e_coco-256x192")
    parent = tmp_path / "old.py"
    parent.write_text(f"_base_ = [{str(vitpose)!r}]\nmodel = dict(backbone=dict(patch_size=14))")
    warp = prediction_warp(Config.fromfile(sepose.swap(parent, tmp_path / "new.py", steady=True)))
    assert (warp["period"], warp["use_udp"]) == (28, True)


def test_one_command_compares_the_swaps(coco, checkpoint, tmp_path):
    flags = ("--data-root", coco, "--modes", "subpixel", "-o", tmp_path)
    run("compare", "--swaps", "demo_stock", checkpoint, "--crops", 2, *flags)
    models = json.loads((tmp_path / "compare.json").read_text())["models"]
    medians = {model["name"]: model["ee"]["subpixel"]["median"] for model in models}
    assert list(medians) == ["stock", "gdpe", "steady", "steady_2_crops"]
    assert medians["steady"] == medians["steady_2_crops"] == 0 < medians["gdpe"]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["ae_hrnet-w32_8xb24-300e_coco-512x512", "--steady"], "bottom-up"),
        (["demo_stock", "--crops", 2], "only for --steady"),
        (["demo_stock", "--steady", "--crops", 0], "from 1 to 16"),
    ],
)
def test_what_cannot_be_locked_is_refused(arguments, reason, tmp_path):
    assert reason in refusal(main, "swap", *arguments, "-o", tmp_path / "new.py")
