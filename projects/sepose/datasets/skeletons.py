"""MMPose's dataset metainfo, from a list of joints and links."""

from collections.abc import Collection, Sequence

_SIDES = (("left", "right"), ("Left", "Right"))
_LEFT, _RIGHT, _MIDDLE = [0, 200, 80], [255, 128, 0], [51, 153, 255]


def skeleton_metainfo(
    name: str,
    joints: Sequence[str],
    links: Sequence[tuple[int, int]],
    lower_body: Collection[int],
    sigmas: Sequence[float] = (),
) -> dict:
    """Describe a skeleton. Joints whose names differ only by left and right swap on a flip."""
    return {
        "dataset_name": name,
        "keypoint_info": {
            index: {
                "name": joint,
                "id": index,
                "color": _colour(joint),
                "type": "lower" if index in lower_body else "upper",
                "swap": _mirror(joint),
            }
            for index, joint in enumerate(joints)
        },
        "skeleton_info": {
            index: {"link": (joints[a], joints[b]), "id": index, "color": _colour(joints[b])}
            for index, (a, b) in enumerate(links)
        },
        "joint_weights": [1.0] * len(joints),
        "sigmas": list(sigmas),
    }


def links_of(parents: Sequence[int]) -> list[tuple[int, int]]:
    """The bones of a skeleton whose root is its own parent."""
    return [(parent, joint) for joint, parent in enumerate(parents) if parent != joint]


def _mirror(joint: str) -> str:
    for left, right in _SIDES:
        if joint.startswith(left):
            return joint.replace(left, right, 1)
        if joint.startswith(right):
            return joint.replace(right, left, 1)
    return ""


def _colour(joint: str) -> list[int]:
    if not _mirror(joint):
        return _MIDDLE
    return _LEFT if joint.lower().startswith("left") else _RIGHT
