"""From a folder of results to its analysis."""

import json
import math
import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from sepose.errors import InputError, require_choice
from sepose.files import replacing
from sepose.motion.analysis.body import Body
from sepose.motion.analysis.camera import camera_moves
from sepose.motion.analysis.events import ACTIVITIES
from sepose.motion.analysis.findings import Findings, examine
from sepose.motion.analysis.trust import CAMERA_MOVES, Doubt
from sepose.motion.media.clock import frame_rate
from sepose.motion.media.photos import is_image
from sepose.motion.report import opensim, tables
from sepose.motion.report.pages import link, write_report
from sepose.motion.results import folder as files
from sepose.motion.results.deriving import Saved
from sepose.motion.results.source import find_video
from sepose.motion.results.trust import read_trust
from sepose.motion.track import FILLED

VERSION = 1
_HEIGHTS = (0.4, 2.8)  # metres


@dataclass(frozen=True)
class Analysis:
    """What to do with each folder, as the flags of `sepose analyse` say."""

    activity: str | None = None
    height: float | None = None  # of the main person
    ruler: Sequence[float] | None = None  # x1, y1, x2, y2 and the metres between those pixels
    person: int | None = None
    capture_fps: float | None = None

    def __post_init__(self) -> None:
        if self.activity is not None:
            require_choice("--activity", self.activity, ACTIVITIES)
        if self.height is not None and not _HEIGHTS[0] <= self.height <= _HEIGHTS[1]:
            raise InputError(f"--height is in metres, such as 1.75, not {self.height:g}")
        if self.ruler and not (self._ruler_pixels >= 1 and 0 < self._ruler_scale < math.inf):
            raise InputError("--ruler needs two different points, and a distance above 0")
        if self.capture_fps is not None and not 0 < self.capture_fps < math.inf:
            raise InputError(f"--capture-fps must be above 0, not {self.capture_fps:g}")

    @property
    def _ruler_pixels(self) -> float:
        return math.dist(self.ruler[:2], self.ruler[2:4]) if self.ruler else math.nan

    @property
    def _ruler_scale(self) -> float:
        return self.ruler[4] / self._ruler_pixels if self.ruler else math.nan

    def run(self, path: Path, overwrite: bool = False) -> Path:
        """Analyse a folder of results, or a lone table. Returns the page that it wrote."""
        folder = path if path.is_dir() else path.parent
        output, refined = folder / files.ANALYSIS, path / files.REFINED
        earlier = files.earlier_results(folder, files.ANALYSIS_FILES, overwrite)
        saved = Saved.read(refined if (refined / files.KEYPOINTS).is_file() else path)
        saved = saved if self.person is None else saved.only(self.person)
        if (np.diff(saved.table.times) <= 0).any():
            raise InputError(f"{saved.folder}: two of its frames have the same time")
        recorded, slowness = self._slowness(saved)
        table = replace(saved.table, times=saved.table.times * recorded / slowness)
        tracks, trust = table.tracks(), read_trust(saved.folder)
        bodies = {
            person: Body(track.times, table.skeleton, track.points, track.marks == FILLED)
            for person, track in tracks.items()
        }
        overlay = _overlay(saved.folder)
        known = _doubts_of_the_clip(saved, overlay, saved.table.times * recorded)
        people = self._examine(bodies, known + list(map(Doubt, trust.warnings if trust else [])))
        if not people:
            warnings.warn(f"{path}: there is nobody in it to analyse", stacklevel=1)

        files.remove(folder, earlier)
        in_order = dict(sorted(people.items()))
        numbers = {person: table.numbers[track.frames] for person, track in tracks.items()}
        tables.write_angles(output / "angles.csv", in_order, numbers)
        tables.write_events(output / "events.csv", in_order)
        tables.write_summary(output / "summary.csv", in_order)
        for person, found in people.items():
            if not math.isnan(found.metres_a_pixel) and found.angles:
                markers = output / f"person_{person}_m.trc"
                opensim.write_markers(markers, found, table.skeleton, tracks[person].points)
                opensim.write_motion(output / f"person_{person}_angles.mot", found)
        with replacing(output / "analysis.json") as partial:
            facts = {"version": VERSION, "refined": table.marks is not None, **asdict(self)}
            partial.write_text(json.dumps(facts, indent=2))
        write_report(
            output / "report.html",
            people,
            title=Path(saved.record["source"]).name,
            settings=facts,
            overlay=overlay and link(overlay, output),
            clock={"start": float(table.times[0]) if people else 0, "slowness": slowness},
            trust={person.person: person for person in trust.people} if trust else {},
            pace=recorded / slowness,
        )
        return output / "report.html"

    def _slowness(self, saved: Saved) -> tuple[float, float]:
        """The video's seconds for each of the table's, and for each real one."""
        fps = saved.record.get("fps") or frame_rate(saved.table.times)
        captured = saved.record.get("options", {}).get("capture_fps")
        recorded = captured / fps if captured and fps < math.inf else 1.0
        return recorded, self.capture_fps / fps if self.capture_fps and fps < math.inf else recorded

    def _examine(self, bodies: dict[int, Body], known: list[Doubt]) -> dict[int, Findings]:
        """The main person comes first: the largest, for longest."""
        order = sorted(bodies, key=lambda person: -bodies[person].presence)
        people: dict[int, Findings] = {}
        for person in tqdm(order, "People", delay=2):
            scale, notes = self._ruler_scale, []
            if self.height and not people:
                scale = self.height / bodies[person].height
            if self.height and len(order) > 1:
                notes = [Doubt(f"--height is taken as person {order[0]}'s. Choose with --person.")]
            people[person] = examine(bodies[person], self.activity, scale, known + notes)
        return people


def _doubts_of_the_clip(saved: Saved, overlay: Path | None, played: np.ndarray) -> list[Doubt]:
    """`played` are the frames' times in the source."""
    if len(played) < 2:
        return []
    found = []
    if saved.table.marks is None:
        found.append(Doubt("These keypoints are raw. Run sepose refine for steadier figures."))
    source = find_video(saved.folder, saved.record)
    video, start = source, 0
    if not source or source.is_dir() or is_image(source):  # which OpenCV cannot seek in
        video, start = overlay, played[0]
    table = replace(saved.table, times=played - start)
    if video and (moves := camera_moves(video, table)) is not None:
        return found + [CAMERA_MOVES] * moves
    return [*found, Doubt("With no video to check, the camera is taken to be still.")]


def _overlay(folder: Path) -> Path | None:
    """Refined and filtered results share that of the folder which holds them."""
    folder = folder.resolve()
    for place in (folder, *folder.parents):
        if not (place / files.KEYPOINTS).is_file():
            break
        for name in (files.OVERLAY_VIDEO, files.OVERLAY_IMAGE):
            if (place / name).is_file():
                return place / name
    return None
