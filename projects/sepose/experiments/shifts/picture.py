"""The paper's figures 6 and 5 for one person: a strip of poses for each model, and the curves."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from sepose.evaluation.curve import Curve, draw_curves, line_style
from sepose.evaluation.disturbances import crop_pixel_size
from sepose.files import replacing
from sepose.motion.media.warp import smooth_warp

STRIP_SHIFTS = range(5)

_MAGNIFIED = 10
_SIDE, _MARGIN = 400, 1.2  # of the photo in each panel: its pixels, and its extent over the box's
_RED = "#ff2a2a"


class Strip(NamedTuple):
    """What one model made of `STRIP_SHIFTS`."""

    keypoints: np.ndarray  # (shifts, K, 2) image pixels
    sure: np.ndarray  # (K,) the joints that are drawn and measured
    links: list[tuple[int, int]]
    input_size: np.ndarray


def save_picture(
    image: np.ndarray,
    box: np.ndarray,
    strips: Mapping[str, Strip],
    curves: Mapping[str, Mapping[str, Curve]],
    path: Path,
) -> None:
    """The photo stands still while the box moves, so a pose without jitter does not change."""
    centre, extent = (box[:2] + box[2:]) / 2, np.full(2, _MARGIN * (box[2:] - box[:2]).max())
    zoom, corner = _SIDE / extent[0], centre - extent / 2
    matrix = np.column_stack([zoom * np.eye(2), -zoom * corner])
    photo = smooth_warp(image, matrix, (_SIDE, _SIDE), centre, extent)[..., ::-1]

    figure = Figure(figsize=(13, max(5.2, 1.95 * len(strips) + 0.4)), layout="constrained")
    left, right = figure.subfigures(1, 2, squeeze=False, width_ratios=(5, 2))[0]
    rows = left.subplots(len(strips), len(STRIP_SHIFTS), squeeze=False)
    for index, (row, (name, strip)) in enumerate(zip(rows, strips.items(), strict=True)):
        row[0].set_ylabel(name, color=line_style(index)["color"], weight="bold", parse_math=False)
        points = (strip.keypoints - corner) * zoom
        unit = zoom * crop_pixel_size({"bbox": box}, strip.input_size)
        for panel, pose in zip(row, points, strict=True):
            _draw_pose(panel, photo, pose, points[0], strip, unit)
    for panel, shift in zip(rows[0], STRIP_SHIFTS, strict=True):
        panel.set_title(f"box moved by {shift} px", size="medium")
    left.supxlabel(
        f"Red: how far each joint has moved, magnified {_MAGNIFIED} times", size="medium"
    )
    draw_curves(right.subplots(2), curves)
    with replacing(path) as partial:
        figure.savefig(partial, dpi=100)


def _draw_pose(
    panel: Axes, photo: np.ndarray, pose: np.ndarray, first: np.ndarray, strip: Strip, unit: float
) -> None:
    panel.imshow(photo / 400)  # dimmed, so that white and red stand out on any photo
    panel.add_collection(LineCollection([pose[[a, b]] for a, b in strip.links], colors="w", lw=1))
    panel.plot(*pose[strip.sure].T, "wo", markersize=2)
    start, moves = first[strip.sure], (pose - first)[strip.sure]
    lines = np.stack([start, start + _MAGNIFIED * moves], 1)
    panel.add_collection(LineCollection(list(lines), colors=_RED, lw=2.2, zorder=3))
    error = np.hypot(*moves.T).mean() / unit
    backing = {"facecolor": "w", "linewidth": 0, "pad": 1.5}
    panel.text(0.04, 0.89, f"{error:.2f} px", transform=panel.transAxes, bbox=backing)
    panel.set(xticks=[], yticks=[], xlim=(0, _SIDE - 1), ylim=(_SIDE - 1, 0))
