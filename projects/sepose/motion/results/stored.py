"""A table of keypoints with all that is known of how it was made."""

import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from sepose.errors import InputError
from sepose.motion.results import folder as names
from sepose.motion.results.migration import open_provenance
from sepose.motion.results.provenance import noting
from sepose.motion.results.table import as_frame, write_table
from sepose.motion.results.trust import Trust, read_trust, write_trust
from sepose.motion.skeleton import Skeleton
from sepose.motion.track import Table, Track

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Results:
    """Everybody's keypoints in one clip.

    Attributes:
        folder: where the table lies, or would.
        record: the facts of the run, as in its run.json.
        trust: how much of each person was mended, once they are refined.
        warnings: all that was warned of on the way to this table.
    """

    table: Table
    folder: Path
    record: dict
    trust: Trust | None = None
    warnings: list[str] = field(default_factory=list)

    @property
    def skeleton(self) -> Skeleton:
        return self.table.skeleton

    def tracks(self) -> dict[int, Track]:
        """Each person's `times`, `points`, `depths` and `scores`, as arrays."""
        return self.table.tracks()

    def to_frame(self) -> "pd.DataFrame":
        """A row for each keypoint, with the columns of keypoints.csv."""
        return as_frame(self.table)

    def only(self, person: int) -> "Results":
        rows = self.table.person_of == person
        if not rows.any():
            raise InputError(f"{self.folder}: it has no person {person}")
        return replace(self, table=self.table.rows(rows))

    @property
    def overlay(self) -> Path | None:
        """Refined and filtered results share that of the run."""
        root = names.run_folder(self.folder.resolve())
        drawn = (root / name for name in (names.OVERLAY_VIDEO, names.OVERLAY_IMAGE))
        return next(filter(Path.is_file, drawn), None)

    @classmethod
    def read(cls, path: Path) -> "Results":
        """From a folder of results, or from a table itself."""
        from sepose.motion.results.table_reading import read_table  # pandas is slow to import

        path = names.table_in(path)
        record, folder = names.read_record(path.parent), path.parent.resolve()
        provenance = open_provenance(names.run_folder(folder))
        file = (folder / path.name).relative_to(provenance.root).as_posix()
        with noting(names.run_folder(path.parent)) as said:
            if record.get("complete") is False:
                warnings.warn(f"{path}: its run stopped before the end of the video", stacklevel=1)
            if provenance.rests_on_stale(file):
                cause = "the corrections or the keypoints that it came from have changed"
                warnings.warn(f"{path}: this table is stale, since {cause}", stacklevel=1)
            written = record if path.name == names.KEYPOINTS else {}
            counts = (written.get(key, 0) for key in ("frames", "rows"))
            table = read_table(path, record.get("joints", ()), *counts)
        if links := record.get("links"):
            table = replace(table, skeleton=Skeleton.of(table.skeleton, links))
        trust = read_trust(path.parent)
        before = provenance.stages[maker].warnings if (maker := provenance.maker_of(file)) else []
        said = list(dict.fromkeys([*before, *(trust.warnings if trust else []), *said]))
        record = {"source": path.name, "joints": list(table.skeleton), **record}
        return cls(table, path.parent, record, trust, said)

    def write(self, folder: Path | None = None) -> None:
        """Write the table and its records, by default in its own folder."""
        folder = folder or self.folder
        write_table(folder, self.table)
        counts = {"frames": len(self.table.numbers), "rows": self.table.poses[..., 0].size}
        names.write_record(folder, self.record | counts)
        if self.trust:
            write_trust(folder, self.trust)
