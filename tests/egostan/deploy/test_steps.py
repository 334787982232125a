import cv2
import numpy as np
import onnxruntime
import pytest
import torch

from egostan import PoseStream
from sepose import load_model
from sepose.deploy.exporting import export
from tests.egostan.reduced import reduced
from tests.support import enliven, run


@pytest.mark.parametrize("with_data", [False, True])
def test_the_two_graphs_stream_as_pytorch_does(with_data, xregopose, tmp_path):
    torch.manual_seed(0)
    model = enliven(load_model("egostan_demo", device="cpu"))
    torch.save(model.state_dict(), tmp_path / "weights.pth")
    data = ("--data-root", xregopose) if with_data else ()
    run("export", "egostan_demo", tmp_path / "weights.pth", "-o", tmp_path / "ego.onnx", *data)
    encode, fuse = (
        onnxruntime.InferenceSession(tmp_path / f"ego_{step}.onnx") for step in ("encode", "fuse")
    )
    crops = np.random.default_rng(0).integers(0, 255, (3, 64, 64, 3), np.uint8)
    frames = np.zeros((3, 800, 1280, 3), np.uint8)
    frames[:, :, 180:1120] = [cv2.resize(crop, (940, 800)) for crop in crops]
    crops = [cv2.resize(f[:, 180:1120], (64, 64), interpolation=cv2.INTER_AREA) for f in frames]
    stream = PoseStream(model)
    first, _, last = map(stream, frames)
    (features,) = encode.run(None, {"crops": np.array(crops)})
    (pose,) = fuse.run(None, {"features": features[None]})
    assert np.abs(first - last).max() > 2e-4
    np.testing.assert_allclose(pose[0], last, atol=1e-5)


@pytest.mark.parametrize("variant", ["avg", "dual_branch", "martinez", "temporal"])
def test_the_variants_export(variant, xregopose, tmp_path):
    cfg = reduced(f"egostan_res101_xregopose_{variant}", xregopose, tmp_path)
    model = enliven(load_model(cfg, device="cpu"))
    model.head.heatmap_layers[-1].weight.data *= 0.01  # or the sigmoid's flat top ties its peaks
    if variant == "martinez":
        model.head.lifter.blocks.expand_conv.norm.num_batches_tracked += 1  # as if it had trained
    assert "a_fuse.onnx" in export(model, tmp_path / "a.onnx", [], overwrite=False)
