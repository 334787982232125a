"""Filtered tables, exports and plots, from a saved table."""

import glob
import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tqdm import tqdm

from sepose.errors import InputError
from sepose.media.clock import frame_rate
from sepose.refining.filters import OneEuro, butterworth, require_cutoff
from sepose.results import folder as files
from sepose.results.exports import export
from sepose.results.plots import plot_trajectories
from sepose.results.table import Table, write_table
from sepose.results.table_reading import read_table


@dataclass(frozen=True)
class Smoothing:
    """A filter, 'butterworth' or 'one_euro', and its cutoff."""

    kind: str
    hertz: float

    def check(self, fps: float = math.inf) -> None:
        require_cutoff(self.hertz, fps if self.kind == "butterworth" else math.inf)

    def apply(self, table: Table) -> Table:
        poses, fps = table.poses.copy(), frame_rate(table.times)
        if len(table.times) < 3:
            return table
        self.check(fps)
        for rows in tqdm(table.people().values(), "Filtering", delay=2):
            times, points = table.times[table.frame_of[rows]], poses[rows, :, :2].astype(float)
            if self.kind == "butterworth":
                poses[rows, :, :2] = butterworth(times, points, self.hertz, fps)
            else:
                smooth = OneEuro(self.hertz, len(table.joints), fps)
                poses[rows, :, :2] = list(map(smooth, times, points))
        return replace(table, poses=poses)


@dataclass(frozen=True)
class Saved:
    """A table, where it lies, and the record of its run."""

    table: Table
    folder: Path
    record: dict

    @classmethod
    def read(cls, path: Path) -> "Saved":
        """From a folder of results, or from a table itself."""
        path = path / files.KEYPOINTS if path.is_dir() else path
        record = files.read_record(path.parent)
        if record.get("complete") is False:
            warnings.warn(f"{path}: its run stopped before the end of the video", stacklevel=1)
        table = read_table(path, record.get("joints", ()))
        return cls(table, path.parent, {"source": path.name, "joints": table.joints, **record})

    def only(self, person: int) -> "Saved":
        rows = self.table.person_of == person
        if not rows.any():
            raise InputError(f"{self.folder}: it has no person {person}")
        columns = {
            key: getattr(self.table, key)[rows] for key in ("frame_of", "person_of", "poses")
        }
        return replace(self, table=replace(self.table, **columns))

    def export(self, formats: Sequence[str], overwrite: bool = False) -> None:
        """Other people's TRC files, and other videos' OpenPose files, stay as they are."""
        video = Path(self.record["source"]).stem
        own = {name: [pattern] for name, pattern in files.EXPORT_FILES.items()}
        own["trc"] = [own["trc"][0].replace("*", str(person)) for person in self.table.people()]
        own["openpose"] = [own["openpose"][0].replace("*", glob.escape(video), 1)]
        patterns = tuple(pattern for name in dict.fromkeys(formats) for pattern in own[name])
        earlier = files.earlier_results(self.folder, patterns, overwrite)
        written = {path: path.stat().st_ino for path in earlier}
        export(self.table, formats, self.folder, video)
        # Each file that was written again is a new one, and the rest are out of date.
        files.remove(self.folder, [p for p, old in written.items() if p.stat().st_ino == old])

    def filter(self, smoothing: Smoothing, formats: Sequence[str], overwrite: bool = False) -> Path:
        """Write a filtered copy, with its plots and exports, in a folder of its own."""
        folder = self.folder / f"{smoothing.kind}_{smoothing.hertz:g}hz"
        earlier = files.earlier_results(folder, files.ALL_RESULTS, overwrite)
        filters = [*self.record.get("filters", []), vars(smoothing)]
        filtered = Saved(smoothing.apply(self.table), folder, {**self.record, "filters": filters})
        files.remove(folder, earlier)
        write_table(folder, filtered.table)
        files.write_record(folder, filtered.record)
        plot_trajectories(filtered.table, folder)
        filtered.export(formats)
        return folder
