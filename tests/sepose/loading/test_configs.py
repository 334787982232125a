import numpy as np
import pytest
import torch
from mmpose.apis import MMPoseInferencer, inference_topdown

from sepose import InputError, load_model
from sepose.loading.configs import SHIPPED, find_config, read_config
from sepose.synthetic.coco import render_photo
from tests.support import enliven

NAMES = [
    path.stem for pattern in ("sepose_*", "steady_*", "demo_*") for path in SHIPPED.glob(pattern)
]


@pytest.mark.parametrize("name", sorted(NAMES))
def test_every_config_agrees_with_itself_and_predicts(name):
    cfg = read_config(name)
    codec = cfg.model.head.decoder
    train, test = cfg.train_dataloader.dataset.pipeline, cfg.test_dataloader.dataset.pipeline
    assert train[-2].encoder == codec
    assert train[-3].input_size == test[-2].input_size == codec.input_size

    model = load_model(name, device="cpu")
    (person,) = inference_topdown(model, render_photo(np.random.default_rng(0))[0])
    assert person.pred_instances.keypoints.shape == (1, model.dataset_meta["num_keypoints"], 2)
    assert person.pred_instances.keypoint_scores.max() > 0  # a broken map scores 0


@pytest.mark.parametrize("name", ["demo_sepose", "sepose_res50_mpii", "paper/lsp/ours"])
def test_mmposes_inferencer_gives_our_keypoints(name, tmp_path):
    model, photo = enliven(load_model(name)), render_photo(np.random.default_rng(0))[0]
    torch.save({"state_dict": model.state_dict()}, tmp_path / "w.pth")
    files = map(str, (find_config(name), tmp_path / "w.pth"))
    ((person,),) = next(MMPoseInferencer(*files, det_model="whole_image")(photo))["predictions"]
    expected = inference_topdown(model, photo)[0].pred_instances.keypoints[0]
    assert np.allclose(person["keypoints"], expected, atol=0.01)


def test_an_unknown_name_lists_similar_ones():
    with pytest.raises(InputError, match=r"sepose_res51: no such config.*sepose_res50_coco"):
        load_model("sepose_res51")


def test_an_unusable_device_is_named():
    with pytest.raises(InputError, match="device gpu: cannot use it"):
        load_model("demo_sepose", device="gpu")
