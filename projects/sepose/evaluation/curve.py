"""The picture of EE against shift, and how each model is drawn in every chart."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sepose.evaluation.disturbances import CURVE_SHIFTS
from sepose.evaluation.fixed_pose import NAME
from sepose.files import replacing

Curve = dict[int, float]
"""Mean EE at each diagonal shift."""

# Okabe and Ito's, which stay distinct to colour-blind readers.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#555555")
_MARKERS = ("o", "s", "^")
_TITLES = {"circular": "circular: the crop is rolled", "window": "window: the box moves"}


def line_style(index: int) -> dict[str, Any]:
    """The colour and marker of the model at `index`."""
    lap, colour = divmod(index, len(_COLOURS))
    return {"color": _COLOURS[colour], "marker": _MARKERS[lap % len(_MARKERS)]}


def save_curves(models: Mapping[str, Mapping[str, Curve]], path: Path) -> None:
    """`draw_curves`, side by side in a file of their own."""
    modes = len(next(iter(models.values())))
    figure = Figure(figsize=(4.5 * modes, 3.6), layout="constrained")
    draw_curves(figure.subplots(1, modes, squeeze=False)[0], models)
    with replacing(path) as partial:
        figure.savefig(partial, dpi=120)


def draw_curves(panels: Sequence[Axes], models: Mapping[str, Mapping[str, Curve]]) -> None:
    """Give each mode a panel, with a line for each model."""
    for panel, mode in zip(panels, next(iter(models.values())), strict=True):
        for index, (name, curves) in enumerate(models.items()):
            shifts, errors = zip(*curves[mode].items(), strict=True)
            # Matplotlib hides a label that starts with an underscore.
            panel.plot(shifts, errors, label=f" {name}", markersize=4, **line_style(index))
        finish_panel(panel, mode)
    figure, lines = panels[0].figure, panels[0].get_lines()
    legend = figure.legend(handles=lines, loc="outside upper center", ncols=2, fontsize="small")
    for text in legend.get_texts():
        text.set_parse_math(False)


def finish_panel(panel: Axes, mode: str) -> None:
    """Label the panel of one mode, and add the fixed pose, which errs by the whole shift."""
    top, last = max(panel.get_ylim()[1], 0.1), CURVE_SHIFTS[-1]
    panel.plot([0, last], [0, math.hypot(last, last)], "--", color="#999999", label=f" {NAME}")
    panel.set(title=_TITLES[mode], ylim=(-top / 30, top))
    panel.set(xlabel="shift in x and y (crop pixels)", ylabel="mean EE (crop pixels)")
    panel.grid(alpha=0.3)
