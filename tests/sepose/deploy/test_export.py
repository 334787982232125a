import json
import re
import shutil

import numpy as np
import onnxruntime
import pytest
import torch
from mmpose.apis import inference_topdown

from sepose import load_model, swap
from sepose.cli import main
from sepose.deploy import keypoint_graph
from sepose.deploy.exporting import Agreement, export, rendered_crops
from sepose.deploy.opening import open_pose_model
from sepose.loading.configs import read_config
from sepose.motion.media.images import write_image
from sepose.motion.skeleton import LSP_LINKS
from tests.sepose.motion.jobs.clips import BOX, PHOTO
from tests.support import ROOT, enliven, python, refusal, run

NOT_EXPECTED = np.full((1, 14, 2), np.nan)


def circular_ee(path):
    session = onnxruntime.InferenceSession(path)
    crops = torch.stack(rendered_crops((64, 64), 5)).permute(0, 2, 3, 1).numpy()
    before, after = (
        session.run(["keypoints"], {"crops": np.roll(crops, shift, (2, 1))})[0]
        for shift in ((0, 0), (1, 3))
    )
    assert before.std(0).mean() > 1, "a constant output would prove nothing"
    return np.linalg.norm((after - before - (1, 3) + 32) % 64 - 32, axis=-1).mean()


@pytest.mark.parametrize("flip_test", [False, True])
def test_the_papers_model_stays_equivariant_and_a_stock_one_is_not(flip_test, shallow, tmp_path):
    stock = swap("demo_stock", tmp_path / "stock.py")
    for name, config in (("ours", "demo_sepose"), ("stock", stock)):
        model = enliven(load_model(config, device="cpu"))
        model.test_cfg["flip_test"] = flip_test
        export(model, tmp_path / f"{name}.onnx", [], overwrite=False)
    assert circular_ee(tmp_path / "ours.onnx") < 1e-3
    assert circular_ee(tmp_path / "stock.onnx") > 0.1


def test_the_documented_use_needs_no_torch_and_gives_mmposes_keypoints(tmp_path, capsys):
    run("export", "starter", "starter", "-o", tmp_path / "model.onnx")
    assert "within 0.01 px" in capsys.readouterr().out
    write_image(tmp_path / "photo.png", PHOTO)
    (example,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/models.md").read_text(), re.DOTALL
    )
    example = re.sub(r"(?m)^(x1, y1, x2, y2) = .*", rf"\1 = {tuple(BOX)}", example)
    check = "import sys; assert 'torch' not in sys.modules and not _; print(points.tolist())"
    points = json.loads(python("-c", example + check, cwd=tmp_path).splitlines()[-1])
    (expected,) = inference_topdown(load_model("starter"), PHOTO, [BOX])
    assert np.median(np.abs(points - expected.pred_instances.keypoints[0])) < 0.05
    exported, stock = (
        open_pose_model(model, steady=False)(PHOTO, np.array([BOX]), np.zeros(1), NOT_EXPECTED)
        for model in (tmp_path / "model.onnx", "starter")
    )
    assert np.median(np.abs(exported - stock)) < 1e-2
    assert open_pose_model(tmp_path / "model.onnx").skeleton.links == LSP_LINKS
    again = ("export", "starter", "starter", "-o", tmp_path / "model.onnx")
    assert "exists already" in refusal(main, *again)


@pytest.mark.parametrize(
    "config",
    ["rtmpose-t_8xb256-420e_coco-256x192", "paper/lsp/decoder_newton", "paper/lsp/aps_unet"],
)
def test_other_heads_and_solvers_export(config, shallow, tmp_path):
    cfg = read_config(config)
    if "unet" in config:
        cfg.model.head.decoder = read_config("paper/lsp/ours").model.head.decoder
    model = enliven(load_model(cfg, device="cpu"))
    crops = rendered_crops(model.head.decoder.input_size, 9)
    assert "Wrote" in export(model, tmp_path / "a.onnx", crops, overwrite=False)


def test_a_wrong_graph_is_not_written(checkpoint, coco, tmp_path, monkeypatch):
    arguments = ("export", "demo_sepose", checkpoint, "--data-root", coco, "-o")
    run(*arguments, tmp_path / "right" / "a.onnx")
    shutil.rmtree(tmp_path / "right")
    monkeypatch.setattr(keypoint_graph, "normalised", lambda x, _: x.permute(0, 3, 1, 2) / 255)
    assert "not faithful" in refusal(main, *arguments, tmp_path / "a.onnx")
    assert "sepose swap" in refusal(
        main, "export", "demo_stock", checkpoint, "-o", tmp_path / "a.onnx"
    )
    assert not list(tmp_path.iterdir())


def test_diverged_weights_are_refused(tmp_path):
    weights = load_model("demo_sepose").state_dict()
    weights["backbone.conv1.weight"][0] = torch.nan
    torch.save(weights, tmp_path / "a.pth")
    command = ("export", "demo_sepose", tmp_path / "a.pth", "-o", tmp_path / "a.onnx")
    assert "a.pth: its backbone.conv1.weight holds a NaN" in refusal(main, *command)


def test_flipped_phases_and_peaks_are_counted_apart():
    reference = np.full((50, 2, 3), 0.8)
    reference[0, 0, 2] = 0.1
    exported = reference.copy()
    exported[1, 0] += (0.4, 0, 0.02)
    exported[2, 1] += (30, 0, 0)
    found = Agreement.between(exported, reference, has_phases=True)
    assert found == Agreement(99, 96, 2, 1, True)
    assert found.holds
    assert not Agreement.between(exported, reference, has_phases=False).holds
    for slip in (0.02, 30, np.nan):
        assert not Agreement.between(reference + np.array([slip, 0, 0]), reference, True).holds
