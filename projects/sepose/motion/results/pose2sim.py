"""The definition of a skeleton that Pose2Sim needs, since OpenPose JSON names no joints."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import tomli

from sepose.errors import MALFORMED, blaming
from sepose.files import replacing
from sepose.motion.skeleton import marker_names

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
            if isinstance(node.get("id"), int):
                names[node["id"]] = str(node["name"])
        return [names.get(place, f"point_{place}") for place in range(min(max(names) + 1, 1000))]
