import json
import re
import shutil

import h5py
import numpy as np
import pytest
from mmengine.logging import MessageHub
from mmpose.datasets.datasets.utils import parse_pose_metainfo
from PIL import Image
from safetensors import safe_open

from egostan import THIN_WEIGHTS
from egostan.cli import main
from egostan.evaluation import EgoPoseError
from egostan.experiments.demo import run_demo
from egostan.experiments.report import write_report
from sepose.datasets.skeletons import skeleton_metainfo
from tests.support import refusal


def checked(folder, tmp_path, capsys):
    main(["check", str(folder), "-o", str(tmp_path / "check.png")])
    assert Image.open(tmp_path / "check.png").width > 1000
    return capsys.readouterr().out


def test_check_lists_xregoposes_gaps(xregopose, tmp_path, capsys):
    root = shutil.copytree(xregopose, tmp_path / "copy")
    for path in root.glob("TrainSet/figure_001/*/*/json/*00000[345].json"):
        path.unlink()
    printed = checked(root, tmp_path, capsys)
    assert "xR-EgoPose TrainSet\n  17 usable frames" in printed
    assert "3 to 5, no label" in printed
    assert "project 0.00 px" in printed
    shutil.rmtree(root / "ValSet/figure_000")
    assert "ValSet: it has no" in refusal(main, "check", root, "-o", tmp_path / "check.png")
    assert "xR-EgoPose TestSet" in capsys.readouterr().out


@pytest.mark.parametrize("offset", [32, 33])
def test_check_measures_mo2cap2s_offset(offset, mo2cap2, tmp_path, capsys):
    root = shutil.copytree(mo2cap2, tmp_path / "copy")
    with h5py.File(root / "training_data/mo2cap2_chunk_0001.hdf5", "r+") as chunk:
        chunk["Annot2D"][..., 0] += offset - 32
    (root / "training_data/mo2cap2_chunk_0002.hdf5").unlink()
    printed = checked(root, tmp_path, capsys)
    assert f"suggest x_offset={offset}.0" in printed
    assert "Missing chunks: 2" in printed
    assert "Mo2Cap2 weipeng_studio\n  3 usable frames" in printed


def test_check_knows_the_other_folders(h36m, mpii_and_lsp, tmp_path, capsys):
    assert "h36m_test.npz\n  48 usable frames" in checked(h36m, tmp_path, capsys)
    assert "LSP\n  502 labelled photos" in checked(mpii_and_lsp / "lspet", tmp_path, capsys)
    assert "no dataset found" in refusal(main, "check", tmp_path)


def test_report_gives_mean_and_deviation_and_keeps_names_as_text(tmp_path):
    files = [str(tmp_path / f"{seed}.json") for seed in range(3)]
    for file, error in zip(files, (40, 42, 44), strict=True):
        keys = ("MPJPE", "MPJPE/joint/Head", "MPJPE/joint/LeftFoot", "MPJPE/action/Gaming")
        (tmp_path / file).write_text(json.dumps(dict.fromkeys(keys, error)))
    main(
        [
            "report",
            "--model",
            "FMT",
            *files,
            "--model",
            r"_a|<b> $\x$",
            files[0],
            "-o",
            str(tmp_path),
        ]
    )
    tables = re.sub(" +", " ", (tmp_path / "tables.md").read_text())
    assert "lower body joints\n\n| Model | Runs | LeftFoot |" in tables
    assert tables.count("| FMT | 3 | 42.0 ± 2.0 |") == 4
    assert r"| \_a\|\<b\> \$\\x\$ | 1 | 40.0 |" in tables
    assert Image.open(tmp_path / "MPJPE.png").height > 900
    assert "tables.md: not the JSON" in refusal(
        main, "report", "--model", "x", tmp_path / "tables.md"
    )


def test_report_takes_the_halves_from_the_datasets_metainfo(tmp_path):
    metric = EgoPoseError("MPJPE")
    skeleton = skeleton_metainfo("mine", ("root", "tail"), [(0, 1)], lower_body=[1])
    metric.dataset_meta = parse_pose_metainfo(skeleton)
    pose = {"keypoints_3d": np.zeros((1, 2, 3))}
    metric.process(None, [{"pred_instances": pose, "gt_instances": pose}])
    saved = metric.evaluate(1) | MessageHub.get_current_instance().get_info("metric_notes")
    (tmp_path / "mine.json").write_text(json.dumps(saved))
    tables = re.sub(" +", " ", write_report({"mine": [tmp_path / "mine.json"]}, tmp_path))
    assert "upper body joints\n\n| Model | Runs | root |\n" in tables
    assert "lower body joints\n\n| Model | Runs | tail |\n" in tables


def test_the_demo_refuses_bad_flags_before_it_renders(tmp_path):
    assert "from 0 to 3999" in refusal(main, "demo", "--work-dir", tmp_path, "--iters-2d", 4000)
    assert "20 or more, not 19" in refusal(main, "demo", "--work-dir", tmp_path, "--iters", 19)
    assert "must all differ" in refusal(main, "demo", "--work-dir", tmp_path, "--seeds", 1, 1)
    assert not list(tmp_path.iterdir())


def test_a_third_of_the_demos_steps_are_2d_at_any_length(monkeypatch):
    asked = []

    def spy(*_, overrides, seeds):
        asked.append(tuple(overrides.values()))
        return [("fmt", 1.0, 2.0)]

    monkeypatch.setattr("egostan.cli.demo.run_demo", spy)
    for flags in ([], ["--iters", "90"], ["--iters", "90", "--iters-2d", "0"]):
        main(["demo", *flags])
    assert asked == [(4000, 1333), (90, 30), (90, 0)]


def test_a_short_demo_learns_its_frames_better_than_the_mean_pose(tmp_path, monkeypatch):
    """It is scored on its training frames, since carrying over to others takes far longer."""
    monkeypatch.setattr("egostan.experiments.demo.FRAMES", 4)
    characters = {"TrainSet": 6, "ValSet": 1, "TestSet": 1}
    short = {"train_cfg.max_iters": 160, "default_hooks.schedule.iters_2d": 20}
    short |= {"model.backbone.transformer.depth": 1, "train_dataloader.batch_size": 8}
    short["test_dataloader.dataset.split"] = "TrainSet"
    ((_, error, baseline),) = run_demo(tmp_path, ["spatial"], characters, short, seeds=[42])
    assert error < 0.85 * baseline
    assert (tmp_path / "spatial_42/prediction/poses.mp4").is_file()


def test_the_shipped_model_follows_a_new_person(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("egostan.experiments.demo._CLIP_FRAMES", 24)
    main(["demo", "--video", "--work-dir", str(tmp_path)])
    assert int(re.search(r"MPJPE is (\d+) mm", capsys.readouterr().out)[1]) < 80
    assert len((tmp_path / "video/poses.csv").read_text().splitlines()) == 1 + 24 * 16
    assert (tmp_path / "video/poses.mp4").is_file()
    assert Image.open(tmp_path / "video/attention.png").width > 900
    assert safe_open(THIN_WEIGHTS, "np").metadata()["trained_on"] == "rendered data"
    assert THIN_WEIGHTS.stat().st_size < 5e6
    assert "trains nothing" in refusal(main, "demo", "--video", "--iters", 50)
