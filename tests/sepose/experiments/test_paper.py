import json
import warnings

import numpy as np
import pytest
import torch
from scipy.io import savemat

from sepose import load_model
from sepose.cli import main
from sepose.experiments.paper.published import TABLES
from sepose.experiments.shared.reports import save_json
from sepose.loading.checkpoints import read_checkpoint
from sepose.loading.codec_configs import warn_of_codec_disagreement
from sepose.loading.configs import SHIPPED, read_config
from sepose.motion.media.images import write_image
from sepose.synthetic.coco import render_photo
from tests.support import enliven, refusal, run

PARTS = {
    "simple": "ResNet HeatmapHead MSRAHeatmap",
    "lpf": "BlurResNet HeatmapHead MSRAHeatmap",
    "dark": "ResNet HeatmapHead MSRAHeatmap unbiased",
    "aps_unet": "APSResNet APSUNetHead MSRAHeatmap",
    "ours": "APSResNet SSPHead GDPEHeatmap",
    "as_written": "APSResNet output SSPHead bilinear GDPEHeatmap corners newton",
    "tapered": "APSResNet tapered SSPHead GDPEHeatmap",
    "ablation_aps": "APSResNet SSPHead none MSRAHeatmap",
    "ablation_aps_ssp": "APSResNet SSPHead MSRAHeatmap",
    "ablation_aps_gdpe": "APSResNet SSPHead none GDPEHeatmap",
    "decoder_argmax": "APSResNet SSPHead bilinear MSRAHeatmap",
    "decoder_dark": "APSResNet SSPHead bilinear MSRAHeatmap unbiased",
    "decoder_udp": "APSResNet SSPHead bilinear StrideUDPHeatmap",
    "decoder_newton": "APSResNet SSPHead bilinear GDPEHeatmap newton",
    "decoder_gdpe": "APSResNet SSPHead bilinear GDPEHeatmap",
}


@pytest.mark.parametrize("data", ["lsp", "coco", "mpii"])
def test_each_row_has_its_own_parts_and_the_same_budget(data):
    assert {row.config for index in range(2, 7) for row in TABLES[index].rows} == set(PARTS)
    ours = read_config(f"paper/{data}/ours")
    for name, expected in PARTS.items():
        cfg = read_config(f"paper/{data}/{name}")
        head, codec = cfg.model.head, cfg.model.head.decoder
        backbone = cfg.model.backbone
        parts = [backbone.type, backbone.get("taper") and "tapered", backbone.get("phase_from")]
        parts += [head.type, head.get("ssp"), codec.type, codec.get("lattice")]
        parts += [codec.get("solver"), codec.get("unbiased") and "unbiased"]
        assert " ".join(filter(None, parts)) == expected
        for key in (
            "train_cfg",
            "optim_wrapper",
            "param_scheduler",
            "load_from",
            "test_dataloader",
        ):
            assert cfg[key] == ours[key]
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            warn_of_codec_disagreement(cfg)


@pytest.mark.parametrize(
    "config", ["lsp/aps_unet", "coco/aps_unet", "mpii/aps_unet", "coco/lpf", "mpii/decoder_udp"]
)
def test_the_full_size_networks_fit_their_codecs(config):
    model = load_model(SHIPPED / f"paper/{config}.py", device="cpu")
    codec = model.cfg.model.head.decoder
    with torch.no_grad():
        maps = model(torch.randn(1, 3, *codec.input_size[::-1]), None)
    assert maps.shape == (1, model.dataset_meta["num_keypoints"], *codec.heatmap_size[::-1])


def test_the_paper_as_written_learns_and_decodes():
    cfg = read_config("paper/lsp/as_written")
    cfg.model.backbone.update(stem_channels=8, base_channels=8, frozen_stages=-1)
    cfg.model.head.in_channels = 64
    model = enliven(load_model(cfg, device="cpu"))
    joints = np.random.default_rng(0).uniform(20, 108, (1, 14, 2))
    targets = torch.from_numpy(model.head.decoder.encode(joints)["heatmaps"])[None]
    assert np.allclose(model.head.decode(targets)[0].keypoints, joints, atol=0.01)
    (model(torch.randn(1, 3, 128, 128), None) - targets).square().mean().backward()
    assert all(parameter.grad.any() for parameter in model.parameters() if parameter.ndim == 4)


