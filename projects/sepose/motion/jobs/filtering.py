"""A low-passed copy of a folder of results."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from sepose.motion.media.clock import frame_rate
from sepose.motion.refining.filters import OneEuro, butterworth, require_cutoff
from sepose.motion.results import folder as files
from sepose.motion.results.deriving import Saved
from sepose.motion.results.plots import plot_trajectories
from sepose.motion.results.trust import read_trust, write_trust
from sepose.motion.track import Table


@dataclass(frozen=True)
class Smoothing:
    """A filter, 'butterworth' or 'one_euro', and its cutoff."""

    kind: str
    hertz: float

    def check(self, fps: float = math.inf) -> None:
        require_cutoff(self.hertz, fps if self.kind == "butterworth" else math.inf)

    def apply(self, table: Table, cuts: Sequence[int] = ()) -> Table:
        """Filter each shot apart. `cuts` are the numbers of their first frames."""
        poses, fps = table.poses.copy(), frame_rate(table.times)
        if len(table.times) < 3:
            return table
        self.check(fps)
        shots = np.searchsorted(sorted(cuts), table.numbers[table.frame_of], "right")
        pieces = [
            piece
            for rows in table.people().values()
            for piece in np.split(rows, np.flatnonzero(np.diff(shots[rows])) + 1)
        ]
        for rows in tqdm(pieces, "Filtering", delay=2):
            times, points = table.times[table.frame_of[rows]], poses[rows, :, :2].astype(float)
            if self.kind == "butterworth":
                poses[rows, :, :2] = butterworth(times, points, self.hertz, fps)
            else:
                smooth = OneEuro(self.hertz, len(table.skeleton))
                poses[rows, :, :2] = list(map(smooth, times, points))
        return replace(table, poses=poses)


def filter_results(
    saved: Saved, smoothing: Smoothing, formats: Sequence[str], overwrite: bool = False
) -> Path:
    """Write a filtered copy, with its plots and exports, in a folder of its own."""
    folder = saved.folder / f"{smoothing.kind}_{smoothing.hertz:g}hz"
    earlier = files.earlier_results(folder, files.ALL_RESULTS, overwrite)
    filters = [*saved.record.get("filters", []), vars(smoothing)]
    table = smoothing.apply(saved.table, saved.record.get("cuts", ()))
    filtered = Saved(table, folder, {**saved.record, "filters": filters})
    trust = read_trust(saved.folder)
    files.remove(folder, earlier)
    filtered.write(formats)
    plot_trajectories(filtered.table, folder)
    if trust:
        write_trust(folder, trust)
    return folder
