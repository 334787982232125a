import re
import shutil
import sys
import warnings

import numpy as np
import pytest
import torch
from mmengine.config import Config
from mmpose.apis import inference_topdown

import sepose
from sepose.cli import main
from sepose.loading.configs import find_config, parts_of_type, read_config
from sepose.synthetic.coco import render_photo
from sepose.training.jobs import train
from tests.forking import forked
from tests.support import ROOT, enliven, refusal, run

RES50 = "td-hm_res50_8xb64-210e_coco-256x192"
_, BY_HAND = re.findall(r"```python\n(.*?)```", (ROOT / "docs/researchers.md").read_text(), re.S)
INFERENCER = """import sepose
from mmpose.apis import MMPoseInferencer
inferencer = MMPoseInferencer("gdpe.py", "checkpoint.pth", det_model="whole_image")
print(len(next(inferencer("photo.jpg"))["predictions"][0][0]["keypoints"]))"""


def child(path, parent, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([f"_base_ = [{str(find_config(parent))!r}]", *lines]))
    return path


def test_the_parents_imports_hooks_and_evaluators_stay(tmp_path):
    parent = child(
        tmp_path / "mes modèles/old.py",
        "cspnext-m_udp_8xb64-210e_mpii-256x256",
        "custom_imports = dict(imports='colorsys')",
    )
    written = sepose.swap(parent, tmp_path / "mes modèles/out/new.py")
    assert len(written.read_text().splitlines()) < 30
    old = Config.fromfile(parent)
    new = Config.fromfile(shutil.move(parent.parent, tmp_path / "moved") / "out/new.py")
    assert new.custom_imports.imports == ["sepose", "colorsys"]
    assert new.test_evaluator == old.test_evaluator
    assert [hook.type for hook in new.custom_hooks] == [hook.type for hook in old.custom_hooks]
    assert new.default_hooks == {**old.default_hooks, "equivariance": {"type": "EquivarianceHook"}}
    ((_, late_targets),) = parts_of_type(new.custom_hooks, ["GenerateTarget"])
    assert late_targets.encoder == new.model.head.decoder
    assert (late_targets.encoder.lattice, late_targets.encoder.get("use_udp")) == ("corners", None)


def test_the_old_checkpoint_gives_the_same_maps_and_finer_keypoints(checkpoint, tmp_path):
    photo = render_photo(np.random.default_rng(0))[0]
    results = []
    for config in ("demo_stock", sepose.swap("demo_stock", tmp_path / "new.py")):
        model = sepose.load_model(config, checkpoint)
        model.test_cfg["output_heatmaps"] = True
        results += inference_topdown(model, photo)
    old, new = results
    assert torch.equal(old.pred_fields.heatmaps, new.pred_fields.heatmaps)
    assert not np.allclose(old.pred_instances.keypoints, new.pred_instances.keypoints)


def test_equivariant_fine_tunes_the_old_checkpoint(coco, checkpoint, tmp_path):
    new = tmp_path / "new.py"
    run("swap", "demo_stock", "-o", new, "--equivariant", "--checkpoint", checkpoint)
    run("train", new, "--data-root", coco, "--work-dir", tmp_path)
    assert f"Load checkpoint from {checkpoint}" in next(tmp_path.glob("*/*.log")).read_text()
    models = ["--model", "old", "demo_stock", checkpoint]
    models += ["--model", "new", new, tmp_path / "epoch_1.pth"]
    flags = ("--data-root", coco, "--modes", "circular", "--no-curve", "-o", tmp_path)
    run("compare", *models, *flags)
    stock, ours = Config.fromfile(tmp_path / "compare.json").models
    assert ours.ee["circular(1,1)"].p95 < 0.001 < 0.5 < stock.ee["circular(1,1)"].p95


def test_equivariant_starts_from_the_published_weights(tmp_path):
    cfg = Config.fromfile(sepose.swap(RES50, tmp_path / "new.py", equivariant=True))
    assert re.fullmatch(rf"https://.*/{RES50}-\w+\.pth", cfg.load_from)
    assert (cfg.train_cfg.max_epochs, cfg.optim_wrapper.optimizer.lr) == (21, 2.5e-4)


def test_taper_reaches_the_backbone(tmp_path):
    flags = ("swap", "demo_stock", "-o", tmp_path / "new.py", "--taper")
    assert "only for --equivariant" in refusal(main, *flags)
    run(*flags, "--equivariant")
    assert sepose.load_model(tmp_path / "new.py").backbone.down.taper


