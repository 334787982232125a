import json

import torch

from sepose.cli import main
from sepose.experiments.bench import job, pairs
from sepose.experiments.shared import timing
from tests.support import refusal, run


def test_each_pair_runs_and_is_reported(tmp_path, capsys, monkeypatch):
    """With thin models. No time is asserted."""
    monkeypatch.setattr(pairs, "OURS", "demo_sepose")
    monkeypatch.setattr(pairs, "STOCK", "demo_stock")
    monkeypatch.setattr(job, "_MATRIX_SIDE", 64)
    run("bench", "--rounds", 1, "--json", tmp_path / "bench.json")
    report, printed = json.loads((tmp_path / "bench.json").read_text()), capsys.readouterr().out
    assert (report["version"], len(report["rows"])) == (1, 7)
    for row in report["rows"]:
        assert row["name"] in printed
    assert "exists already" in refusal(main, "bench", "--json", tmp_path / "bench.json")
    assert "no such video" in refusal(main, "bench", "--video", tmp_path / "absent.mp4")


def test_ratios_are_taken_round_by_round_for_each_unit_after_a_warm_up(monkeypatch):
    monkeypatch.setattr(timing, "_seconds", lambda work: work())
    ours, peer = iter([99, 2, 8, 12]).__next__, iter([99, 4, 1, 3]).__next__
    (row,) = job._measured(pairs.Pair("scripted", ours, peer, units=(2, 1)), 3, "cpu")
    assert row["ours"] == {"median": 4000, "least": 1000, "most": 6000}
    assert row["ratio"] == {"median": 2, "least": 0.25, "most": 4}


def test_peak_memory_by_hand():
    def work():
        torch.zeros(1000)
        return torch.zeros(500) + torch.zeros(500)

    assert job._peak_bytes(work, "cpu") == 3 * 500 * 4
