"""The comparison as one HTML file, which needs no network and runs no script."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path

import jinja2
import numpy as np
from matplotlib.figure import Figure

from sepose.evaluation.curve import finish_panel, line_style
from sepose.experiments.comparison.animation import SIDE, Animation
from sepose.experiments.shared.reports import number
from sepose.files import replacing

_GLYPHS = {"o": "●", "s": "■", "^": "▲"}


def save_page(report: dict, animations: Sequence[Animation], ranked_by: str, path: Path) -> None:
    """Render `report`, and the people who jitter most in the column `ranked_by`."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(number=number, base64=lambda data: base64.b64encode(data).decode())
    models = report["models"]
    styles = [line_style(index) for index in range(len(models))]
    page = templates.get_template("page.html").render(
        **report,
        keys=[(style["color"], _GLYPHS[style["marker"]]) for style in styles],
        charts={mode: _curve_chart(models, mode) for mode in models[0]["curves"]},
        shades={column: _joint_shades(models, column) for column in models[0]["ee"]},
        animations=animations,
        ranked_by=ranked_by,
        side=SIDE,
    )
    with replacing(path) as partial:
        partial.write_text(page, encoding="utf-8", errors="replace")


def _curve_chart(models: list[dict], mode: str) -> bytes:
    figure = Figure(figsize=(5, 3.6), layout="constrained")
    panel = figure.subplots()
    for index, model in enumerate(models):
        shift, value, low, high = (
            [0, *(point[key] for point in model["curves"][mode])]
            for key in ("shift", "value", "low", "high")
        )
        style = line_style(index)
        panel.plot(shift, value, markersize=4, clip_on=False, **style)
        panel.fill_between(shift, low, high, color=style["color"], alpha=0.12, linewidth=0)
    finish_panel(panel, mode)
    svg = io.BytesIO()
    figure.savefig(svg, format="svg")
    return svg.getvalue()


def _joint_shades(models: list[dict], column: str) -> list[list[float]]:
    """How dark each model's cell is for each joint, from 0 to 1."""
    means = np.nan_to_num([model["ee"][column]["joints"] for model in models], posinf=0)
    return (means / max(means.max(), 0.1)).round(2).tolist()
