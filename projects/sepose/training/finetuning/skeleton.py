"""The skeleton of the new model, from those of the labels and of the starting model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sepose.motion.skeleton import plain_name, twins
from sepose.motion.tracking.crops import limb_places
from sepose.training.labels.labelled import Category
from sepose.training.labels.naming import can_mirror, places_by_name
from sepose.training.labels.picture import Example

_PEOPLE = ("person", "people", "human", "athlete", "player")
_ANIMAL_PART = re.compile(
    "(?<!pony)tail(?!_?bone)|paw|snout|hoof|(?<![os])wing|beak|withers|whisker"
)


@dataclass(frozen=True)
class Skeleton:
    """The new model's joints.

    Attributes:
        in_labels, in_start: the place of each among the labels' joints and the starting model's.
    """

    joints: list[str]
    links: list[tuple[int, int]]
    in_labels: list[int | None]
    in_start: list[int | None]

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """The joints that swap in a mirror. With none, images are never mirrored."""
        places = enumerate(twins(self.joints)) if can_mirror(self.joints) else ()
        return [(self.joints[a], self.joints[b]) for a, b in places if a < b]

    @property
    def is_new(self) -> np.ndarray:
        return np.array([place is None for place in self.in_start])

    def arranged(self, people: Sequence[Example]) -> list[Example]:
        """Those of `people` who have any of these joints, with their labels in this order."""
        order = [-1 if place is None else place for place in self.in_labels]
        moved = [p._replace(points=np.pad(p.points, ((0, 1), (0, 0)))[order]) for p in people]
        return [person for person in moved if person.points[:, 2].any()]


def join_skeletons(
    kind: Category,
    labelled: np.ndarray,
    joints: Sequence[str],
    links: Sequence[tuple[int, int]],
    keep_all: bool,
) -> Skeleton:
    """The joints of `kind`, spelt as in the starting model's `joints` where those match.

    A new joint that is not `labelled` is left out. `keep_all` puts all the model's first.
    """
    spellings = dict(zip(places_by_name(joints, kind.joints), joints, strict=True))
    own = [spellings.get(place, joint) for place, joint in enumerate(kind.joints)]
    names = [joint for joint, known in zip(own, labelled, strict=True) if known or joint in joints]
    if keep_all:
        names = list(dict.fromkeys([*joints, *names]))
    bones = [(own[a], own[b]) for a, b in kind.links]
    if keep_all or not bones:
        bones += [(joints[a], joints[b]) for a, b in links]
    unique = {frozenset(bone): bone for bone in bones if {*bone} <= {*names}}
    return Skeleton(
        names,
        [(names.index(a), names.index(b)) for a, b in unique.values()],
        [own.index(j) if j in own and labelled[own.index(j)] else None for j in names],
        [list(joints).index(joint) if joint in joints else None for joint in names],
    )


def likely_subject(kind: Category, skeleton: Skeleton, start: str) -> str:
    """What the boxes hold, where the starting model's hold a `start`."""
    if kind.name.lower() in _PEOPLE:
        return "person"
    if start == "person" and limb_places(skeleton.joints):  # then a tail is a ski's or a board's
        return start
    if any(_ANIMAL_PART.search(plain_name(joint)) for joint in kind.joints):
        return "animal"
    return kind.name if skeleton.is_new.all() else start
