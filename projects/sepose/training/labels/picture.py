"""A picture of a few labelled people, on which a wrong name or side is plain to see."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from sepose.files import replacing
from sepose.motion.media.images import PILLOW_ERRORS, read_image
from sepose.motion.skeleton import Skeleton, plain_name, twins
from sepose.training.labels.label_file import Example

SHOWN = 6
_SIGNATURE = b"SEPose labels"
_COLUMNS, _SIDE, _PADDING = 3, 480, 1.25
_MIDDLE, _LEFT, _RIGHT = "#66b3ff", "#33e680", "#ff9933"


def spread(count: int) -> list[int]:
    """The places of the people to show, among `count`."""
    return np.linspace(0, count - 1, min(count, SHOWN)).round().astype(int).tolist()


def draw_labels(examples: Sequence[Example], joints: Skeleton, path: Path) -> None:
    colours = [_MIDDLE] * len(joints)
    for place, twin in enumerate(twins(joints)):
        if twin != place:  # in whatever spelling, the left sorts before the right
            is_left = plain_name(joints[place]) < plain_name(joints[twin])
            colours[place] = _LEFT if is_left else _RIGHT
    rows, columns = -(-len(examples) // _COLUMNS), min(len(examples), _COLUMNS)
    sheet = Image.new("RGB", (columns * _SIDE, rows * _SIDE))
    for place, example in enumerate(examples):
        crop = _crop(example, joints, colours)
        sheet.paste(crop, (place % _COLUMNS * _SIDE, place // _COLUMNS * _SIDE))
    with replacing(path) as partial:
        sheet.save(partial, quality=90, comment=_SIGNATURE)


def is_our_picture(path: Path) -> bool:
    """Whether `draw_labels` wrote it, so that it may be drawn again unasked."""
    with suppress(*PILLOW_ERRORS), Image.open(path) as picture:
        return picture.info.get("comment") == _SIGNATURE
    return False


def _crop(example: Example, joints: Skeleton, colours: list[str]) -> Image.Image:
    corners, labelled = example.box.reshape(2, 2), example.points[:, 2] > 0
    step = _PADDING * np.ptp(corners, axis=0).max() / _SIDE
    origin = corners.mean(0) - step * _SIDE / 2
    crop = Image.fromarray(read_image(example.image)[..., ::-1]).transform(
        (_SIDE, _SIDE),
        Image.Transform.AFFINE,
        (step, 0, origin[0] + 0.5, 0, step, origin[1] + 0.5),
        Image.Resampling.BILINEAR,
    )
    pen, points = ImageDraw.Draw(crop), (example.points[:, :2] - origin) / step
    pen.rectangle(((corners - origin) / step).ravel().tolist(), outline="white")
    for a, b in joints.links:
        if labelled[a] and labelled[b]:
            pen.line([*points[a], *points[b]], colours[b], 2)
    for place in np.flatnonzero(labelled):
        x, y = points[place]
        pen.ellipse((x - 3, y - 3, x + 3, y + 3), colours[place], "black")
        pen.text((x + 5, y - 6), joints[place], colours[place], stroke_width=1, stroke_fill="black")
    pen.text((4, 4), example.image.name, "white", stroke_width=1, stroke_fill="black")
    return crop
