import json
import re
from html.parser import HTMLParser

import numpy as np
import pytest
import torch

from sepose.cli import main
from sepose.evaluation.disturbances import MODES
from sepose.loading.checkpoints import read_checkpoint
from tests.support import refusal, run

AWKWARD = "<script>alert(1)</script> & $\\x$ {{ 7 * 7 }} | é"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture(scope="module")
def compared(coco, checkpoint, tmp_path_factory):
    folder = tmp_path_factory.mktemp("compared")
    models = ["--model", AWKWARD, "demo_stock", checkpoint]
    models += ["--model", "ours", "demo_sepose", checkpoint]
    run("compare", *models, "--data-root", coco, "-o", folder)
    return folder


def test_the_figures_are_those_of_sepose_test(compared, coco, checkpoint, tmp_path):
    flags = ("--data-root", coco, "--work-dir", tmp_path, "--out", tmp_path / "m.json")
    run("test", "demo_stock", checkpoint, *flags)
    expected = json.loads((tmp_path / "m.json").read_text())
    report = json.loads((compared / "compare.json").read_text())
    stock, ours = report["models"]
    assert (report["version"], report["data"]["notes"]) == (1, [])
    assert stock["accuracy"]["PCK"]["value"] == pytest.approx(100 * expected["PCK"])
    assert {column.split("(")[0] for column in stock["ee"]} == set(MODES)
    for column in ("circular(1,1)", "window(1,1)", "window(1-8)"):
        figures = stock["ee"][column]
        assert figures["mean"]["value"] == pytest.approx(expected[f"EE/{column}/mean"], rel=1e-4)
        assert figures["p95"] == pytest.approx(expected[f"EE/{column}/p95"], rel=1e-4)
        assert figures["mean"]["low"] < figures["mean"]["value"] < figures["mean"]["high"]
        assert np.mean(figures["joints"]) == pytest.approx(figures["mean"]["value"], rel=1e-4)
    assert ours["ee"]["circular(1-8)"]["p95"] < 0.001
    assert ours["minus_first"]["circular(1,1)"]["high"] < 0
    assert [point["shift"] for point in stock["curves"]["window"]] == list(range(1, 9))
    fixed = report["fixed_pose"]["ee"]["window(1,1)"]
    assert fixed["median"] == pytest.approx(2**0.5, abs=1e-3)
    assert expected["EE/window(1,1)/fixed_pose_mean"] == pytest.approx(2**0.5, abs=1e-3)


def test_the_page_is_self_contained_and_names_stay_text(compared):
    page = Page((compared / "compare.html").read_text(encoding="utf-8"))
    assert {AWKWARD, "fixed pose"} <= set(page.texts)
    assert "script" not in dict(page.tags)
    links = [value for _, tag in page.tags for key, value in tag.items() if key in ("src", "href")]
    assert links
    assert all(re.match("data:|#", link) for link in links)
    frames = [tag for _, tag in page.tags if tag.get("class") == "frame"]
    assert len(frames) == 4 * 2 * 9  # people, models and shifts


def test_a_model_of_another_skeleton_is_noted_on_a_page_with_no_photos(coco, checkpoint, tmp_path):
    weights = read_checkpoint(checkpoint)["state_dict"]
    meta = {"dataset_meta": {"keypoint_id2name": {0: "nose", 1: "tail"}}}
    torch.save({"state_dict": weights, "meta": meta}, tmp_path / "cat.pth")
    flags = ("--data-root", coco, "--modes", "subpixel", "-o", tmp_path, "--no-photos")
    run("compare", "--model", "cat", "demo_stock", tmp_path / "cat.pth", *flags)
    page = (tmp_path / "compare.html").read_text("utf-8")
    assert "its joint 1 is tail, not left_eye" in page
    assert "image/jpeg" not in page


def test_bad_input_is_named_before_the_run(compared, coco, checkpoint, tmp_path):
    def message(*rest):
        model = ("--model", "a", "demo_stock", checkpoint)
        return refusal(main, "compare", *model, "--data-root", coco, "-o", tmp_path, *rest)

    assert "exists already" in message("-o", compared)
    assert "both named 'a'" in message("--model", "a", "demo_sepose", checkpoint)
    assert "none.pth: no such" in message("--model", "b", "demo_sepose", "none.pth")
    assert "does not fit" in message("--model", "b", "sepose_res18_lsp", checkpoint)
    for other in ("athlete", "starter"):
        assert "does not give the 17 joints" in message("--model", "b", other, other)
    assert "--people must be" in message("--people", "0")
    assert not list(tmp_path.iterdir())
