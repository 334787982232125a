"""Reading person boxes from a COCO results or annotation file."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np

from sepose.errors import MALFORMED, InputError, blaming
from sepose.training.labels.coco import plain_id

MAX_BYTES = 1 << 30
_COCO_PERSON = 1


def read_boxes(path: str | Path) -> dict[int | str, np.ndarray]:
    """The (N, 5) person boxes of each image, under its `plain_id`."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path}: no such file of boxes")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: a file of boxes may hold at most 1 GiB")
    with blaming(path, "not a COCO-format file of boxes", (*MALFORMED, AttributeError)):
        content = json.loads(path.read_bytes())
        entries, person = content, _COCO_PERSON
        if isinstance(content, dict):
            entries = content["annotations"]
            categories = content.get("categories", [])
            person = next((c["id"] for c in categories if c["name"].lower() == "person"), person)
        entries = list(entries)
    boxes = defaultdict(list)
    for number, entry in enumerate(entries, 1):
        with blaming(path, f"box {number} is unusable", (*MALFORMED, AttributeError)):
            if int(entry.get("category_id", person)) != int(person) or entry.get("iscrowd"):
                continue
            if not isinstance(entry["bbox"], list) or len(entry["bbox"]) != 4:
                raise ValueError("its bbox is not [x, y, width, height]")
            x, y, width, height, score = map(float, [*entry["bbox"], entry.get("score", 1)])
            if not np.isfinite([x, y, width, height, score]).all() or min(width, height) < 0:
                raise ValueError("a number is not finite, or a size is negative")
            boxes[plain_id(entry["image_id"])].append([x, y, x + width, y + height, score])
    return {image: np.array(found, np.float32) for image, found in boxes.items()}
