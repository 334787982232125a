"""A file of labels, in the form that MMPose reads rightly."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sepose.errors import InputError
from sepose.training.labels.naming import name_key


@dataclass
class Category:
    """A kind of subject. Each of them has `count` keypoints, and `links` count from 0."""

    name: str
    joints: list[str]
    count: int
    links: list[tuple[int, int]]

    @property
    def naming_fault(self) -> str | None:
        """Why the joints cannot be matched by name, if they cannot."""
        if len(self.joints) != self.count:
            return f"it names {len(self.joints)} joints, but each {self.name} has {self.count}"
        keys = list(map(name_key, self.joints))
        if not all(keys):
            return f"joint {keys.index('') + 1} has no name"
        if len(set(keys)) < len(keys):
            return f"two joints are named {self.joints[keys.index(max(keys, key=keys.count))]!r}"
        return None


@dataclass
class Labels:
    """A COCO document, and what it took to make it a tidy one.

    Attributes:
        categories: by their ids, those of which somebody is labelled.
        dropped, mended: how many people, for each cause.
        misfit: says so, if images are not of the size at which they were labelled.
        changed: whether MMPose would read anything else from `source` itself.
    """

    source: Path
    document: dict
    categories: dict[int, Category] = field(default_factory=dict)
    dropped: Counter[str] = field(default_factory=Counter)
    mended: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    misfit: str | None = None
    changed: bool = False

    @property
    def people(self) -> list[dict]:
        """The annotations that can be learnt from. The others stay, as AP must ignore them."""
        return list(filter(_is_usable, self.document["annotations"]))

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

    def arrange(self, joints: Sequence[str], places: Mapping[int, Sequence[int | None]]) -> None:
        """Put everybody on the skeleton `joints`, and drop the categories that `places` lacks.

        `places` gives, for a category, where each of `joints` is among its own.
        """
        people = self.document["annotations"]
        if others := [person for person in people if person["category_id"] not in places]:
            self.dropped.update("of another category" for _ in filter(_is_usable, others))
            self.put(self.document, annotations=[p for p in people if p["category_id"] in places])
        orders = {
            number: [-1 if place is None else place for place in own]
            for number, own in places.items()
            if list(own) != list(range(self.categories[number].count))
        }
        for person in self.document["annotations"]:
            if order := orders.get(person["category_id"]):
                was_usable, points = _is_usable(person), np.pad(points_of(person), ((0, 1), (0, 0)))
                count = int((points[order, 2] > 0).sum())
                self.put(person, keypoints=points[order].ravel().tolist(), num_keypoints=count)
                if was_usable and not count:
                    self.dropped["with none of the model's joints"] += 1
        for record in self.document["categories"]:
            if order := orders.get(record["id"]):
                old = self.categories[record["id"]]
                links = [
                    (order.index(a), order.index(b)) for a, b in old.links if {a, b} <= {*order}
                ]
                self.categories[record["id"]] = Category(old.name, [*joints], len(joints), links)
                self.put(record, keypoints=[*joints], skeleton=[[a + 1, b + 1] for a, b in links])
        self.categories = {number: self.categories[number] for number in places}


def points_of(person: dict) -> np.ndarray:
    """(K, 3): x, y and a flag, which is 0 for a joint that is not labelled."""
    return np.array(person["keypoints"], float).reshape(-1, 3)


def _is_usable(person: dict) -> bool:
    return not person["iscrowd"] and person["num_keypoints"] > 0