@pytest.fixture
def flags(tmp_path, shallow, monkeypatch):
    """Two photos, and one step of training for each model, made thin, in `tmp_path / "work"`."""

    def thin(config):
        cfg = read_config(config)
        cfg.model.backbone.update(stem_channels=8, base_channels=8)
        cfg.model.head.update(in_channels=64, deconv_out_channels=(8, 8, 8))
        if "skip_channels" in cfg.model.head:
            cfg.model.head.skip_channels = (8, 16, 32)
        return cfg

    monkeypatch.setattr("sepose.experiments.shared.contenders.read_config", thin)
    data, work = tmp_path / "lsp", tmp_path / "work"
    (data / "images").mkdir(parents=True)
    random, joints = np.random.default_rng(0), np.ones((14, 3, 2))
    for index in range(2):
        photo, points = render_photo(random)
        write_image(data / f"images/im{index + 1:05d}.jpg", photo)
        joints[:, :2, index] = points[3:]
    savemat(data / "joints.mat", {"joints": joints})
    boxes = [{"image_id": 1, "bbox": [0, 0, 191, 191]}]
    (tmp_path / "boxes.json").write_text(json.dumps(boxes))
    small = [f"{phase}_dataloader.dataset.photos=(1,2)" for phase in ("train", "val", "test")]
    small += ["train_dataloader.batch_size=2", "train_cfg.max_epochs=1"]
    small += ["model.backbone.init_cfg=None", "default_hooks.checkpoint.save_optimizer=False"]
    flags = ["--data-root", data, "--work-dir", work, "--boxes", tmp_path / "boxes.json"]
    return [*flags, "--people", 1, "--cfg-options", *small]


