import json

import numpy as np
import pytest
from mmpose.apis import inference_topdown
from PIL import Image

from sepose import load_model
from sepose.cli import main
from sepose.evaluation.accuracy import customary_accuracy
from tests.support import refusal, run


@pytest.fixture
def labelled_boxes(coco):
    people = json.loads((coco / "annotations/person_keypoints_val2017.json").read_text())
    return [
        {"image_id": p["image_id"], "bbox": p["bbox"], "score": 1} for p in people["annotations"]
    ]


@pytest.fixture
def arguments(coco, checkpoint, tmp_path):
    def with_boxes(boxes):
        (tmp_path / "boxes.json").write_text(json.dumps(boxes))
        model = ("--model", "_$^$", "demo_sepose", checkpoint)
        flags = ("--boxes", tmp_path / "boxes.json", "--data-root", coco, "-o", tmp_path)
        return ("robustness", *model, *flags, "--noise", 20, "--overwrite")

    return with_boxes


def test_the_labelled_boxes_leave_no_gap_and_noise_moves_the_accuracy(
    arguments, labelled_boxes, tmp_path
):
    run(*arguments(labelled_boxes))
    (model,) = json.loads((tmp_path / "robustness.json").read_text())["models"]
    assert model["labelled"]["PCK"] > 0
    assert model["gap"]["PCK"] == {"value": 0, "low": 0, "high": 0}
    clean, noisy = model["noise_curve"]
    assert noisy["PCK"] != clean["PCK"] == model["labelled"]["PCK"]
    assert Image.open(tmp_path / "box_noise.png").width > 500


def test_accuracy_in_other_boxes_is_that_of_mmposes_inference(
    arguments, labelled_boxes, coco, checkpoint, tmp_path
):
    for box in labelled_boxes:
        x, y, width, height = box["bbox"]
        box["bbox"] = [x - 0.3 * width, y, 1.3 * width, 1.3 * height]
    run(*arguments(labelled_boxes))
    (report,) = json.loads((tmp_path / "robustness.json").read_text())["models"]

    model, correct = load_model("demo_sepose", checkpoint), []
    people = json.loads((coco / "annotations/person_keypoints_val2017.json").read_text())
    for person, box in zip(people["annotations"], labelled_boxes, strict=True):
        photo = str(coco / f"val2017/{person['image_id']:012d}.jpg")
        (found,) = inference_topdown(model, photo, [box["bbox"]], bbox_format="xywh")
        truth = np.reshape(person["keypoints"], (17, 3))
        distance = np.linalg.norm(found.pred_instances.keypoints[0] - truth[:, :2], axis=1)
        correct.append(np.where(truth[:, 2], distance < 0.1 * max(person["bbox"][2:]), np.nan))
    assert report["detected"]["PCK"] == pytest.approx(100 * np.nanmean(correct, 0).mean())
    assert report["gap"]["PCK"]["value"] != 0


def test_only_mpiis_metric_is_called_pckh():
    assert customary_accuracy({"Head PCK": 99, "Shoulder PCK": 95, "PCK": 93}) == ("PCKh", 93)
    assert customary_accuracy({"Head PCK": 0.99, "Sho PCK": 0.95, "PCK": 0.93}) is None


def test_missed_people_count_as_wrong(arguments, labelled_boxes, tmp_path):
    unsure = [{**box, "score": 0.2} for box in labelled_boxes[:3]]
    elsewhere = [{**box, "bbox": [0, 0, 9, 9]} for box in labelled_boxes[3:]]
    run(*arguments(unsure + elsewhere), "--dataset", "sepose_res50_coco")
    report = json.loads((tmp_path / "robustness.json").read_text())
    (model,) = report["models"]
    assert report["boxes"]["missed_people"] == 6
    assert model["detected"] == {"AP": 0, "PCK": 0}
    assert model["gap"]["PCK"]["value"] == model["labelled"]["PCK"] > 0


def test_boxes_for_another_dataset_are_refused(arguments):
    message = refusal(main, *arguments([{"image_id": 999, "bbox": [0, 0, 9, 9]}]))
    assert "boxes.json: none of its person boxes" in message
