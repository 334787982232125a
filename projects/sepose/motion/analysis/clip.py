"""The analysis of everybody in a clip."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from sepose.errors import InputError, require_choice
from sepose.motion.analysis.body import Body
from sepose.motion.analysis.camera import camera_moves
from sepose.motion.analysis.edits import Edit
from sepose.motion.analysis.events import ACTIVITIES
from sepose.motion.analysis.findings import Findings, examine
from sepose.motion.analysis.trust import CAMERA_MOVES, Doubt
from sepose.motion.media.clock import frame_rate
from sepose.motion.media.images import is_image
from sepose.motion.results.source import find_video
from sepose.motion.results.stored import Results
from sepose.motion.track import FILLED

_HEIGHTS = (0.4, 2.8)  # metres


@dataclass(frozen=True)
class Options:
    """What the user knows of a clip, as the flags of `sepose analyse` say."""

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
        if self.ruler and not (self._ruler_pixels >= 1 and 0 < self.ruler_scale < math.inf):
            raise InputError("--ruler needs two different points, and a distance above 0")
        if self.capture_fps is not None and not 0 < self.capture_fps < math.inf:
            raise InputError(f"--capture-fps must be above 0, not {self.capture_fps:g}")

    @property
    def _ruler_pixels(self) -> float:
        return math.dist(self.ruler[:2], self.ruler[2:4]) if self.ruler else math.nan

    @property
    def ruler_scale(self) -> float:
        return self.ruler[4] / self._ruler_pixels if self.ruler else math.nan


@dataclass(frozen=True)
class Analysis:
    """What was found in a clip.

    Attributes:
        results: the keypoints that were analysed.
        people: the findings on each. The main person, who is the largest for longest, is first.
        warnings: those about the whole clip, which are also among each person's notes.
        slowness: the video's seconds for each real one. The findings are in real seconds.
        pace: real seconds for each of the table's.
    """

    results: Results
    options: Options
    people: dict[int, Findings]
    warnings: list[str]
    slowness: float
    pace: float


def analyse(results: Results, edits: Sequence[Edit] = (), **options: Any) -> Analysis:
    """Find each person's angles, steps and jumps. `options` are those of `sepose analyse`."""
    asked = Options(**options)
    results = results if asked.person is None else results.only(asked.person)
    if (np.diff(results.table.times) <= 0).any():
        raise InputError(f"{results.folder}: two of its frames have the same time")
    recorded, slowness = _slowness(results, asked)
    table = replace(results.table, times=results.table.times * recorded / slowness)
    bodies = {
        person: Body(track.times, table.skeleton, track.points, track.marks == FILLED)
        for person, track in table.tracks().items()
    }
    known = _doubts_of_the_clip(results, results.overlay, results.table.times * recorded)
    known += [Doubt(warning.removesuffix(".") + ".") for warning in results.warnings]
    trusted = results.trust.people if results.trust else []
    own = {person.person: list(map(Doubt, person.warnings)) for person in trusted}
    order = sorted(bodies, key=lambda person: -bodies[person].presence)
    people: dict[int, Findings] = {}
    for person in tqdm(order, "People", delay=2):
        scale, notes = asked.ruler_scale, known + own.get(person, [])
        if asked.height and not people:
            scale = asked.height / bodies[person].height
        if asked.height and len(order) > 1:
            notes.append(Doubt(f"--height is taken as person {order[0]}'s. Choose with --person."))
        people[person] = examine(bodies[person], asked.activity, scale, notes)
    sentences = [doubt.sentence for doubt in known]
    return Analysis(results, asked, people, sentences, slowness, recorded / slowness)


def _slowness(results: Results, asked: Options) -> tuple[float, float]:
    """The video's seconds for each of the table's, and for each real one."""
    fps = results.record.get("fps") or frame_rate(results.table.times)
    captured = results.record.get("options", {}).get("capture_fps")
    recorded = captured / fps if captured and fps < math.inf else 1.0
    return recorded, asked.capture_fps / fps if asked.capture_fps and fps < math.inf else recorded


def _doubts_of_the_clip(results: Results, overlay: Path | None, played: np.ndarray) -> list[Doubt]:
    """`played` are the frames' times in the source."""
    if len(played) < 2:
        return []
    found = []
    if results.table.marks is None:
        found.append(Doubt("These keypoints are raw. Run sepose refine for steadier figures."))
    source = find_video(results.folder, results.record)
    video, start = source, 0
    if not source or source.is_dir() or is_image(source):  # which OpenCV cannot seek in
        video, start = overlay, played[0]
    table = replace(results.table, times=played - start)
    if video and (moves := camera_moves(video, table)) is not None:
        return found + [CAMERA_MOVES] * moves
    return [*found, Doubt("With no video to check, the camera is taken to be still.")]