def test_the_command_trains_each_model_once_and_writes_the_tables(
    flags, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr("sepose.experiments.paper.tables.BATCH", 2)
    monkeypatch.setattr("sepose.experiments.paper.tables.ROUNDS", 1)
    work = tmp_path / "work"
    run("paper", "lsp", "--tables", 6, 4, *flags)
    trained = {file.parent.name: file.stat().st_mtime_ns for file in work.glob("*/epoch_1.pth")}
    assert set(trained) == {"common", "dark", "ours"}
    assert "common/epoch_1.pth" in next(work.glob("ours/*/*.log")).read_text()
    assert "1 of 2 people were missed" in (work / "table6/table.md").read_text()
    assert "EE window(5,5)" in (work / "table4/table.md").read_text()
    assert "over 2 people, and EE over 1." in (work / "table4/table.md").read_text()
    assert "The paper's own figures, on MPII" in capsys.readouterr().out

    given = [("--checkpoint", name, work / "dark/epoch_1.pth") for name in ("simple", "lpf")]
    run("paper", "lsp", "--tables", 5, "--amp", *given[0], *given[1], *flags)
    log = next(work.glob("aps_unet/*/*.log")).read_text()
    assert "AmpOptimWrapper" in log or "--amp is ignored" in log
    again = {file.parent.name: file.stat().st_mtime_ns for file in work.glob("*/epoch_1.pth")}
    assert again == trained | {"aps_unet": again["aps_unet"]}
    times = json.loads((work / "table5/times.json").read_text())["seconds_per_1000"]
    assert list(times) == [row.name for row in TABLES[5].rows]

    (work / "table6/table.md").write_text("earlier")
    run("paper", "lsp", "--tables", 6, *flags)
    assert "table.md is kept from an earlier run" in capsys.readouterr().out
    assert (work / "table6/table.md").read_text() == "earlier"

    rerun = ("paper", "lsp", "--tables", 6, "--overwrite")
    message = refusal(main, *rerun, *flags, "optim_wrapper.optimizer.lr=1")
    assert "common/epoch_1.pth: it was trained with another optimizer." in message
    other = work / "ours/epoch_1.pth"
    for start in (["--checkpoint", "common", other, *flags], [*flags, f"load_from={other}"]):
        message = refusal(main, *rerun, *start)
        assert "dark/epoch_1.pth: it was trained with another starting checkpoint." in message


def test_a_seed_and_an_equal_start_reach_the_training(flags, tmp_path):
    run("paper", "lsp", "--tables", 6, "--seeds", 7, "--equal-start", 2, *flags)
    work = tmp_path / "work/equal_start/seed7"
    assert not (work / "common").exists()
    assert {read_checkpoint(file)["meta"]["seed"] for file in work.glob("*/epoch_1.pth")} == {7}
    recipe = json.loads((work / "ours_start/recipe.json").read_text())["recipe"]
    assert recipe["model"]["backbone"]["type"] == "APSResNet"
    assert recipe["optimizer"]["optimizer"]["lr"] == 2e-3
    assert "ours_start/epoch_2.pth" in next(work.glob("ours/*/*.log")).read_text()
    figures = json.loads((work.parent / "table6/seeds.json").read_text())["figures"]
    assert list(figures["Ours"]) == ["PCK, labelled", "PCK, detected", "PCK, gap"]


def test_an_equal_start_of_no_epochs_trains_from_the_backbones_own_weights(flags, tmp_path):
    run("paper", "lsp", "--tables", 6, "--equal-start", 0, *flags)
    work = tmp_path / "work/equal_start"
    assert sorted(file.parent.name for file in work.glob("*/*.pth")) == ["dark", "ours"]
    assert read_config(work / "ours/ours.py").load_from is None


def test_the_spread_worked_by_hand(tmp_path):
    for seed, pck in ((1, 60), (2, 62), (3, 67)):
        model = {"name": "Ours", "accuracy": {"PCK": {"value": pck}}}
        model["ee"] = {"box": {"mean": {"value": seed}}}
        times = {"seconds_per_1000": {"Network": {"median": 2 * seed}}}
        for file, report in (("2/compare", {"models": [model]}), ("5/times", times)):
            save_json(report, path := tmp_path / f"seed{seed}/table{file}.json")
            path.with_name("table.md").touch()  # so it is finished
    run("paper", "lsp", "--tables", 2, 5, "--seeds", 1, 2, 3, "--work-dir", tmp_path)
    methods, times = ((tmp_path / f"table{n}/seeds.md").read_text() for n in (2, 5))
    assert "| Ours | 63.00 ± 3.61 | 2.00 ± 1.00 |" in " ".join(methods.split())
    assert "4.00 ± 2.00" in times


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--boxes", "absent.json"], "absent.json"),
        (["--detector-checkpoint", "absent.pth"], "absent.pth"),
        (["--seeds", 1, 1], "--seeds must all differ"),
        (["--seeds", 1, "--cfg-options", "randomness.seed=2"], "drop --checkpoint and randomness"),
        (["--equal-start", -1], "0 epochs or more"),
        (["--people", 0], "--people"),
        (["--device", "abacus"], "abacus"),
        (["--min-score", 30], "--min-score"),
    ],
)
def test_bad_flags_are_refused_before_any_training(flags, cause, tmp_path):
    assert cause in refusal(main, "paper", "lsp", "--work-dir", tmp_path, *flags)
    assert not list(tmp_path.iterdir())


def test_table_1_needs_coco():
    assert "sepose paper coco --tables 1" in refusal(main, "paper", "lsp", "--tables", 1)


def test_table_1_trains_nothing_until_it_has_vitpose(tmp_path):
    flags = ["--work-dir", tmp_path, "--cfg-options", "load_from=absent.pth"]
    assert "absent.pth: no such" in refusal(main, "paper", "coco", "--tables", 1, *flags)
    assert not list(tmp_path.iterdir())
