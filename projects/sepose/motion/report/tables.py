"""The tables of an analysis, as CSV."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from sepose.files import replacing
from sepose.motion.analysis.clip import Analysis
from sepose.motion.analysis.figures import DIGITS, SUMMARY_COLUMNS
from sepose.motion.results.table import as_text, cell

__all__ = ["SUMMARY_COLUMNS", "write_csv", "write_tables"]

# Decimal places by a column's last word. Seconds and metres have 3.
_DIGITS = {"degrees": 1, "percent": 1}
_ROWS = 200_000  # at a time


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence]) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)


def write_tables(folder: Path, analysis: Analysis) -> None:
    digits = {"angles": {"time": 6, "degrees": 2}, "summary": DIGITS}
    for name in ("angles", "events", "steps", "repetitions", "summary"):
        table = getattr(analysis, name)
        write_csv(folder / f"{name}.csv", table.columns, _rows(table, digits.get(name, {})))


def _rows(table: pd.DataFrame, digits: dict[str, int]) -> Iterable[Sequence]:
    for start in tqdm(range(0, len(table), _ROWS), "Tables", delay=2):
        columns = (
            _cells(column, digits.get(name, _DIGITS.get(name.split("_")[-1], 3)))
            for name, column in table[start : start + _ROWS].items()
        )
        yield from zip(*columns, strict=True)


def _cells(column: pd.Series, digits: int) -> np.ndarray:
    """Each value is spelt only once, however many rows have it."""
    numeric = column.dtype.kind == "f"
    places, values = pd.factorize(column.round(digits) + 0.0 if numeric else column)  # no "-0"
    texts = [cell(value, digits) if numeric else as_text(str(value)) for value in values]
    return np.array([*texts, ""], object)[places]
