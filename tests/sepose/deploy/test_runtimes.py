import runpy
import sys

import numpy as np
import pytest
import torch
from mmdet.models import ResNet
from mmpose.apis import inference_topdown

from sepose import InputError, load_model
from sepose.deploy import accelerating, mmpose_model
from sepose.deploy.opening import open_pose_model
from sepose.deploy.tracing import trace
from sepose.loading.configs import read_config
from sepose.motion.inference import runtimes
from tests.sepose.deploy.test_posing import posed
from tests.sepose.motion.jobs.clips import BOX, PHOTO
from tests.support import ROOT, enliven, python


@pytest.fixture
def relu(tmp_path):
    (tmp_path / "relu.onnx").write_bytes(trace(torch.nn.ReLU(), {"x": torch.ones(1)}))
    return tmp_path


@pytest.mark.parametrize("runtime", ["onnxruntime", "openvino"])
def test_crops_on_several_threads_come_back_in_order(runtime, monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    graph = trace(torch.nn.ReLU(), {"x": torch.ones(1, 50)}, free_axes={})
    session = runtimes.open_crop_by_crop(runtimes.compile_for(graph, runtime), runtime)
    batch = torch.randn(40, 50).numpy()
    assert (session(batch)[0] == batch.clip(0)).all()


def test_auto_takes_the_fastest_that_is_installed(monkeypatch):
    assert runtimes.choose_runtime("auto", "cuda") == "torch"
    assert runtimes.choose_runtime("auto", "cpu") == "openvino"
    monkeypatch.setitem(sys.modules, "openvino", None)
    assert runtimes.choose_runtime("auto", "cpu") == "onnxruntime"
    with pytest.raises(InputError, match="pip install openvino"):
        runtimes.choose_runtime("openvino-bfloat16", "cpu")


@pytest.mark.parametrize(
    ("runtime", "tolerance"), [("onnxruntime", 1e-4), ("openvino-bfloat16", 0.03)]
)
def test_a_detectors_backbone_takes_any_size(runtime, tolerance):
    detector = enliven(torch.nn.ModuleDict({"backbone": ResNet(18, base_channels=8)}))
    image = torch.randn(1, 3, 75, 130)
    expected = detector.backbone(image)
    found = accelerating.accelerated_detector(detector, runtime).backbone(image)
    assert isinstance(detector.backbone, ResNet)
    assert not found[0].requires_grad
    for level, exact in zip(found, expected, strict=True):
        assert (level - exact).norm() < tolerance * exact.norm()
    assert sys.modules.get("openvino_telemetry") is None


def test_no_runtime_leaves_an_identifier_for_telemetry(relu, tmp_path, monkeypatch):
    for name in ("ORT_DISABLE_TELEMETRY", "CI", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    script = """
from sepose.motion.inference.runtimes import open_session
for runtime in ("onnxruntime", "openvino"):
    open_session(open("relu.onnx", "rb").read(), runtime)
"""
    python("-c", script, cwd=relu)
    assert not {"microsoft", "intel"} & {path.name.lower() for path in tmp_path.rglob("*")}


def test_a_model_that_no_runtime_can_take_stays_in_torch_unless_one_was_named(monkeypatch):
    monkeypatch.setattr(accelerating, "_HEAD_STEPS", {})
    with pytest.warns(UserWarning, match="PyTorch runs it instead"):
        assert (
            open_pose_model("starter", None, "cpu", steady=False).describe()["runtime"] == "torch"
        )
    with pytest.raises(InputError, match="cannot run SteadyHead"):
        open_pose_model("starter", None, "cpu", "onnxruntime", steady=False)


@pytest.mark.parametrize("runtime", ["onnxruntime", "openvino"])
def test_each_crop_of_a_batch_keeps_its_own_phases(runtime):
    model, crops = enliven(load_model("demo_sepose", device="cpu")), torch.randn(5, 3, 64, 64)
    expected = model(crops, None)
    accelerated = accelerating.accelerated_pose(model, (64, 64), runtime)
    torch.testing.assert_close(accelerated(crops, None), expected, atol=1e-3, rtol=1e-3)
    assert torch.equal(model(crops, None), expected)


def test_a_runtime_that_gives_other_results_is_refused(monkeypatch):
    def mirrored(model, runtime):
        return lambda crops: runtimes.open_session(model, runtime)(crops[..., ::-1].copy())

    monkeypatch.setattr(accelerating, "open_session", mirrored)
    with pytest.raises(InputError, match="differ from PyTorch's"):
        open_pose_model("starter", None, "cpu", "onnxruntime", steady=False)


def test_a_whole_graph_that_gives_other_results_is_refused(tmp_path, monkeypatch):
    def mirrored(compiled, runtime):
        session = runtimes.open_crop_by_crop(compiled, runtime)
        return lambda crops, expected: session(crops[:, :, ::-1].copy(), expected)

    monkeypatch.setenv("SEPOSE_CACHE", str(tmp_path))
    monkeypatch.setattr(mmpose_model, "open_crop_by_crop", mirrored)
    with pytest.raises(InputError, match="differ from PyTorch's"):
        open_pose_model("starter", None, "cpu", "onnxruntime")
    assert not list(tmp_path.iterdir())


def test_ctrl_c_still_works_once_two_openvino_sessions_have_gone(relu):
    script = """
import signal
from sepose.motion.inference.runtimes import open_session
graph = open("relu.onnx", "rb").read()
first, second = (open_session(graph, "openvino") for _ in range(2))
del first, second
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt:
    print("caught")
"""
    assert "caught" in python("-c", script, cwd=relu)


def test_athlete_gives_the_same_in_every_path(tmp_path):
    torch.save(enliven(load_model(read_config("athlete"))).state_dict(), tmp_path / "a.pth")
    exact, whole, unsteady = (
        posed(open_pose_model("athlete", tmp_path / "a.pth", "cpu", runtime, steady=steady))
        for runtime, steady in (("torch", True), ("openvino", True), ("onnxruntime", False))
    )
    (stock,) = inference_topdown(load_model("athlete", tmp_path / "a.pth"), PHOTO, [BOX])
    assert exact[:, :2].std(0).min() > 1, "a constant output would prove nothing"
    assert np.median(np.abs(whole - exact)) < 0.01
    assert np.median(np.abs(unsteady[:, :2] - stock.pred_instances.keypoints[0])) < 0.01


def test_the_precision_benchmark_scores_each_precision(coco, checkpoint, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", "demo_stock", str(checkpoint), str(coco)])
    runpy.run_path(ROOT / "benchmarks/precision.py", run_name="__main__")
    rows = [line.split("|")[1].strip() for line in capsys.readouterr().out.splitlines()[-3:]]
    assert rows == ["float32", "bfloat16", "int8"]
