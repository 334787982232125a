"""If these fail after a change to blaze's modules or configs, run tools/trace_graphs.py."""

import numpy as np
import onnx
import pandas as pd
import pytest
from mmpose.apis import inference_topdown

from sepose import load_model
from sepose.deploy.exporting import export, rendered_crops
from sepose.deploy.model_facts import facts_of
from sepose.deploy.opening import open_pose_model
from sepose.motion.inference.onnx_file import _facts_in
from sepose.motion.media.images import write_image
from sepose.shipped import SHIPPED_GRAPHS
from sepose.synthetic.walk import render_walk
from tests.support import run

IMAGE, BOX = render_walk(2.2)[0], np.array([430.0, 60, 730, 390])


def posed(model):
    return model(IMAGE, BOX[None], np.zeros(1), np.full((1, 23, 2), np.nan))[0]


@pytest.mark.parametrize("name", SHIPPED_GRAPHS)
def test_the_shipped_graph_gives_what_the_modules_give(name):
    model = load_model(name, device="cpu")
    model.cfg.test_dataloader.dataset.pipeline[-2].type = "TopdownAffine"  # linear, as on video
    (result,) = inference_topdown(model, IMAGE, [BOX])
    found, pose = result.pred_instances, posed(open_pose_model(name, device="cpu"))
    assert np.median(found.keypoint_scores) > 0.8
    np.testing.assert_allclose(pose[:, :2], found.keypoints[0], atol=0.1)
    np.testing.assert_allclose(pose[:, 2], found.keypoint_scores[0], atol=0.005)
    zoom = result.input_scale[0] / 256
    np.testing.assert_allclose(pose[:, 3], zoom * found.keypoint_depths[0], atol=0.2)
    stored, facts = _facts_in(onnx.load(SHIPPED_GRAPHS[name]), name), facts_of(model)
    assert vars(stored) == vars(facts) | {"links": list(map(list, facts.links))}


def test_an_export_and_every_runtime_keep_the_depths(tmp_path):
    crops = rendered_crops((256, 256), 3)
    export(load_model("blaze", device="cpu"), tmp_path / "blaze.onnx", crops, overwrite=False)
    shipped = posed(open_pose_model("blaze", device="cpu"))
    for model, runtime in ((tmp_path / "blaze.onnx", "openvino"), ("blaze", "torch")):
        pose = posed(open_pose_model(model, device="cpu", runtime=runtime))
        np.testing.assert_allclose(pose, shipped, atol=0.02)


def test_mmposes_own_pipeline_gives_the_depths_to_the_table(tmp_path):
    write_image(tmp_path / "a.png", IMAGE)
    flags = ("--model", "blaze", "--runtime", "torch", "--no-steady", "--no-overlay")
    run("predict", tmp_path / "a.png", "-o", tmp_path, "--box", *BOX, *flags)
    piped = pd.read_csv(tmp_path / "keypoints.csv")[["x", "y", "score", "z"]].to_numpy()
    shipped = posed(open_pose_model("blaze", device="cpu"))
    assert (np.nanmedian(np.abs(piped - shipped), 0) < 2).all()
