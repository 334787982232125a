"""COCO keypoints, as CVAT, COCO Annotator, Roboflow, SLEAP and people's own scripts write them."""

import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from sepose.errors import MALFORMED, InputError, blaming
from sepose.motion.results.sheets import MAX_BYTES
from sepose.motion.results.table_reading import MAX_JOINTS
from sepose.motion.skeleton import Skeleton
from sepose.training.labels.images import find_images
from sepose.training.labels.joints import naming_fault
from sepose.training.labels.label_file import Category, Labels, points_of

_BAD = (*MALFORMED, AttributeError)
_AREA_SHARE = 0.53  # of the box, as MMPose estimates it
_FARTHEST = 1e7  # pixels
_FLAGS = {"0": 0, "0.0": 0, "false": 0, "no": 0, "none": 0, "": 0}
_FLAGS |= {"1": 1, "1.0": 1, "true": 1, "yes": 1}


def read_coco(path: Path, images: Path) -> Labels:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: it is over the limit of {MAX_BYTES >> 30} GiB")
    with blaming(path, "it is neither whole COCO JSON nor a .csv of DeepLabCut's", MALFORMED):
        content = path.read_bytes()
        labels = Labels(path, images, json.loads(content))
    # MMPose reads the file in the locale's encoding, which only ASCII is sure to survive.
    labels.changed = not content.isascii() or json.detect_encoding(content) != "utf-8"
    del content
    return tidied(labels)


def tidied(labels: Labels) -> Labels:
    """Give each entry its proper type, and supply those that follow from the others."""
    document = labels.document
    if not isinstance(document, dict) or not isinstance(document.get("images"), list):
        raise InputError(f"{labels.source}: it is not COCO keypoints, as it has no list of images")
    with blaming(labels.source, "it is not COCO keypoints", _BAD):
        people = document["annotations"] = list(document.get("annotations") or [])
        if not document.get("categories"):
            numbers = dict.fromkeys(plain_id(person.get("category_id", 1)) for person in people)
            labels.put(document, categories=[{"id": n, "name": "person"} for n in numbers])
        images, kinds = _by_id(labels, "images"), _by_id(labels, "categories")
        # COCO's evaluator takes a match with annotation 0 for no match.
        if len(ids := {plain_id(person.get("id")) for person in people}) < len(people) or not all(
            isinstance(number, int) and number > 0 for number in ids
        ):
            for number, person in enumerate(people, 1):
                person["id"], labels.changed = number, True
        poses = defaultdict(list)
        for person in filter(lambda person: person.get("keypoints"), people):
            poses[plain_id(person["image_id"])].append(person["keypoints"])
        repeats = find_images(labels, images, poses)
        corners = _has_corner_boxes(people, images)
    members = defaultdict(list)
    for place, person in enumerate(tqdm(people, "Checking labels", mininterval=2, delay=2), 1):
        with blaming(labels.source, f"cannot read annotation {place} of {len(people)}", _BAD):
            if (image := images.get(key := plain_id(person["image_id"]))) is None:
                labels.dropped["whose image is not listed"] += 1
            elif key in repeats:
                labels.dropped["whose image is listed twice"] += 1
            elif (kind := _kind_of(person, kinds)) is None:
                labels.dropped["whose category is not listed"] += 1
            else:
                labels.put(
                    person, id=plain_id(person["id"]), image_id=image["id"], category_id=kind["id"]
                )
                _tidy_person(labels, person, image, len(kind.get("keypoints") or []), corners)
                members[kind["id"]].append(person)
    for kind in kinds.values():
        with blaming(labels.source, f"cannot read category {kind['id']}", _BAD):
            _add_category(labels, kind, members[kind["id"]])
    kept = {id(person) for number in labels.categories for person in members[number]}
    labels.put(document, annotations=[person for person in people if id(person) in kept])
    if (usable := labels.people) and all(points_of(p)[:, :2].max() <= 1 for p in usable):
        raise InputError(f"{labels.source}: its keypoints are all from 0 to 1. Give them in pixels")
    return labels


