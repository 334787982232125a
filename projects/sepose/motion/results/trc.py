"""OpenSim's TRC marker files."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from sepose.files import replacing


@contextmanager
def trc_writer(
    path: Path, markers: Sequence[str], fps: float, units: str = "m"
) -> Iterator[Callable[[float, np.ndarray], None]]:
    """Yield a function that appends a time and its (markers, 3) positions. NaN is missing."""
    count, layout = 0, "%d" + "\t%.6f" * (1 + 3 * len(markers)) + "\n"
    # The header gives the number of frames, so the rows wait in a file of their own.
    with replacing(path) as partial, tempfile.TemporaryFile("w+", dir=path.parent) as rows:

        def append(time: float, positions: np.ndarray) -> None:
            nonlocal count
            count += 1
            rows.write(layout % (count, time, *positions.ravel().tolist()))

        yield append
        rate = f"{fps:g}"
        facts = {
            "DataRate": rate,
            "CameraRate": rate,
            "NumFrames": count,
            "NumMarkers": len(markers),
            "Units": units,
            "OrigDataRate": rate,
            "OrigDataStartFrame": 1,
            "OrigNumFrames": count,
        }
        header: list[list] = [
            ["PathFileType", 4, "(X/Y/Z)", path.name],
            list(facts),
            list(facts.values()),
            ["Frame#", "Time", *(cell for marker in markers for cell in (marker, "", ""))],
            ["", "", *(f"{axis}{n}" for n in range(1, len(markers) + 1) for axis in "XYZ")],
        ]
        with partial.open("w", encoding="utf-8") as file:
            for line in header:
                print(*line, sep="\t", file=file)
            rows.seek(0)
            shutil.copyfileobj(rows, file)
