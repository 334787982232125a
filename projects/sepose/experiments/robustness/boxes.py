"""A detector's boxes: from a file or a cache, and matched to the labelled people."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from platformdirs import user_cache_path
from scipy.optimize import linear_sum_assignment
from torchvision.ops import box_iou

from sepose.deploy.detector import PersonDetector
from sepose.errors import MALFORMED, InputError, blaming
from sepose.evaluation.accuracy import labelled_joints
from sepose.files import digest, replacing
from sepose.motion.media.images import read_image
from sepose.training.labels.coco import plain_id

MAX_BYTES = 1 << 30
_COCO_PERSON = 1
VERSION = 1
MIN_JOINTS_INSIDE = 0.5
RULE = (
    "A detection can match a person if it holds at least half of their labelled joints. Within "
    "an image, matches are one to one and maximise the total IoU with the labelled boxes."
)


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


class DetectionCache:
    """Runs `detector` on an image file, unless it has seen that image before."""

    def __init__(self, detector: PersonDetector, folder: Path | None = None) -> None:
        settings = repr((detector.cfg.model, detector.steps, detector.label))
        key = hashlib.sha256((settings + digest(detector.checkpoint)).encode()).hexdigest()
        self.folder = (folder or user_cache_path("sepose") / "detections") / key[:32]
        self.detector = detector

    def __call__(self, image: str | Path) -> np.ndarray:
        entry = self.folder / f"{digest(Path(image))[:32]}.json"
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError):  # then detect again
            stored = json.loads(entry.read_bytes())
            if stored["version"] == VERSION:
                return np.array(stored["boxes"], np.float32).reshape(-1, 5)
        boxes = self.detector(read_image(image))
        with replacing(entry) as partial:
            partial.write_text(json.dumps({"version": VERSION, "boxes": boxes.tolist()}))
        return boxes


def match_people(people: Sequence[dict], detections: np.ndarray) -> list[np.ndarray | None]:
    """For each of one image's labelled `people`, their (4,) box among (N, 5), or None."""
    boxes = detections[np.isfinite(detections).all(1), :4]
    boxes = boxes[(boxes[:, 2:] > boxes[:, :2]).all(1)]
    overlap = np.zeros((len(people), len(boxes)))
    for row, person in zip(overlap, people, strict=True):
        joints = person["keypoints"][0, labelled_joints(person), :2]
        if not len(joints):
            continue
        inside = ((joints[:, None] >= boxes[:, :2]) & (joints[:, None] <= boxes[:, 2:])).all(-1)
        # MPII's box is a loose square, which a larger neighbour's detection would fit better.
        extent = np.concatenate([joints.min(0), joints.max(0)])
        labelled = extent if "bbox_center" in person else person["bbox"][0]
        iou = box_iou(torch.tensor(labelled[None]).float(), torch.tensor(boxes).float())[0].numpy()
        row[:] = (iou + 1e-6) * (inside.mean(0) >= MIN_JOINTS_INSIDE)  # a flat box has no area
    matches: list[np.ndarray | None] = [None] * len(people)
    for person_index, box_index in zip(*linear_sum_assignment(-overlap), strict=True):
        if overlap[person_index, box_index] > 0:
            matches[person_index] = boxes[box_index]
    return matches
