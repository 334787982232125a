"""The joints of OpenPose JSON, which names none: a usual skeleton, or Pose2Sim's definition."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import tomli

from sepose.errors import MALFORMED, InputError, blaming
from sepose.files import replacing
from sepose.motion.skeleton import COCO_JOINTS, HALPE_JOINTS, SIDES, Skeleton, marker_names


def _sided(sides: Sequence[str], *parts: str) -> tuple[str, ...]:
    return tuple(f"{side}_{part}" for side in sides for part in parts)


_ARMS = ("nose", "neck", *_sided(SIDES[::-1], "shoulder", "elbow", "wrist"))
_LEGS = _sided(SIDES[::-1], "hip", "knee", "ankle")
_FACE = (*_sided(SIDES[::-1], "eye"), *_sided(SIDES[::-1], "ear"))
_FEET = _sided(SIDES, "big_toe", "small_toe", "heel")
USUAL = {
    "COCO": COCO_JOINTS,
    "OpenPose's COCO": (*_ARMS, *_LEGS, *_FACE),
    "BODY_25": (*_ARMS, "hip", *_LEGS, *_FACE, *_FEET),
    "BODY_25B": (*COCO_JOINTS, "neck", "head", *_FEET),
    "Halpe": HALPE_JOINTS,
}
# Lengths, as shares of a person's height.
_LIMBS = {
    **{("shoulder", "elbow"): 0.17, ("elbow", "wrist"): 0.15, ("shoulder", "hip"): 0.29},
    **{("hip", "knee"): 0.25, ("knee", "ankle"): 0.25},
}
_BONES = _LIMBS | {("eye", "ear"): 0.06, ("ear", "shoulder"): 0.15, ("ankle", "heel"): 0.05}
_MISFIT = 0.25  # heights by which no person's bone is too long

_ROOT = "Hip"
_CHAINS = (
    (_ROOT, "Neck", "Head", "Nose"),
    *(
        chain
        for s in "LR"
        for chain in (
            (_ROOT, f"{s}Hip", f"{s}Knee", f"{s}Ankle", f"{s}BigToe", f"{s}SmallToe"),
            (_ROOT, f"{s}Hip", f"{s}Knee", f"{s}Ankle", f"{s}Heel"),
            (_ROOT, "Neck", f"{s}Shoulder", f"{s}Elbow", f"{s}Wrist"),
            (_ROOT, "Neck", "Head", "Nose", f"{s}Eye", f"{s}Ear"),
        )
    ),
)
_PREFACE = """\
# For Pose2Sim: in its Config.toml, set pose_model = 'CUSTOM' under [pose], and put these tables in
# place of the pose.CUSTOM ones there. Each id is a joint's place in the JSON files.
"""


def usual_skeleton(points: np.ndarray, definition: Path) -> Sequence[str]:
    """The one of their length under which (N, K, 2) points look most like people."""
    count = points.shape[1]
    fitting = {name: joints for name, joints in USUAL.items() if len(joints) == count}
    misfits = {name: _misfit(Skeleton(joints), points) for name, joints in fitting.items()}
    if min(misfits.values(), default=np.inf) > _MISFIT:
        raise InputError(
            f"{definition}: it is needed to name the {count} joints, as Pose2Sim's pose.CUSTOM "
            f"does, since they are not those of {' or '.join(fitting or USUAL)}"
        )
    return USUAL[min(misfits, key=misfits.__getitem__)]


def _misfit(skeleton: Skeleton, points: np.ndarray) -> float:
    """By how many heights its worst bone is too long. A view can only shorten one."""
    found, heights = [], []
    for side in SIDES:
        for bone, share in _BONES.items():
            ends = points[:, skeleton.places(*_sided([side], *bone)) or []]
            lengths = np.linalg.norm(np.diff(ends, axis=1), axis=-1)
            if (lengths > 0).any():
                found.append((np.nanmedian(lengths), share))
                heights += [found[-1][0] / share] * (bone in _LIMBS)
    return max(length / np.median(heights) - share for length, share in found) if heights else 0


def is_ours(definition: Path) -> bool:
    return definition.is_file() and definition.read_bytes().startswith(_PREFACE[:40].encode())


def definition_path(json_folder: Path) -> Path:
    """Beside the folder, as Pose2Sim takes every file inside it for a frame."""
    return json_folder.with_name(f"{json_folder.name.removesuffix('_json')}_skeleton.toml")


def write_definition(path: Path, joints: Sequence[str]) -> None:
    markers = marker_names(joints)
    parents = {marker: _ROOT for marker in markers if marker != _ROOT}
    for chain in _CHAINS:
        present = [marker for marker in chain if marker in markers or marker == _ROOT]
        parents.update(zip(present[1:], present, strict=False))

    def tables(marker: str, key: str) -> Iterator[str]:
        yield f"[{key}]" if marker == _ROOT else f"[[{key}]]"
        yield f'name = "{marker}"'
        yield f"id = {markers.index(marker)}" if marker in markers else 'id = "None"'
        for child in (child for child, parent in parents.items() if parent == marker):
            yield from tables(child, f"{key}.children")

    with replacing(path) as partial:
        partial.write_text(_PREFACE + "\n".join(tables(_ROOT, "pose.CUSTOM")) + "\n", "utf-8")


def read_definition(path: Path) -> list[str]:
    """The joints' names, in the order of their ids."""
    with blaming(
        path, "it is not a skeleton as Pose2Sim defines them", (*MALFORMED, AttributeError)
    ):
        root = tomli.loads(path.read_text("utf-8-sig"))["pose"]["CUSTOM"]
        nodes, names = root if isinstance(root, list) else [root], {}
        while nodes:
            node = nodes.pop()
            nodes += node.get("children", [])
            if str(node.get("id")).isdecimal():
                names[int(node["id"])] = str(node["name"])
        return [names.get(place, f"point_{place}") for place in range(min(max(names) + 1, 1000))]
