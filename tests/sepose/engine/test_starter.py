import numpy as np
from mmpose.apis import inference_topdown
from safetensors import safe_open

from sepose import load_model
from sepose.datasets.lsp import JOINTS, LSPDataset
from sepose.engine.checkpoints import STARTER_WEIGHTS
from sepose.synthetic.coco import COCO_JOINTS
from tests.sepose.video import clips
from tests.support import real_data


def test_it_is_small_and_finds_a_figure_that_it_has_never_seen():
    assert STARTER_WEIGHTS.stat().st_size <= 30e6
    assert safe_open(STARTER_WEIGHTS, "np").metadata() == {"version": "1"}
    (result,) = inference_topdown(load_model("starter"), clips.PHOTO, [clips.BOX])
    found = result.pred_instances.keypoints[0]
    assert found.shape == (14, 2)
    truth = clips.JOINTS[[COCO_JOINTS.index(name) for name in JOINTS[:12]]]
    # The figure has no face, so its left and right may be swapped.
    nearest = np.linalg.norm(found[:12, None] - truth, axis=-1).min(0)
    assert np.median(nearest) < 0.06 * np.ptp(truth, axis=0).max()


def test_it_is_accurate_on_real_photos():
    model, correct = load_model("starter"), []
    people = LSPDataset(data_root=str(real_data("lspet")), photos=(-40, -1), test_mode=True)
    for person in map(people.get_data_info, range(len(people))):
        (result,) = inference_topdown(model, person["img_path"], person["bbox"])
        errors = np.linalg.norm(result.pred_instances.keypoints - person["keypoints"], axis=-1)
        limit = 0.1 * np.ptp(person["bbox"].reshape(2, 2), axis=0).max()
        correct += list(errors[person["keypoints_visible"] > 0] < limit)
    assert np.mean(correct) > 0.6
