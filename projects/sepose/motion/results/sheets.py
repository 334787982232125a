"""The rows of a CSV file, as it was written or as a spreadsheet has saved it again."""

import csv
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

from sepose.errors import InputError, blaming

MAX_BYTES = 4 << 30
_SEPARATORS = ",;\t|"
_PREFACE_LINES = 20  # a title, or Excel's `sep=` line
_LONGEST_LINE = 1 << 20
_MISSING = {"", "NA", "#N/A"}
_LARGEST = 3e38  # that a 32-bit float holds


class Sheet:
    """Yields each row that holds anything, from the first that has the cell `heading`.

    `kind` says in a message what the file should be.
    """

    def __init__(self, path: Path, heading: str, kind: str) -> None:
        if not path.is_file():
            raise InputError(f"{path}: no such file")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: it is over the limit of {MAX_BYTES >> 30} GiB")
        self.path, self.line = path, 0
        self._heading, self._kind, self._mark = heading, kind, ""

    def __iter__(self) -> Iterator[list[str]]:
        with (
            blaming(self.path, f"it is not a UTF-8 {self._kind}", (OSError, ValueError, csv.Error)),
            self.path.open(encoding="utf-8-sig", newline="") as file,
        ):
            if (header := _header(file, self._heading)) is None:
                raise ValueError(f"it has no heading {self._heading!r}")
            skipped, separator = header
            file.seek(0)
            lines = itertools.islice(file, skipped, None)
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t")
            for row in reader:
                if any(cells := list(map(str.strip, row))):
                    self.line = skipped + reader.line_num
                    yield cells

    def numbers(self, cells: Sequence[str]) -> Sequence[str]:
        """Cells of numbers with a decimal point, where the file has a decimal comma."""
        text = "".join(cells)
        for mark in ".,":
            if mark != self._mark and mark in text:
                if self._mark:
                    raise self.error(
                        "the numbers hold both '.' and ','. Save it with no thousands separator"
                    )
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


def whole_number(text: str) -> int:
    if not (value := float(text)).is_integer() or not 0 <= value < 2**31:
        raise ValueError(f"{text} is not a whole number from 0 to 2 billion")
    return int(value)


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
