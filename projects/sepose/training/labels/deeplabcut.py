"""DeepLabCut's `CollectedData_NAME.csv`, for one animal in an image or several."""

import math
from pathlib import Path

from sepose.errors import MALFORMED, InputError, blaming
from sepose.motion.results.foreign import NOBODY, deeplabcut_columns
from sepose.motion.results.sheets import Sheet, measurement
from sepose.training.labels.coco import tidied
from sepose.training.labels.label_file import Labels

_KIND = "table of DeepLabCut's labels"


def read_deeplabcut(path: Path, folder: Path) -> Labels:
    sheet = Sheet(path, "scorer", _KIND)
    rows = iter(sheet)
    with blaming(path, f"it is not a {_KIND}", MALFORMED):
        first, columns = deeplabcut_columns(rows, ("x", "y"))
    people, width = dict.fromkeys(who for who, _, _ in columns), first + len(columns)
    if has_scene := len(people) > 1 and NOBODY in people:
        del people[NOBODY]
    joints = list(dict.fromkeys(joint for who, joint, _ in columns if who in people))
    images: dict[str, int] = {}
    annotations = []
    for row in rows:
        if len(row) < width or any(row[width:]):
            raise sheet.error(f"it has {len(row)} cells, not {width}")
        if (name := "/".join(row[:first])) in images:
            raise sheet.error(f"{name} has a row already")
        cells = sheet.numbers(row[first:width])
        with blaming(f"{path}, line {sheet.line}", "cannot read it", ValueError):
            values = dict(zip(columns, map(measurement, cells), strict=True))
        images[name] = len(images) + 1
        poses = [_pose(values, who, joints) for who in people]
        # An individual's columns are in every row, even where it is not in the image.
        for pose in [pose for pose in poses if any(pose[2::3])] or poses[:1]:
            annotations.append({"image_id": images[name], "keypoints": pose})
    if not images:
        raise InputError(f"{path}: it holds no labelled person")
    document = {
        "images": [{"id": number, "file_name": name} for name, number in images.items()],
        "annotations": annotations,
        "categories": [{"id": 1, "name": "subject", "keypoints": joints}],
    }
    labels = tidied(Labels(path, folder, document, changed=True))
    del labels.mended["whose box was missing or elsewhere"], labels.mended["with no area"]
    if has_scene:
        labels.warn(f"the points under {NOBODY!r} belong to nobody, and are left out")
    if not path.read_bytes().endswith((b"\n", b"\r")):
        labels.warn("its last line has no end, so its last number may have been cut short")
    return labels


def _pose(values: dict[tuple[str, str, str], float], who: str, joints: list[str]) -> list[float]:
    pose: list[float] = []
    for joint in joints:
        x, y = (values.get((who, joint, axis), math.nan) for axis in "xy")
        pose += [0, 0, 0] if math.isnan(x) and math.isnan(y) else [x, y, 2]
    return pose
