"""Joints' names, their sides, and the links between them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

SIDES = ("left", "right")
# What may stand for 'left', where another name differs only by its standing for 'right'.
_MAYBE_LEFT = re.compile("left|(?<![a-z])l|l(?![a-z])")


def _paired(*parts: str) -> tuple[str, ...]:
    return tuple(f"{side}_{part}" for part in parts for side in SIDES)


COCO_JOINTS = ("nose", *_paired("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle"))
LSP_JOINTS = (
    *("right_ankle", "right_knee", "right_hip", "left_hip", "left_knee", "left_ankle"),
    *("right_wrist", "right_elbow", "right_shoulder", "left_shoulder", "left_elbow", "left_wrist"),
    *("neck", "head_top"),
)
LSP_LINKS = (
    *((1, 0), (2, 1), (8, 2), (9, 3), (3, 4), (4, 5)),
    *((7, 6), (8, 7), (12, 8), (12, 9), (9, 10), (10, 11), (12, 13)),
)
ATHLETE_JOINTS = (*LSP_JOINTS, "nose", *_paired("eye", "ear", "heel", "big_toe"))
ATHLETE_LINKS = (
    *LSP_LINKS,
    *((14, 15), (14, 16), (15, 17), (16, 18)),
    *((5, 19), (19, 21), (5, 21), (0, 20), (20, 22), (0, 22)),
)
HALPE_JOINTS = (*COCO_JOINTS, "head", "neck", "hip", *_paired("big_toe", "small_toe", "heel"))
_SIDE_WORDS = {word: side for side in SIDES for word in (side, side[0], side[0] + "t")}
# Each part that has a side, by its usual names without spaces. The short ones are Plug-in Gait's.
_PARTS = {
    name: part
    for part, others in {
        **{"eye": "", "ear": "", "shoulder": "sho", "elbow": "elb", "wrist": "wri", "hip": ""},
        **{"knee": "kne", "ankle": "ank", "heel": "hee", "big_toe": "toe toes footindex hallux"},
        "small_toe": "littletoe",
    }.items()
    for name in (part.replace("_", ""), *others.split())
}
_SIDE, _PART = (f"({'|'.join(words)})" for words in (_SIDE_WORDS, _PARTS))
_JOINED = re.compile(_SIDE + _PART), re.compile(_PART + _SIDE)


@dataclass(frozen=True)
class Skeleton(Sequence[str]):
    """The names of K joints, as a sequence, and the pairs of their places that a drawing joins."""

    joints: tuple[str, ...]
    links: tuple[tuple[int, int], ...] = ()

    @classmethod
    def of(cls, joints: Iterable[str], links: Iterable[Sequence[int]] | None = None) -> "Skeleton":
        """With no `links`, it has a body's bones among the joints that have the usual names."""
        bare = cls(tuple(joints))
        if links is None:
            named = [(ATHLETE_JOINTS[a], ATHLETE_JOINTS[b]) for a, b in ATHLETE_LINKS]
            if bare.place("neck") is None:
                named += [("left_shoulder", "right_shoulder"), ("left_hip", "right_hip")]
            links = filter(None, (bare.places(*ends) for ends in named))
        return cls(bare.joints, tuple((int(a), int(b)) for a, b in links))

    def __len__(self) -> int:
        return len(self.joints)

    def __getitem__(self, place: Any) -> Any:
        return self.joints[place]

    def place(self, joint: str) -> int | None:
        """Where a joint is, however either name is spelt."""
        return self._places.get(plain_name(joint))

    def places(self, *joints: str) -> list[int] | None:
        """Where each joint is, or None unless it has them all."""
        found = [place for place in map(self.place, joints) if place is not None]
        return found if len(found) == len(joints) else None

    @property
    def unknown(self) -> list[str]:
        """The names that stand for no joint of the usual skeletons."""
        return [
            joint for joint in self.joints if plain_name(joint) not in HALPE_JOINTS + LSP_JOINTS
        ]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {plain_name(joint): place for place, joint in enumerate(self.joints)}


def links_of(parents: Sequence[int]) -> list[tuple[int, int]]:
    """The bones of a skeleton whose root is its own parent."""
    return [(parent, joint) for joint, parent in enumerate(parents) if parent != joint]


def side_of(joint: str) -> str | None:
    """'left', 'right', or None for a joint on the midline."""
    return next(filter(plain_name(joint).startswith, SIDES), None)


def twins(joints: Sequence[str]) -> list[int]:
    """The place of each joint's mirror image, or its own."""
    names = list(map(plain_name, joints))
    places, found = {name: place for place, name in enumerate(names)}, list(range(len(names)))
    for place, name in enumerate(names):
        for side in _MAYBE_LEFT.finditer(name):
            right = name[: side.start()] + ("r" if side[0] == "l" else "right") + name[side.end() :]
            other = places.get(right, place)
            if (found[place], found[other]) == (place, other):
                found[place], found[other] = other, place
    return found


@lru_cache(4096)
def plain_name(joint: str) -> str:
    """Our spelling of a joint that is spelt 'LKnee', 'LKNEE', 'Left Knee', 'knee_l' or the like."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=^[LR])(?=[A-Z][a-z])", " ", joint)
    words = re.findall(r"[^\W_]+", spaced.lower())
    if len(words) == 1 and words[0] not in (*_PARTS, "lear", "rear"):
        joined = (pattern.fullmatch(words[0]) for pattern in _JOINED)
        words = next((list(match.groups()) for match in joined if match), words)
    side: list[str] = []
    for end in (0, -1):
        if len(words) > 1 and not side and words[end] in _SIDE_WORDS:
            side = [_SIDE_WORDS[words.pop(end)]]
    return "_".join([*side, _PARTS.get("".join(words), "_".join(words))])


def marker_name(joint: str) -> str:
    """A joint as Sports2D and Pose2Sim spell it: 'left_big_toe' is 'LBigToe'."""
    joint = plain_name(joint) if plain_name(joint) in HALPE_JOINTS else joint
    short = {"left": "L", "right": "R", "top": ""} if joint != "top" else {}
    words = re.split(r"[\W_]+", joint)
    return "".join(short.get(word, word[:1].upper() + word[1:]) for word in words) or "Joint"


def marker_names(joints: Sequence[str]) -> list[str]:
    """The same for a whole skeleton, numbered if two would be spelt alike."""
    markers = list(map(marker_name, joints))
    if len(set(markers)) < len(markers):
        return [f"{marker}_{index}" for index, marker in enumerate(markers)]
    return markers


ATHLETE = Skeleton(ATHLETE_JOINTS, ATHLETE_LINKS)
