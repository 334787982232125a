"""How each model is drawn, in every chart."""

from typing import Any

# Okabe and Ito's, which stay distinct to colour-blind readers.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#555555")
MARKERS = ("o", "s", "^")


def line_style(index: int) -> dict[str, Any]:
    """The colour and marker of the model at `index`."""
    lap, colour = divmod(index, len(COLOURS))
    return {"color": COLOURS[colour], "marker": MARKERS[lap % len(MARKERS)]}