def test_a_late_pipeline_switch_trains_on_gdpe_targets(coco, tmp_path):
    switch = "dict(type='mmdet.PipelineSwitchHook', switch_epoch=1, switch_pipeline=late)"
    parent = child(
        tmp_path / "old.py",
        "demo_stock",
        "late = _base_.train_dataloader.dataset.pipeline",
        f"custom_hooks = [{switch}]",
        "train_cfg = dict(max_epochs=2)",
        f"train_dataloader = dict(dataset=dict(data_root={str(coco)!r}))",
    )
    cfg = read_config(sepose.swap(parent, tmp_path / "new.py"))
    cfg.work_dir = str(tmp_path)
    pipeline = train(cfg).train_dataloader.dataset.pipeline
    assert "Switch pipeline now" in next(tmp_path.glob("*/*.log")).read_text()
    assert type(pipeline.transforms[-2].encoder).__name__ == "GDPEHeatmap"


def test_a_missing_mmpretrain_names_the_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "mmpretrain", None)
    vitpose = "td-hm_ViTPose-small_8xb64-210e_coco-256x192"
    assert 'pip install ".[vitpose]"' in refusal(main, "swap", vitpose, "-o", tmp_path / "new.py")


def test_nothing_is_replaced_unasked(tmp_path):
    parent, new = child(tmp_path / "old.py", RES50), tmp_path / "new.py"
    new.write_text("mine = 1")
    assert "exists already" in refusal(main, "swap", parent, "-o", new)
    assert new.read_text() == "mine = 1"
    assert "cannot replace it" in refusal(main, "swap", parent, "-o", parent, "--overwrite")
    assert "ends in .py" in refusal(main, "swap", parent, "-o", tmp_path / "new.yaml")
    run("swap", parent, "-o", new, "--overwrite")
    assert "GDPEHeatmap" in new.read_text()
    assert "cannot replace it" in refusal(main, "swap", new, "-o", parent, "--overwrite")


def test_the_new_config_never_trains_in_its_parents_folder(tmp_path):
    parent = child(tmp_path / "old.py", RES50, "work_dir = 'runs/mine/'")
    cfg = Config.fromfile(sepose.swap(parent, tmp_path / "new.py", equivariant=True))
    assert (cfg.load_from, cfg.work_dir) == ("runs/mine/epoch_210.pth", "runs/mine_new")
    namesake = Config.fromfile(sepose.swap("demo_stock", tmp_path / "demo_stock.py"))
    assert namesake.work_dir != "work_dirs/demo_stock"


def test_equivariant_refuses_another_models_checkpoint(checkpoint, tmp_path):
    flags = ("-o", tmp_path / "new.py", "--equivariant", "--checkpoint", checkpoint)
    assert "epoch_2.pth: the checkpoint does not fit" in refusal(main, "swap", RES50, *flags)
    assert not list(tmp_path.iterdir())


def test_a_file_name_stays_text(tmp_path):
    parent = child(tmp_path / 'it\'s """ é.py', RES50)
    new = Config.fromfile(sepose.swap(parent, tmp_path / "new.py"))
    assert new.model.head.decoder.type == "GDPEHeatmap"


def test_the_documented_manual_swap_works(tmp_path):
    (tmp_path / "mine.py").write_text(BY_HAND)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*sepose swap")
        model = sepose.load_model(tmp_path / "mine.py")
    assert type(model.head.decoder).__name__ == "GDPEHeatmap"
    assert model.cfg.train_dataloader.dataset.pipeline[-2].encoder.type == "GDPEHeatmap"


@pytest.mark.parametrize(
    ("line", "warning"),
    [
        ("codec = dict(type='GDPEHeatmap')", "has no effect"),
        ("model = dict(head=dict(decoder=dict(type='GDPEHeatmap')))", "MSRAHeatmap and GDPE"),
        ("model = dict(head=dict(decoder=dict(sigma=2)))", "sigma is 1 and 2"),
    ],
)
def test_a_half_done_swap_is_warned_of(line, warning, tmp_path):
    with pytest.warns(UserWarning, match=f"mine.py: .*{warning}"):
        sepose.load_model(child(tmp_path / "mine.py", "demo_stock", line))


def test_mmposes_inferencer_runs_in_a_fresh_process(coco, tmp_path):
    config = sepose.swap(
        "td-hm_mobilenetv2_8xb64-210e_coco-256x192", tmp_path / "gdpe.py", steady=True
    )
    weights = enliven(sepose.load_model(config)).state_dict()
    torch.save({"state_dict": weights}, tmp_path / "checkpoint.pth")
    shutil.copy(next(coco.glob("val2017/*")), tmp_path / "photo.jpg")
    assert forked("-c", INFERENCER, cwd=tmp_path).splitlines()[-1] == "17"