def plain_id(value: Any) -> int | str:
    """The same for 7, 7.0 and '007'."""
    text = str(value).strip().removesuffix(".0")
    return int(text) if text.isdecimal() else text


def _by_id(labels: Labels, part: str) -> dict[int | str, dict]:
    """Images or categories by the file's own ids. MMPose needs numbers, so names get one."""
    records: dict[int | str, dict] = {}
    for record in labels.document[part]:
        if records.setdefault(plain_id(record["id"]), record) != record:
            raise InputError(f"{labels.source}: two of its {part} have the id {record['id']}")
    numbered = all(isinstance(key, int) for key in records)
    for number, (key, record) in enumerate(records.items(), 1):
        labels.put(record, id=key if numbered else number)
    labels.put(labels.document, **{part: list(records.values())})
    return records


def _kind_of(person: dict, kinds: dict[int | str, dict]) -> dict | None:
    if person.get("category_id") is not None:
        return kinds.get(plain_id(person["category_id"]))
    posed = [kind for kind in kinds.values() if kind.get("keypoints") or len(kinds) == 1]
    return posed[0] if len(posed) == 1 else None


def _has_corner_boxes(people: list[dict], images: dict[int | str, dict]) -> bool:
    """Whether the boxes fit their images as x1, y1, x2, y2, and clearly not as COCO's are given."""
    overshoots = []
    for person in people:
        box, image = _box(person), images.get(plain_id(person["image_id"]))
        if box is not None and image and person.get("keypoints"):
            size = 1.05 * np.array([image["width"], image["height"]])
            if (box[2:] <= box[:2]).any() or (box[2:] > size).any():
                return False
            overshoots.append((box[:2] + box[2:] > size).any())
    return 4 * sum(overshoots) > len(overshoots)


def _box(person: dict) -> np.ndarray | None:
    box = np.array(person.get("bbox") or [], float).ravel()[:4]
    return box if len(box) == 4 and np.abs(box).max() < _FARTHEST and box[2:].min() > 0 else None


def _tidy_person(labels: Labels, person: dict, image: dict, named: int, corners: bool) -> None:
    if (crowd := _FLAGS.get(str(person.get("iscrowd")).strip().lower())) is None:
        raise ValueError(f"its iscrowd is {person['iscrowd']!r}, not 0 or 1")
    points, box, cause = _points(labels, person, named), _box(person), None
    if box is not None and corners:
        box[2:] -= box[:2]
        labels.mended["whose box was two corners"] += 1
    known = points[points[:, 2] > 0, :2]
    if crowd or not len(known):
        cause = "marked as a crowd" if crowd else "with no labelled joint"
    else:
        size = np.array([image["width"], image["height"]])
        if not ((known >= 0) & (known <= size)).all(1).any():
            cause = "whose joints are all outside the image"
        elif box is None or not _fits(box, known, size):
            box = _box_round(known, size, len(points))
            cause = "with one joint and no box" if box is None else None
            labels.mended.update([] if cause else ["whose box was missing or elsewhere"])
    if cause:
        labels.dropped[cause] += 1
        points *= crowd
    count = int((points[:, 2] > 0).sum())
    if "crowdIndex" in image and not cause:  # CrowdPose counts only the visible ones, on purpose
        count = int(person.get("num_keypoints", count))
        labels.dropped.update([] if count else ["with no visible joint"])
    box = np.zeros(4) if box is None else box
    area = float(person.get("area") or 0)
    if not (0 if cause else 1) < area < np.inf:
        area = _AREA_SHARE * float(box[2] * box[3])
        labels.mended.update([] if cause else ["with no area"])
    labels.put(person, iscrowd=crowd, keypoints=points.ravel().tolist(), num_keypoints=count)
    labels.put(person, bbox=box.tolist(), area=area)


