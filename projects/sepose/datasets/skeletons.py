"""MMPose's dataset metainfo, from a list of joints and links."""

from collections.abc import Collection, Sequence

from sepose.motion.skeleton import side_of, twins

_LEFT, _RIGHT, _MIDDLE = [0, 200, 80], [255, 128, 0], [51, 153, 255]
USUAL_SIGMA = 0.07  # for AP on a skeleton that has none of its own: about the mean of COCO's


def skeleton_metainfo(
    name: str,
    joints: Sequence[str],
    links: Sequence[tuple[int, int]],
    lower_body: Collection[int],
    sigmas: Sequence[float] = (),
) -> dict:
    """Describe a skeleton. Joints whose names differ only by left and right swap on a flip."""
    swaps = twins(joints)
    return {
        "dataset_name": name,
        "keypoint_info": {
            index: {
                "name": joint,
                "id": index,
                "color": _colour(joint),
                "type": "lower" if index in lower_body else "upper",
                "swap": "" if swaps[index] == index else joints[swaps[index]],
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


def _colour(joint: str) -> list[int]:
    return {"left": _LEFT, "right": _RIGHT, None: _MIDDLE}[side_of(joint)]
