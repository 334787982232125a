"""The picture of EE against shift."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sepose.files import replacing

Curve = dict[int, float]
"""Mean EE at each diagonal shift."""

_TITLES = {"circular": "circular: the crop is rolled", "window": "window: the box moves"}


def save_curves(models: Mapping[str, Mapping[str, Curve]], path: Path) -> None:
    """Draw a panel for each mode, with a line for each model."""
    modes = list(next(iter(models.values())))
    figure = Figure(figsize=(4.5 * len(modes), 3.6), layout="constrained")
    panels = figure.subplots(1, len(modes), sharey=True, squeeze=False)[0]
    for panel, mode in zip(panels, modes, strict=True):
        for name, curves in models.items():
            panel.plot(list(curves[mode]), list(curves[mode].values()), marker="o", label=name)
        label_panel(panel, mode)
    panels[0].set_ylabel("mean EE (crop pixels)")
    if any(models):
        panels[0].legend()
    with replacing(path) as partial:
        figure.savefig(partial, dpi=120)


def label_panel(panel: Axes, mode: str) -> None:
    """Give the panel of one mode its title, x axis and grid."""
    panel.set(title=_TITLES[mode], xlabel="shift in x and y (crop pixels)")
    panel.grid(alpha=0.3)
