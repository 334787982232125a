"""From one video or image to its folder of results."""

import itertools
import math
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np
from tqdm import tqdm

from sepose.analysis.job import Analysis
from sepose.errors import InputError
from sepose.files import replacing
from sepose.media.images import write_image
from sepose.media.reading import is_image, open_footage
from sepose.media.writing import video_writer
from sepose.refining.corrections import read_corrections
from sepose.refining.filtering import Smoothing, filter_results
from sepose.refining.flow import FlowGatherer
from sepose.refining.job import describe, refine_folder
from sepose.results import folder as files
from sepose.results.deriving import Saved
from sepose.results.overlay import draw_people
from sepose.results.plots import plot_trajectories
from sepose.results.table import table_writer
from sepose.video.predictor import PoseFrame, Predictor, check_selection, in_real_time

VIDEO_SUFFIXES = (
    *(".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mts", ".m2ts", ".ts"),
    *(".mpg", ".mpeg", ".wmv", ".flv", ".3gp", ".mxf", ".ogv", ".gif"),
)


@dataclass(frozen=True)
class Job:
    """What to do with each input, as the flags of `sepose predict` say."""

    box: Sequence[float] | None = None
    person: int | None = None
    start: float = 0
    end: float = math.inf
    capture_fps: float | None = None
    smoothing: Smoothing | None = None
    exports: Sequence[str] = ()
    overlay: bool = True
    overwrite: bool = False
    refine: bool = True
    analysis: Analysis | None = None

    def __post_init__(self) -> None:
        check_selection(self.box, self.person, self.start, self.end, self.capture_fps)
        if self.smoothing:
            self.smoothing.check()

    def check(self, source: Path, folder: Path) -> list[Path]:
        """Refuse what can be refused before a model loads. Returns the results to be replaced."""
        footage = open_footage(source)
        if self.smoothing and not is_image(source):
            self.smoothing.check(self.capture_fps or footage.fps)
        if self.refine:
            read_corrections(folder)
        earlier = files.earlier_results(folder, files.ALL_RESULTS, self.overwrite)
        if any(source.samefile(path) for path in earlier):
            raise InputError(f"{source}: the results would replace it. Choose another folder")
        return earlier

    def run(self, predictor: Predictor, source: Path, folder: Path) -> str:
        """Write the results in `folder`, and return what to tell the user."""
        earlier = self.check(source, folder)
        footage = open_footage(source, start=self.start, end=self.end)
        frames = in_real_time(footage.frames, footage.fps, self.capture_fps)
        poses = predictor.follow(frames, self.box, self.person)
        first = next(poses, None)
        if first is None:
            raise InputError(f"{source}: it has no frame between --start and --end")
        record = {
            "sepose": version("sepose"),
            "source": str(source),
            "source_path": str(source.resolve()),
            "source_bytes": source.stat().st_size,
            "size": first.image.shape[1::-1],
            "fps": None if is_image(source) else footage.fps,
            **predictor.describe(detecting=self.box is None),
            "options": asdict(self) | {"end": self.end if self.end < math.inf else None},
            "complete": False,
        }
        files.remove(folder, earlier)  # only now that there is something to put in their place
        files.write_record(folder, record)
        flow = FlowGatherer() if self.refine and not is_image(source) else None
        overlay = folder / (files.OVERLAY_IMAGE if is_image(source) else files.OVERLAY_VIDEO)
        everything = itertools.chain([first], poses)
        with tqdm(everything, source.name, footage.count, unit="frame", delay=1) as progress:
            record |= self._write(iter(progress), predictor, overlay, footage.fps, flow)
        files.write_record(folder, record | {"complete": True})
        return self._derive(Saved.read(folder), source, flow)

    def _derive(self, saved: Saved, source: Path, flow: FlowGatherer | None) -> str:
        """Everything that is made from the raw table."""
        people, notes = len(saved.table.people()), []
        if not people:
            who = "nobody" if self.person is None else f"no person {self.person}"
            warnings.warn(f"{source}: {who} was found in it", stacklevel=1)
        saved.export(self.exports)
        if self.smoothing and not is_image(source):
            filter_results(saved, self.smoothing, self.exports)
        if flow:
            video = source if self.overlay else None
            refined, trust = refine_folder(saved, flow.of(saved.table), video, self.exports)
            people, notes = len(trust.people), [describe(refined, trust)]
        else:
            plot_trajectories(saved.table, saved.folder)
        if self.analysis and people:
            notes.append(f"  The report is {self.analysis.run(saved.folder)}")
        heading = f"Wrote {saved.folder} (frames: {len(saved.table.times)}, people: {people})"
        return "\n".join(filter(None, [heading, *notes]))

    def _write(
        self,
        frames: Iterator[PoseFrame],
        predictor: Predictor,
        overlay: Path,
        fps: float,
        flow: FlowGatherer | None,
    ) -> dict:
        """The raw table, and its overlay unless refining will draw one. Returns facts to record."""
        drawing, cuts = self.overlay and not flow, []
        tables = (overlay.with_name(name) for name in (files.KEYPOINTS, files.FRAMES))
        count, start, slowness = 0, 0.0, (self.capture_fps or fps) / fps
        with ExitStack() as opened:
            add_rows = opened.enter_context(
                table_writer(next(tables), next(tables), predictor.joints)
            )
            if drawing and not is_image(overlay):
                add_picture = opened.enter_context(video_writer(overlay, fps))
            for count, frame in enumerate(frames, 1):
                start = frame.time if count == 1 else start
                people = {
                    number: np.column_stack([person.keypoints, person.scores])
                    for number, person in frame.people.items()
                }
                add_rows(frame.number, frame.time, people)
                cuts += [frame.number] * frame.cut
                if flow:
                    flow.add(frame.number, frame.image, people)
                if not drawing:
                    continue
                picture = draw_people(
                    frame.image, people, predictor.joints, predictor.links, frame.number
                )
                if is_image(overlay):
                    with replacing(overlay) as partial:
                        write_image(partial, picture)
                else:
                    add_picture(picture, (frame.time - start) * slowness)
        return {"frames": count, "cuts": cuts}


def inputs_in(source: Path, output: Path) -> dict[Path, Path]:
    """Each video and image in the folder `source`, and the folder for its results."""
    visible = sorted(p for p in source.iterdir() if p.is_file() and not p.name.startswith("."))
    paths = [path for path in visible if is_image(path) or path.suffix.lower() in VIDEO_SUFFIXES]
    if not paths:
        raise InputError(f"{source}: it holds no video and no image")
    if others := sorted(set(visible) - set(paths)):
        warnings.warn(
            f"{source}: skipping {len(others)} that are not named as videos or images, "
            f"such as {others[0].name}",
            stacklevel=1,
        )
    stems = Counter(path.stem.casefold() for path in paths)
    return {
        path: output
        / (path.stem if stems[path.stem.casefold()] == 1 else path.stem + "_" + path.suffix[1:])
        for path in paths
    }
