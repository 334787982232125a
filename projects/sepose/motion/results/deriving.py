"""A saved table with its record, and its exports."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sepose.errors import InputError
from sepose.motion.results import folder as files
from sepose.motion.results.exports import export
from sepose.motion.results.table import write_table
from sepose.motion.results.table_reading import read_table
from sepose.motion.skeleton import Skeleton
from sepose.motion.track import Table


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
        written = record if path.name == files.KEYPOINTS else {}
        counts = (written.get(key, 0) for key in ("frames", "rows"))
        table = read_table(path, record.get("joints", ()), *counts)
        if links := record.get("links"):
            table = replace(table, skeleton=Skeleton.of(table.skeleton, links))
        return cls(
            table, path.parent, {"source": path.name, "joints": list(table.skeleton), **record}
        )

    def only(self, person: int) -> "Saved":
        rows = self.table.person_of == person
        if not rows.any():
            raise InputError(f"{self.folder}: it has no person {person}")
        return replace(self, table=self.table.rows(rows))

    def export(self, formats: Sequence[str], overwrite: bool = False) -> None:
        """Other people's TRC files, and other videos' OpenPose files, stay as they are."""
        video = files.video_name(self.record)
        own = {name: [pattern] for name, pattern in files.EXPORT_FILES.items()}
        own["trc"] = [own["trc"][0].replace("*", str(person)) for person in self.table.people()]
        patterns = tuple(pattern for name in dict.fromkeys(formats) for pattern in own[name])
        earlier = files.earlier_results(self.folder, patterns, overwrite, video)
        written = export(self.table, formats, self.folder, video)
        files.remove(self.folder, [path for path in earlier if path not in written])

    def write(self, formats: Sequence[str] = ()) -> None:
        """Write the table, its record and its exports in its folder."""
        write_table(self.folder, self.table)
        counts = {"frames": len(self.table.numbers), "rows": self.table.poses[..., 0].size}
        files.write_record(self.folder, self.record | counts)
        self.export(formats)
