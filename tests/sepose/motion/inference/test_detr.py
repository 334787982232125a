import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from sepose import InputError
from sepose.deploy.opening import open_detector
from sepose.motion.inference.detr import Detr
from tests.sepose.motion.inference.weights import write_thin_detr


@pytest.mark.parametrize(
    ("size", "resized"),
    [((1920, 1080), (800, 448)), ((384, 416), (384, 416)), ((40, 160), (160, 640))],
)
def test_an_image_is_shrunk_to_fit_or_enlarged_a_little(size, resized):
    def network(images, places):
        assert images.shape[2:0:-1] == resized
        boxes = np.array([[0.5, 0.75, 0.5, 1], [0.5, 0.5, 0.1, 0.1]])
        return boxes, np.array([[0, 0.4, 0, 0.6], [0, 0.4, 0.6, 0]])

    width, height = size
    found = Detr(network, {})(np.zeros((height, width, 3), np.uint8))
    assert found.tolist() == [[width / 4, height / 4, 3 * width / 4, height, 0.4]]


def test_weights_from_a_file_run_and_damaged_ones_are_named(tmp_path):
    path = tmp_path / "model.safetensors"
    write_thin_detr(path)
    detect = open_detector("detr", path, "cpu", "onnxruntime")
    assert detect(np.zeros((90, 120, 3), np.uint8)).shape == (12, 5)
    assert detect.describe() == {"detector": "detr", "detector_checkpoint": str(path)}
    whole = path.read_bytes()
    save_file({k: v for k, v in load_file(path).items() if "layernorm" not in k}, path)
    for content in (path.read_bytes(), whole[:-99], b""):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"model\.safetensors: it is damaged, or not DETR's"):
            open_detector("detr", path, "cpu", "onnxruntime")
