"""The people of some files of labels: on one skeleton, parted for testing, and written as COCO."""

import json
import re
import warnings
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sepose.errors import InputError
from sepose.files import digest
from sepose.motion.skeleton import Skeleton
from sepose.training.labels import match_joints, read_labels
from sepose.training.labels.coco import tidied
from sepose.training.labels.joints import name_key
from sepose.training.labels.label_file import Category, Example, Labels, coco_skeleton

_ROBOFLOW_COPY = re.compile(r"(.*)\.rf\.\w+\.\w+")


def gather(
    paths: Sequence[Path], images: Path | None, category: str | None = None
) -> tuple[Category, list[Example]]:
    """Everybody, on the first file's skeleton. By default, images lie under each file's folder."""
    kinds, people = [], list[Example]()
    for path in dict.fromkeys(paths):
        labels = read_labels(path, images or _usual_folder(path))
        labels.require_people()
        kinds.append(_choose(labels, category))
        if _keys(kinds[-1]) != _keys(kinds[0]):
            raise InputError(f"{path}: its joints are not those of {paths[0]}")
        match_joints(labels, kinds[0].skeleton)
        own, earlier = labels.examples(), {person.image for person in people}
        if absent := [person.image for person in own if not person.image.is_file()]:
            raise InputError(f"{absent[0]}: no such image. Name its folder with --images")
        if again := [person.image for person in own if person.image in earlier]:
            labels.warn(
                f"an earlier file labels {again[0]} too. If they mean different images, leave out "
                "--images, and keep each file with its own"
            )
        people += own
        print(labels.summary())
        for warning in labels.warnings:
            warnings.warn(warning, stacklevel=1)
    return kinds[0], people


def _usual_folder(path: Path) -> Path:
    folder = path.absolute().parent
    return folder.parent if folder.name == "annotations" else folder


def _keys(kind: Category) -> frozenset[str]:
    return frozenset(map(name_key, kind.skeleton))


def _choose(labels: Labels, category: str | None) -> Category:
    """Leave `labels` only the categories of that name, which must have one skeleton."""
    kinds = {n: kind for n, kind in labels.categories.items() if category in (None, kind.name)}
    if len(set(map(_keys, kinds.values()))) != 1:
        names = ", ".join(kind.name for kind in labels.categories.values())
        raise InputError(f"{labels.source}: choose one of its skeletons with --category: {names}")
    for kind in kinds.values():
        if kind.naming_fault:
            raise InputError(
                f"{labels.source}: {kind.naming_fault}. Each joint needs a name of its own, which "
                "COCO lists under its category's `keypoints`"
            )
    labels.categories = kinds
    return next(iter(kinds.values()))


def hold_back(people: Sequence[Example], share: float) -> tuple[list[Example], list[Example]]:
    """Those to learn from, and about `share` of them to test on. No photo has some of each."""
    photo_of = _photos({person.image for person in people})
    counts = Counter(photo_of[person.image] for person in people)
    photos = sorted(counts, key=_lot)
    if len(photos) < 2:
        raise InputError(f"{people[0].image}: it is the only labelled image. Label 50 or more")
    totals = np.cumsum([counts[name] for name in photos[:-1]])
    held = set(photos[: np.abs(totals - share * len(people)).argmin() + 1])
    learning = [person for person in people if photo_of[person.image] not in held]
    return learning, [person for person in people if photo_of[person.image] in held]


def _photos(images: set[Path]) -> dict[Path, str]:
    """One name for all the copies of a photo, be they exact or augmented by Roboflow."""
    names: dict[str, str] = {}
    photos = {}
    for image in sorted(images):
        copy = _ROBOFLOW_COPY.fullmatch(image.name)
        photos[image] = names.setdefault(digest(image), copy[1] if copy else str(image))
    return photos


def _lot(photo: str) -> tuple[int, str]:
    """By name, so that labelling more images moves few of the others across."""
    return zlib.crc32(Path(photo).name.encode(errors="replace")), photo


def write_coco(path: Path, people: Sequence[Example], skeleton: Skeleton, images: Path) -> None:
    """The images are named from the folder `images`."""
    numbers = {file: n for n, file in enumerate(dict.fromkeys(p.image for p in people), 1)}
    document = {
        "images": [
            {"id": number, "file_name": file.relative_to(images).as_posix()}
            for file, number in numbers.items()
        ],
        "annotations": [
            {
                "image_id": numbers[image],
                "bbox": [*box[:2].tolist(), *(box[2:] - box[:2]).tolist()],
                "keypoints": points.ravel().tolist(),
            }
            for image, box, points in people
        ],
        "categories": [{"id": 1, "name": "subject", **coco_skeleton(skeleton)}],
    }
    tidied(Labels(path, images, document))
    path.write_text(json.dumps(document), "ascii")
