"""Telling from their names which joints are the same, and putting labels on a model's skeleton."""

import re
from collections.abc import Sequence

from sepose.errors import InputError
from sepose.motion.skeleton import Skeleton, plain_name, twins
from sepose.training.labels.label_file import Category, Labels

_LISTED = 5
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


def naming_fault(joints: Sequence[str]) -> str | None:
    """Why these joints cannot be matched by name, if they cannot."""
    keys = list(map(name_key, joints))
    if not all(keys):
        return f"joint {keys.index('') + 1} has no name"
    if len(set(keys)) < len(keys):
        return f"two joints are named {joints[keys.index(max(keys, key=keys.count))]!r}"
    return None


def match_joints(labels: Labels, joints: Skeleton) -> None:
    """Match by name. Where the names cannot tell, match by position and say so, or refuse."""

    def fit(kind: Category) -> tuple[int, bool]:
        found = [] if kind.naming_fault else places_by_name(joints, kind.skeleton)
        return len(found) - found.count(None), len(kind.skeleton) == len(joints)

    best = max(map(fit, labels.categories.values()))
    kinds = {number: kind for number, kind in labels.categories.items() if fit(kind) == best}
    labels.arrange(
        joints, {number: _places(labels, kind, joints) for number, kind in kinds.items()}
    )
    labels.require_people()


def _places(labels: Labels, kind: Category, joints: Skeleton) -> Sequence[int | None]:
    in_order = range(len(joints))
    if kind.naming_fault:
        if len(kind.skeleton) != len(joints):
            raise InputError(
                f"{labels.source}: a person has {len(kind.skeleton)} keypoints, but the config's "
                f"skeleton has {len(joints)}, and {kind.naming_fault}"
            )
        labels.warn(f"its joints are matched by position, since {kind.naming_fault}")
        return in_order
    places = places_by_name(joints, kind.skeleton)
    lacking = [joint for joint, place in zip(joints, places, strict=True) if place is None]
    spare = [joint for place, joint in enumerate(kind.skeleton) if place not in places]
    moved = any(place not in (None, own) for own, place in enumerate(places))
    if lacking and spare:
        if moved or len(kind.skeleton) != len(joints):
            raise InputError(
                f"{labels.source}: its joints {_some(spare)} are not among the config's, and it "
                f"lacks {_some(lacking)}. Rename them, or learn its skeleton with `sepose finetune`"
            )
        pairs = [f"{theirs} as {ours}" for theirs, ours in zip(spare, lacking, strict=True)]
        labels.warn(
            f"{len(pairs)} of its joints are not named as the config's, and are taken by position: "
            f"{_some(pairs)}. If that is wrong, use `sepose finetune`"
        )
        return in_order
    if moved:
        labels.warn("its joints are in another order than the model's, and are matched by name")
    if lacking:
        labels.warn(f"it has no labels for {_some(lacking)}")
    if spare:
        labels.warn(f"the config's skeleton has no place for {_some(spare)}")
    return places


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + more
