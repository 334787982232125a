import sys

import pytest
import torch
from mmdet.models import ResNet

from sepose import InputError, Predictor
from sepose.deploy import accelerating, runtimes
from tests.support import enliven


def test_auto_takes_the_fastest_that_is_installed(monkeypatch):
    assert runtimes.choose_runtime("auto", "cuda") == "torch"
    for fastest in ("openvino", "onnxruntime"):
        assert runtimes.choose_runtime("auto", "cpu") == fastest
        monkeypatch.setitem(sys.modules, fastest, None)
    assert runtimes.choose_runtime("auto", "cpu") == "torch"
    with pytest.raises(InputError, match="`fast` extra"):
        runtimes.choose_runtime("openvino-float32", "cpu")


@pytest.mark.parametrize("runtime", ["onnxruntime", "openvino-float32"])
def test_a_detectors_backbone_takes_any_size(runtime):
    detector = enliven(torch.nn.ModuleDict({"backbone": ResNet(18, base_channels=8)}))
    image = torch.randn(1, 3, 75, 130)
    expected = detector.backbone(image)
    accelerating.accelerate_detector(detector, runtime)
    found = detector.backbone(image)
    assert not found[0].requires_grad
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=1e-3)
    assert sys.modules.get("openvino_telemetry") is None


def test_a_model_that_no_runtime_can_take_stays_in_torch_unless_one_was_named(monkeypatch):
    monkeypatch.setattr(accelerating, "_PLAIN_HEADS", ())
    with pytest.warns(UserWarning, match="PyTorch runs it instead"):
        assert Predictor(device="cpu").describe(detecting=False)["runtime"] == "torch"
    with pytest.raises(InputError, match="cannot run SteadyHead"):
        Predictor(device="cpu", runtime="onnxruntime")
