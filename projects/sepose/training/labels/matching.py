"""Putting a file's labels on a model's skeleton."""

from collections.abc import Sequence

from sepose.errors import InputError
from sepose.training.labels.labelled import Category, Labels
from sepose.training.labels.naming import places_by_name

_LISTED = 5


def match_joints(labels: Labels, joints: Sequence[str]) -> None:
    """Match by name. Where the names cannot tell, match by position and say so, or refuse."""

    def fit(kind: Category) -> tuple[int, bool]:
        found = [] if kind.naming_fault else places_by_name(joints, kind.joints)
        return len(found) - found.count(None), kind.count == len(joints)

    best = max(map(fit, labels.categories.values()))
    kinds = {number: kind for number, kind in labels.categories.items() if fit(kind) == best}
    labels.arrange(
        joints, {number: _places(labels, kind, joints) for number, kind in kinds.items()}
    )
    labels.require_people()


def _places(labels: Labels, kind: Category, joints: Sequence[str]) -> Sequence[int | None]:
    in_order = range(len(joints))
    if kind.naming_fault:
        if kind.count != len(joints):
            raise InputError(
                f"{labels.source}: a person has {kind.count} keypoints, but the config's skeleton "
                f"has {len(joints)}, and {kind.naming_fault}"
            )
        labels.warn(f"its joints are matched by position, since {kind.naming_fault}")
        return in_order
    places = places_by_name(joints, kind.joints)
    lacking = [joint for joint, place in zip(joints, places, strict=True) if place is None]
    spare = [joint for place, joint in enumerate(kind.joints) if place not in places]
    moved = any(place not in (None, own) for own, place in enumerate(places))
    if lacking and spare:
        if moved or kind.count != len(joints):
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
        labels.warn("its joints are in another order than the config's, and are matched by name")
    if lacking:
        labels.warn(f"it has no labels for {_some(lacking)}")
    if spare:
        labels.warn(f"the config's skeleton has no place for {_some(spare)}")
    return places


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + more