def _points(labels: Labels, person: dict, named: int) -> np.ndarray:
    """(K, 3), with zeros for each joint that is not labelled. K is 0 if none is."""
    values = np.array(person.get("keypoints") or [], float).ravel()
    if not np.nan_to_num(values).any():
        return np.zeros((len(values) // 3, 3))
    if len(values) == 2 * named and (named % 3 or not np.isin(values[2::3], (0, 1, 2)).all()):
        values = np.insert(values.reshape(-1, 2), 2, 2, axis=1).ravel()
    if len(values) % 3:
        raise ValueError(f"its keypoints are {len(values)} numbers, not three for each joint")
    points = values.reshape(-1, 3)
    flagged = points[:, 2] > 0
    if (np.abs(points[flagged]) > _FARTHEST).any():
        raise ValueError("a keypoint is not a finite number of pixels")
    x, y = points[:, :2].T
    nowhere = np.isnan(x + y) | ((x == y) & ((x == 0) | (x == -1)))
    if (flagged & nowhere).any():
        labels.mended["with a joint that was flagged but not placed"] += 1
    return np.where((flagged & ~nowhere)[:, None], points, 0)


def _fits(box: np.ndarray, points: np.ndarray, size: np.ndarray) -> bool:
    """Hidden joints may be outside a box that bounds what is seen, but not all of them far so."""
    low, high = np.clip([box[:2], box[:2] + box[2:]], 0, size - 1)
    gaps = np.abs(points - (low + high) / 2).max(1)
    return bool((high > low).all() and gaps.min() <= 2 * box[2:].max())


def _box_round(points: np.ndarray, size: np.ndarray, joints: int) -> np.ndarray | None:
    if joints == 1:  # such as a ball, which is to be sought in the whole image
        return np.array([0.0, 0.0, *size])
    extent = np.ptp(points, axis=0)
    if not extent.any():
        return None
    padded = np.maximum(extent, 2)
    return np.concatenate([points.min(0) - (padded - extent) / 2, padded])


def _add_category(labels: Labels, kind: dict, members: list[dict]) -> None:
    counts = Counter(len(person["keypoints"]) // 3 for person in members if person["num_keypoints"])
    if not counts:
        return
    if not isinstance(kind.get("keypoints") or [], list):
        raise ValueError("its keypoints are not a list of names")
    joints = [str(joint).strip() for joint in kind.get("keypoints") or []]
    count = len(joints) if len(joints) in counts else counts.most_common(1)[0][0]
    if count > MAX_JOINTS:
        raise ValueError(f"the limit is {MAX_JOINTS} joints")
    for person in members:
        if not person["num_keypoints"] and len(person["keypoints"]) != 3 * count:
            labels.put(person, keypoints=[0] * 3 * count)
        if len(person["keypoints"]) != 3 * count:
            image = next(i for i in labels.document["images"] if i["id"] == person["image_id"])
            raise InputError(
                f"{labels.source}: somebody in {image['file_name']} has "
                f"{len(person['keypoints']) // 3} keypoints, but others of their kind have {count}"
            )
    links = _links(labels, kind.get("skeleton") or [], joints, count)
    name, fault = str(kind.get("name") or "person"), naming_fault(joints)
    if len(joints) != count:
        joints, fault = [""] * count, f"it names {len(joints)} joints, but each {name} has {count}"
    labels.categories[kind["id"]] = Category(name, Skeleton.of(joints, links), fault)


def _links(labels: Labels, pairs: list, joints: list[str], count: int) -> list[tuple[int, int]]:
    """COCO counts from 1, but some count from 0 or give names."""
    ends = [plain_id(end) for pair in pairs for end in (pair if len(pair) == 2 else (None, None))]
    places: dict[int | str, int] = {joint: place for place, joint in enumerate(joints)}
    places |= {place + (0 not in ends): place for place in range(count)}
    if not set(ends) <= set(places):
        labels.warn("its skeleton links joints that it does not have, so the links are ignored")
        return []
    return [(places[a], places[b]) for a, b in zip(ends[::2], ends[1::2], strict=True) if a != b]
