"""The people of some files of labels, on one skeleton, with their images found."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sepose.errors import InputError
from sepose.training.labels.coco import read_coco
from sepose.training.labels.deeplabcut import read_deeplabcut
from sepose.training.labels.images import ImageFolder
from sepose.training.labels.labelled import Category, Labels, points_of
from sepose.training.labels.naming import name_key, places_by_name
from sepose.training.labels.picture import Example

_READERS = {".json": read_coco, ".csv": read_deeplabcut}


@dataclass
class Gathered:
    """Everybody's joints are in the order of `kind`. `notes` are summaries of the files."""

    kind: Category
    people: list[Example]
    notes: list[str]
    warnings: list[str]


def gather(paths: Sequence[Path], images: Path | None, category: str | None = None) -> Gathered:
    """Without `images`, each file's are sought in and under its own folder."""
    gathered = None
    for path in dict.fromkeys(paths):
        if not path.is_file():
            raise InputError(f"{path}: no such file of labels")
        if path.suffix.lower() not in _READERS:
            raise InputError(
                f"{path}: give COCO keypoints as .json, or DeepLabCut's labels as .csv"
            )
        folder = ImageFolder(images or _usual_folder(path))
        labels = _READERS[path.suffix.lower()](path, folder.size_of)
        labels.require_people()
        if labels.misfit:
            raise InputError(f"{path}: {labels.misfit}")
        kinds = _chosen(labels, category)
        gathered = gathered or Gathered(next(iter(kinds.values())), [], [], [])
        joints = gathered.kind.joints
        if any(_keys(kind) != _keys(gathered.kind) for kind in kinds.values()):
            raise InputError(f"{path}: its joints are not those of {paths[0]}")
        labels.arrange(joints, {n: places_by_name(joints, k.joints) for n, k in kinds.items()})
        labels.require_people()
        names = {image["id"]: image.get("file_name") for image in labels.document["images"]}
        earlier = {person.image for person in gathered.people}
        files = [folder.find(names[person["image_id"]]).resolve() for person in labels.people]
        if again := [file for file in files if file in earlier]:
            labels.warn(
                f"an earlier file labels {again[0]} too. If they mean different images, leave out "
                "--images, and keep each file with its own"
            )
        for person, file in zip(labels.people, files, strict=True):
            corner, size = np.reshape(person["bbox"], (2, 2))
            gathered.people.append(Example(file, np.r_[corner, corner + size], points_of(person)))
        gathered.notes.append(labels.summary())
        gathered.warnings += labels.warnings
    assert gathered is not None
    return gathered


def _usual_folder(path: Path) -> Path:
    folder = path.absolute().parent
    return folder.parent if folder.name == "annotations" else folder


def _keys(kind: Category) -> frozenset[str]:
    return frozenset(map(name_key, kind.joints))


def _chosen(labels: Labels, category: str | None) -> dict[int, Category]:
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
    return kinds
