"""The rows of a CSV file, as it was written or as a spreadsheet has saved it again."""

import csv
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from sepose.errors import InputError, blaming

MAX_BYTES = 4 << 30
_SEPARATORS = ",;\t|"
_PREFACE_LINES = 20  # a title, or Excel's `sep=` line
_LONGEST_LINE = 1 << 20
_MISSING = ["", "NA", "N/A", "n/a", "#N/A", "nan", "NaN", "NAN", "None", "null"]
_BOTH_MARKS = "the numbers hold both '.' and ','. Save it with no thousands separator"
_LARGEST = 3e38  # that a 32-bit float holds


class Sheet:
    """Yields each row that holds anything, from the first that has the cell `heading`.

    Once the header has been taken in that way, `body` reads the rest at once.

    `kind` says in a message what the file should be.
    """

    def __init__(self, path: Path, heading: str, kind: str) -> None:
        if not path.is_file():
            raise InputError(f"{path}: no such file")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: it is over the limit of {MAX_BYTES >> 30} GiB")
        self.path, self.line = path, 0
        self._heading, self._kind, self._mark, self._separator = heading, kind, "", ","

    def __iter__(self) -> Iterator[list[str]]:
        with (
            blaming(self.path, f"it is not a UTF-8 {self._kind}", (OSError, ValueError, csv.Error)),
            self.path.open(encoding="utf-8-sig", newline="") as file,
        ):
            if (header := _header(file, self._heading)) is None:
                raise ValueError(f"it has no heading {self._heading!r}")
            skipped, separator = header
            self._separator = separator
            file.seek(0)
            lines = itertools.islice(file, skipped, None)
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t")
            for row in reader:
                if any(cells := list(map(str.strip, row))):
                    self.line = skipped + reader.line_num
                    yield cells

    def body(
        self, width: int, numbers: Sequence[int], texts: Sequence[int] = (), needed: int = 0
    ) -> pd.DataFrame:
        """The columns at those places, in the rows below the last that was given, by line number.

        No row may hold more than `width` cells, or end before the place `needed`.
        """
        first, places = self.line, range(width + 1)
        options = {"sep": self._separator, "skipinitialspace": self._separator != "\t"}
        options |= {"names": places, "header": None, "skip_blank_lines": False}
        options |= {"keep_default_na": False, "na_values": dict.fromkeys(numbers, _MISSING)}

        def read(kind: type) -> pd.DataFrame:
            kinds = dict.fromkeys(places, "category") | dict.fromkeys(numbers, kind)
            with self.path.open(encoding="utf-8-sig") as file:
                for _ in range(first):
                    file.readline()
                frame = pd.read_csv(file, dtype=kinds, **options)
            if not isinstance(frame.index, pd.RangeIndex):  # made of a first row that is too long
                self._check_widths(first, width, needed)
                raise ValueError("its rows are longer than its header")
            return frame.set_axis(frame.index + first + 1)

        with blaming(self.path, f"it is not a UTF-8 {self._kind}", (OSError, ValueError)):
            try:
                frame = read(float)
            except ValueError:  # decimal commas, or a fault that the texts will place
                self._check_widths(first, width, needed)
                frame = self._parsed(read(str), numbers)
        words = [place for place in places if place not in numbers]
        for place in words:
            spelt = frame[place].cat
            plain, codes = np.unique([*map(str.strip, spelt.categories), ""], return_inverse=True)
            frame[place] = pd.Categorical.from_codes(codes[spelt.codes], plain)
        frame = frame[frame[list(numbers)].notna().any(axis=1) | (frame[words] != "").any(axis=1)]
        if (frame[width] != "").any() or frame[needed].isna().any() or needed in words:
            self._check_widths(first, width, needed)
        for place in numbers:
            self.require(~(frame[place].abs() > _LARGEST), "{:g} is too large", frame[place])
        return frame[[*numbers, *texts]]

    def _check_widths(self, first: int, width: int, needed: int) -> None:
        """To pandas, a row that was cut short looks like one with empty cells."""
        for row in self:
            if self.line > first and (len(row) <= needed or any(row[width:])):
                raise self.error(f"it has {len(row)} cells, not {width}")

    def _parsed(self, frame: pd.DataFrame, numbers: Sequence[int]) -> pd.DataFrame:
        cells = {place: frame[place].fillna("").str.strip() for place in numbers}
        dots, commas = (
            pd.concat([texts.str.contains(mark, regex=False) for texts in cells.values()], axis=1)
            .any(axis=1)
            .cummax()
            for mark in ".,"
        )
        self.require(~(dots & commas), _BOTH_MARKS)
        for place, texts in cells.items():
            frame[place] = pd.to_numeric(texts.str.replace(",", "."), errors="coerce").astype(float)
            self.require(frame[place].notna() | texts.isin(_MISSING), "{!r} is no number", texts)
        return frame

    def require(self, sound: pd.Series, cause: str, values: pd.Series | None = None) -> None:
        """Refuse the first line that is not `sound`. Its entry in `values` fills in the `cause`."""
        if not sound.all():
            self.line = sound.idxmin()
            raise self.error(cause if values is None else cause.format(values[self.line]))

    def whole_numbers(self, column: pd.Series) -> np.ndarray:
        whole = (column % 1 == 0) & column.between(0, 2**31 - 1)
        self.require(whole, "{:g} is not a whole number from 0 to 2 billion", column)
        return column.to_numpy(np.int64)

    def numbers(self, cells: Sequence[str]) -> Sequence[str]:
        """Cells of numbers with a decimal point, where the file has a decimal comma."""
        text = "".join(cells)
        for mark in ".,":
            if mark != self._mark and mark in text:
                if self._mark:
                    raise self.error(_BOTH_MARKS)
                self._mark = mark
        return [cell.replace(",", ".") for cell in cells] if self._mark == "," else cells

    def error(self, cause: object) -> InputError:
        """For the row that was last given."""
        return InputError(f"{self.path}, line {self.line}: cannot read it ({cause})")

    def ends_mid_number(self) -> bool:
        """Whether the last line has no end, and fewer last digits than the line before."""
        with self.path.open("rb") as file:
            file.seek(max(0, self.path.stat().st_size - _LONGEST_LINE))
            tail = file.read()
        digits = [re.findall(rb"\d+", b"0 " + line)[-1] for line in tail.splitlines()[-2:]]
        return not tail.endswith((b"\n", b"\r")) and len(digits[-1]) < len(digits[0])


def measurement(text: str) -> float:
    """A number, or NaN for a cell that is empty or marked so by R or a spreadsheet."""
    if abs(value := math.nan if text in _MISSING else float(text)) > _LARGEST:
        raise ValueError(f"{text} is too large")
    return value


def has_heading(path: Path, heading: str) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return _header(file, heading) is not None


def _header(file: TextIO, heading: str) -> tuple[int, str] | None:
    """The number of lines above the one with `heading`, and the separator in that."""
    for index in range(_PREFACE_LINES):
        line = file.readline(_LONGEST_LINE).lower()
        for separator in _SEPARATORS:
            cells = [cell.strip().strip('"').strip() for cell in line.split(separator)]
            if heading in cells and len(cells) > 1:
                return index, separator
    return None
