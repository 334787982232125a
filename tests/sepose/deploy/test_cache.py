import os

import numpy as np
import pytest
import torch

from sepose import load_model
from sepose.deploy import cache, mmpose_model
from sepose.deploy.opening import open_pose_model
from sepose.loading.configs import SHIPPED
from tests.sepose.deploy.test_posing import posed
from tests.support import enliven, python

ENTRY = cache.Entry({"a": "é\n"}, {}, b"compiled\n" * 9)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SEPOSE_CACHE", str(tmp_path / "mon caché"))
    return cache.folder()


def test_any_damage_is_a_miss(folder):
    cache.store("a", ENTRY)
    (path,) = folder.iterdir()
    whole = path.read_bytes()
    assert cache.fetch("a") == ENTRY
    for place in range(len(whole)):
        for damaged in (whole[:place], whole[:place] + b"\xff" + whole[place + 1 :]):
            path.write_bytes(damaged)
            assert cache.fetch("a") is None


def test_a_folder_that_cannot_be_written_is_no_error(folder):
    folder.parent.touch()
    cache.store("a", ENTRY)
    assert cache.fetch("a") is None


def test_the_models_used_longest_ago_go_first(folder, monkeypatch):
    monkeypatch.setattr(cache, "KEPT", 2)
    for time, key in enumerate("ab"):
        cache.store(key, ENTRY)
        os.utime(folder / f"{key}.model", (time, time))
    cache.fetch("a")
    cache.store("c", ENTRY)
    assert sorted(path.stem for path in folder.iterdir()) == ["a", "c"]


def test_a_change_to_a_base_config_or_to_the_weights_converts_again(folder, tmp_path, monkeypatch):
    base, config, weights = (tmp_path / name for name in ("base.py", "a.py", "a.pth"))
    base.write_text(f"_base_ = [{str(SHIPPED / 'demo_stock.py')!r}]\nmin_score = 0.3")
    config.write_text("_base_ = ['./base.py']")
    state = enliven(load_model(config)).state_dict()
    torch.save(state, weights)
    first = posed(open_pose_model(config, weights, runtime="onnxruntime"))
    with monkeypatch.context() as patch:
        patch.delattr(mmpose_model, "load_top_down")
        assert np.array_equal(posed(open_pose_model(config, weights, runtime="onnxruntime")), first)
    base.write_text(base.read_text().replace("0.3", "0.4"))
    assert open_pose_model(config, weights, runtime="onnxruntime").min_score == 0.4
    state["head.final_layer.bias"] += 1
    torch.save(state, weights)
    scores = posed(open_pose_model(config, weights, runtime="onnxruntime"))[:, 2]
    assert np.median(scores - first[:, 2]) == pytest.approx(1, abs=0.01)


def test_a_second_run_imports_no_torch_and_agrees_with_torch():
    exact = posed(open_pose_model("starter", runtime="torch"), expected=(90, 90))
    assert posed(open_pose_model("starter"), expected=(90, 90)) == pytest.approx(exact, abs=0.01)
    script = """
import sys, numpy as np
from sepose.deploy.opening import open_pose_model
image = np.zeros((99, 99, 3), np.uint8)
open_pose_model("starter", device="cpu")(image, np.array([[0, 0, 9, 9]]), [0], np.zeros((1, 14, 2)))
print(sorted({"torch", "mmengine", "mmpose", "mmdet", "onnx"} & set(sys.modules)))
"""
    assert python("-c", script).strip() == "[]"
