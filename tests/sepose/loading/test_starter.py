import numpy as np
from mmpose.apis import inference_topdown
from safetensors import safe_open

from sepose import load_model
from sepose.datasets.lsp import LSPDataset
from sepose.motion.skeleton import LSP_JOINTS as JOINTS
from sepose.shipped import SHIPPED_WEIGHTS
from sepose.synthetic.coco import COCO_JOINTS, render_photo
from tests.support import real_data


def test_its_file_is_small_and_has_a_version():
    assert SHIPPED_WEIGHTS["starter"].stat().st_size <= 30e6
    assert safe_open(SHIPPED_WEIGHTS["starter"], "np").metadata() == {"version": "1"}


def test_it_finds_rendered_figures_although_it_has_seen_only_photos():
    model, random, errors = load_model("starter"), np.random.default_rng(0), []
    for photo, joints in (render_photo(random) for _ in range(12)):
        (result,) = inference_topdown(model, photo, [np.r_[joints.min(0), joints.max(0)]])
        (found,) = result.pred_instances.keypoints
        assert found.shape == (14, 2)
        truth = joints[[COCO_JOINTS.index(name) for name in JOINTS[:12]]]
        guesses = np.stack(np.broadcast_arrays(found[:12], joints.mean(0)))
        errors.append(np.linalg.norm(guesses - truth, axis=-1) / np.ptp(joints, axis=0).max())
    starter, blind = (np.array(errors) < 0.1).mean((0, 2))
    assert starter > 0.5 > 0.2 > blind


def test_it_is_accurate_on_real_photos():
    model, correct = load_model("starter"), []
    people = LSPDataset(data_root=str(real_data("lspet")), photos=(-40, -1), test_mode=True)
    for person in map(people.get_data_info, range(len(people))):
        (result,) = inference_topdown(model, person["img_path"], person["bbox"])
        errors = np.linalg.norm(result.pred_instances.keypoints - person["keypoints"], axis=-1)
        limit = 0.1 * np.ptp(person["bbox"].reshape(2, 2), axis=0).max()
        correct += list(errors[person["keypoints_visible"] > 0] < limit)
    assert np.mean(correct) > 0.6
