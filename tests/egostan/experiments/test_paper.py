import json
import re
import shutil
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from egostan.cli import main
from egostan.datasets.windows import FrameSequence
from egostan.engine.optimizers import orthogonalised
from egostan.experiments.paper import published, runs, tables, thin
from egostan.experiments.paper.frames import read_frames
from egostan.experiments.variants import VARIANTS
from sepose import cli
from sepose.loading.configs import read_config
from tests.egostan.reduced import reduced
from tests.support import refusal

SHORT = ["--seeds", "1", "--steps", "4", "--shared-steps", "2"]


@pytest.fixture(autouse=True)
def _small(monkeypatch):
    monkeypatch.setattr(runs, "CHARACTERS", {"TrainSet": 1, "ValSet": 1, "TestSet": 2})
    monkeypatch.setattr(runs, "FRAMES", 15)
    monkeypatch.setattr(published, "LENGTHS", (3, 5))
    monkeypatch.setattr(published, "SKIPS", (5,))
    monkeypatch.setattr(published, "GRID", {5: (39.5, 40.4)})
    monkeypatch.setattr(thin, "BATCH", 4)
    monkeypatch.setattr(thin, "INTERVAL", 2)


def paper(folder, *flags):
    main(["paper", "--work-dir", str(folder), *map(str, flags)])
    return re.sub(" +", " ", (folder / "tables.md").read_text())


def test_the_tables_give_what_sepose_test_measures_beside_the_papers(tmp_path, capsys):
    text = paper(tmp_path, *SHORT, "--variants", "fmt", "dual_branch")
    run, saved = tmp_path / "fmt_1", tmp_path / "tested.json"
    capsys.readouterr()
    cli.main(
        ["test", str(run / "config.py"), str(run / "weights.safetensors"), "--out", str(saved)]
    )
    assert "lower_body" not in capsys.readouterr().out
    tested = json.loads(saved.read_text())
    assert tested["lower_body/LeftFoot"] == 1
    assert json.loads((run / "metrics.json").read_text()) == pytest.approx(tested, rel=1e-3)
    assert "| Model | Runs | all | upper | lower | hidden | seen |" in text
    assert "| Dual-branch (paper) | | 65.7 |" in text
    assert re.search(r"\| 5 \| [\d.]+ \(39.5\) \| [\d.]+ \(40.4\) \|", text)
    assert "other --thin or --shared-steps" in refusal(main, "paper", "--work-dir", tmp_path)


def test_an_interrupted_run_ends_as_an_unbroken_one_does(tmp_path, monkeypatch):
    flags = [*SHORT, "--variants", "slice", "--no-grid"]
    whole, steps, loss = paper(tmp_path / "whole", *flags), [], thin._loss

    def interrupted_once(*arguments):
        steps.append(None)
        if len(steps) == 6:  # the encoder has had 2, and Slice 3
            raise KeyboardInterrupt
        return loss(*arguments)

    monkeypatch.setattr(thin, "_loss", interrupted_once)
    with pytest.raises(SystemExit):
        paper(tmp_path / "broken", *flags)
    assert paper(tmp_path / "broken", *flags) == whole
    assert len(steps) == 8
    first, second = (load_file(file) for file in tmp_path.glob("*/slice_1/weights.safetensors"))
    torch.testing.assert_close(first, second)


def test_a_real_folder_trains_from_end_to_end_and_only_once(xregopose, tmp_path, monkeypatch):
    small = reduced("egostan_res101_xregopose", xregopose, tmp_path)
    small.train_cfg.max_epochs, small.default_hooks.schedule.iters_2d = 1, 1
    monkeypatch.setattr(runs, "read_config", lambda _: deepcopy(small))
    flags = [xregopose, "--seeds", 1, "--variants", "direct", "--no-grid"]
    monkeypatch.setattr(published, "WINDOW", (5, 0))
    text = paper(tmp_path, *flags)
    assert "| Direct | 1 |" in text
    assert list(tmp_path.glob("direct_1/best_*.pth"))
    monkeypatch.setattr(runs, "train_and_test", None)
    assert paper(tmp_path, *flags) == text
    assert "add --thin" in refusal(main, "paper", xregopose, "--steps", 5)
    assert "no such data folder" in refusal(main, "paper", tmp_path / "absent")


@pytest.mark.parametrize("variant", ["slice", "avg", "spatial", "direct", "dual_branch"])
def test_each_variant_is_its_shipped_config(variant):
    cfg, shipped = (read_config(f"egostan_res101_xregopose{end}") for end in ("", f"_{variant}"))
    cfg.merge_from_dict(VARIANTS[variant])
    assert (cfg.model, cfg.train_dataloader) == (shipped.model, shipped.train_dataloader)


def test_a_window_spans_neither_a_gap_nor_two_people(xregopose, tmp_path):
    root = shutil.copytree(xregopose, tmp_path / "copy")
    next(root.glob("TrainSet/figure_000/*/*/json/*000004.json")).unlink()
    dataset = reduced("egostan_res101_xregopose", root, tmp_path).train_dataloader.dataset
    dataset.indices = None
    frames = read_frames(dataset, tmp_path / "frames.npz")
    rows = frames.windows(np.array([2, 4, 8, 10]), length=3, skip=1)
    assert rows.tolist() == [[0, 0, 2], [3, 3, 4], [4, 6, 8], [9, 9, 10]]


def test_hiding_worked_by_hand():
    hidden = np.array([[0, 1, 1, 1, 0, 0], [0, 0, 0, 0, 0, 1], [np.nan] * 6]).T
    sequence = FrameSequence(Path(), np.arange(6), *[None] * 4, hidden=hidden)
    figures = re.findall(r"\d+%?", tables.hiding([sequence], length=2, skip=1))
    assert figures == ["38%", "2", "3", "67%"]


@pytest.mark.parametrize("shape", [(6, 20), (20, 6)])
def test_muons_step_is_near_the_polar_factor(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    assert torch.linalg.matrix_norm(orthogonalised(matrix) - left @ right, 2) < 0.35
