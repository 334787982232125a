"""A file of labels, in the form that MMPose reads rightly."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sepose.errors import InputError
from sepose.motion.skeleton import Skeleton


class Category(NamedTuple):
    """A kind of subject. `naming_fault` says why its joints cannot be matched by name."""

    name: str
    skeleton: Skeleton
    naming_fault: str | None = None


class Example(NamedTuple):
    """An image's file, a box as x1, y1, x2, y2, and (K, 3) keypoints with flags."""

    image: Path
    box: np.ndarray
    points: np.ndarray


@dataclass
class Labels:
    """A COCO document, and what it took to make it a tidy one.

    Attributes:
        images: the folder from which the document names them.
        categories: by their ids, those of which somebody is labelled.
        dropped, mended: how many people, for each cause.
        changed: whether MMPose would read anything else from `source` itself.
    """

    source: Path
    images: Path
    document: dict
    categories: dict[int, Category] = field(default_factory=dict)
    dropped: Counter[str] = field(default_factory=Counter)
    mended: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    changed: bool = False

    @property
    def people(self) -> list[dict]:
        """The annotations that can be learnt from. The others stay, as AP must ignore them."""
        return list(filter(_is_usable, self.document["annotations"]))

    def examples(self) -> list[Example]:
        """The same people, as arrays."""
        names = {image["id"]: image.get("file_name") for image in self.document["images"]}
        files = ((self.images / names[person["image_id"]]).resolve() for person in self.people)
        return [
            Example(file, np.reshape(person["bbox"], (2, 2)).cumsum(0).ravel(), points_of(person))
            for file, person in zip(files, self.people, strict=True)
        ]

    def put(self, record: dict, **values: object) -> None:
        """Set entries of a part of the document."""
        for key, value in values.items():
            self.changed |= key not in record or record[key] != value
            record[key] = value

    def warn(self, message: str) -> None:
        self.warnings.append(f"{self.source}: {message}")

    def summary(self) -> str:
        """How many people were kept, why any were dropped, and what was mended."""
        kept = len(self.people)
        parts = [f"{self.source}: kept {kept} of {kept + self.dropped.total()} people"]
        for verb, causes in (("dropped", self.dropped), ("mended", self.mended)):
            parts += [f"{verb} {count} {cause}" for cause, count in causes.items()]
        return "; ".join(parts)

    def require_people(self) -> None:
        if not self.people:
            causes = "".join(f"; dropped {n} {cause}" for cause, n in self.dropped.items())
            raise InputError(f"{self.source}: it holds no labelled person{causes}")

    def arrange(self, skeleton: Skeleton, places: Mapping[int, Sequence[int | None]]) -> None:
        """Put everybody on `skeleton`, and drop the categories that `places` lacks.

        `places` gives, for a category, where each of the skeleton's joints is among its own.
        """
        people = self.document["annotations"]
        if others := [person for person in people if person["category_id"] not in places]:
            self.dropped.update("of another category" for _ in filter(_is_usable, others))
            self.put(self.document, annotations=[p for p in people if p["category_id"] in places])
        kinds = self.categories = {number: self.categories[number] for number in places}
        moved = {n: own for n, own in places.items() if [*own] != [*range(len(kinds[n].skeleton))]}
        for person in self.document["annotations"]:
            if own := moved.get(person["category_id"]):
                points = rearranged(points_of(person), own)
                count = int((points[:, 2] > 0).sum())
                if _is_usable(person) and not count:
                    self.dropped["with none of the model's joints"] += 1
                self.put(person, keypoints=points.ravel().tolist(), num_keypoints=count)
        for record in self.document["categories"]:
            if record["id"] in moved:
                kinds[record["id"]] = Category(kinds[record["id"]].name, skeleton)
                self.put(record, **coco_skeleton(skeleton))


def coco_skeleton(skeleton: Skeleton) -> dict:
    """The entries of a category that describe it."""
    return {"keypoints": [*skeleton], "skeleton": [[a + 1, b + 1] for a, b in skeleton.links]}


def rearranged(points: np.ndarray, places: Sequence[int | None]) -> np.ndarray:
    """The rows of (K, 3) `points` at `places`, where None gives a joint that is not labelled."""
    return np.pad(points, ((0, 1), (0, 0)))[[-1 if place is None else place for place in places]]


def points_of(person: dict) -> np.ndarray:
    """(K, 3): x, y and a flag, which is 0 for a joint that is not labelled."""
    return np.array(person["keypoints"], float).reshape(-1, 3)


def _is_usable(person: dict) -> bool:
    return not person["iscrowd"] and person["num_keypoints"] > 0
