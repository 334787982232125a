"""Joints' names, their sides, and the links between them."""

import re
from collections.abc import Sequence

_SIDE = re.compile("^(left|right)", re.IGNORECASE)
_OTHER_SIDE = {"left": "right", "right": "left"}


def _paired(*parts: str) -> tuple[str, ...]:
    return tuple(f"{side}_{part}" for part in parts for side in ("left", "right"))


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


def links_of(parents: Sequence[int]) -> list[tuple[int, int]]:
    """The bones of a skeleton whose root is its own parent."""
    return [(parent, joint) for joint, parent in enumerate(parents) if parent != joint]


def side_of(joint: str) -> str | None:
    """'left', 'right', or None for a joint on the midline."""
    match = _SIDE.match(joint)
    return match[0].lower() if match else None


def mirror_name(joint: str) -> str:
    """The same joint on the other side, spelt in the same case."""

    def other(match: re.Match) -> str:
        word = _OTHER_SIDE[match[0].lower()]
        return word.upper() if match[0].isupper() else word.title() if match[0].istitle() else word

    return _SIDE.sub(other, joint)


def mirror_indices(joints: Sequence[str]) -> list[int]:
    """The place of each joint's twin, or its own if it has none."""
    places = {joint: place for place, joint in enumerate(joints)}
    return [places.get(mirror_name(joint), place) for place, joint in enumerate(joints)]
