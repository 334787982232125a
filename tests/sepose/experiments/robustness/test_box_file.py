import json

import pytest

from sepose import InputError
from sepose.experiments.robustness.boxes import read_boxes

BOX = {"image_id": 7, "category_id": 1, "bbox": [10, 20, 30, 40], "score": 0.5}
DOG = {**BOX, "category_id": 18}


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ([BOX, DOG], "utf-8"),
        ([BOX, DOG], "utf-8-sig"),
        ([BOX, DOG], "utf-16"),
        ([{**BOX, "image_id": "0007"}], "utf-8"),
        ({"annotations": [BOX, {**BOX, "iscrowd": 1}]}, "utf-8"),
        ({"annotations": [BOX, DOG], "categories": [{"id": 18, "name": "Person"}]}, "utf-8"),
    ],
)
def test_every_form_gives_the_one_person(content, encoding, tmp_path):
    (tmp_path / "b.json").write_text(json.dumps(content), encoding)
    boxes = read_boxes(tmp_path / "b.json")
    assert {key: value.tolist() for key, value in boxes.items()} == {7: [[10, 20, 40, 60, 0.5]]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a COCO-format file"),
        ("{}", "no entry 'annotations'"),
        (json.dumps([BOX, {**BOX, "bbox": [1, 2, 3]}]), "box 2 is unusable"),
        (json.dumps([{**BOX, "bbox": [1, 2, -3, 4]}]), "negative"),
        (json.dumps([{**BOX, "score": float("nan")}]), "not finite"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(text, cause, tmp_path):
    (tmp_path / "b.json").write_text(text)
    with pytest.raises(InputError, match=f"b.json: .*{cause}"):
        read_boxes(tmp_path / "b.json")
