"""Telling from their names which joints are the same, and which are each other's mirror image."""

import re
from collections.abc import Sequence

from sepose.motion.skeleton import plain_name, twins

_LIMBS = "eye|ear|shoulder|elbow|wrist|hand|hip|knee|ankle|heel|toe|foot|paw|leg|wing"
_SIDED = re.compile(rf"left|(?<!up)right|(?<![a-z])[lr](?![a-z])|({_LIMBS})_?\d")


def name_key(joint: str) -> str:
    """The same for 'left_knee', 'LKnee', 'leftknee', 'Knee (L)' and the like."""
    return plain_name(joint).replace("_", "") or joint.strip()


def places_by_name(wanted: Sequence[str], given: Sequence[str]) -> list[int | None]:
    """Where each of `wanted` is among `given`."""
    places = {name_key(joint): place for place, joint in enumerate(given)}
    found = []
    for key in map(name_key, wanted):
        short = re.sub("^(l)eft|^(r)ight", r"\1\2", key)  # as in 'lknee' and 'LKNEE'
        is_a_rear_end = short == "rear" and "lear" not in places
        found.append(places.get(key, None if is_a_rear_end else places.get(short)))
    return found


def can_mirror(joints: Sequence[str]) -> bool:
    """Whether the names show what each joint becomes in a mirror.

    They do not if none has a side, if a left lacks its right, or if limbs are only numbered.
    """
    lone = [joints[place] for place, twin in enumerate(twins(joints)) if twin == place]
    return len(lone) < len(joints) and not any(_SIDED.search(plain_name(joint)) for joint in lone)
