"""From one video or image to its folder of results."""

import itertools
import json
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
from tqdm import tqdm

from sepose.errors import InputError
from sepose.files import replacing
from sepose.motion.jobs.analysis import Analysis
from sepose.motion.jobs.filtering import Smoothing, filter_results
from sepose.motion.jobs.refinement import describe, refine_folder
from sepose.motion.media.images import write_image
from sepose.motion.media.photos import is_image
from sepose.motion.media.reading import open_footage
from sepose.motion.media.writing import video_writer
from sepose.motion.predictor import BasePredictor, PoseFrame, check_selection, in_real_time
from sepose.motion.refining.corrections import read_corrections
from sepose.motion.refining.flow import FlowGatherer
from sepose.motion.results import folder as files
from sepose.motion.results.deriving import Saved
from sepose.motion.results.overlay import draw_people
from sepose.motion.results.plots import plot_trajectories
from sepose.motion.results.source import describe_source
from sepose.motion.results.table import table_writer

_PENDING = "pending"  # in the record until everything that is made from the table is written
_MAY_DIFFER = ("device", "runtime", "overwrite")  # between a batch and its resumption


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
    fps: float | None = None

    def __post_init__(self) -> None:
        check_selection(self.box, self.person, self.start, self.end, self.capture_fps)
        if self.smoothing:
            self.smoothing.check()
        if self.fps is not None and not 0.01 <= self.fps <= 10_000:
            raise InputError(f"--fps must be between 0.01 and 10000, not {self.fps:g}")

    def check(self, source: Path, folder: Path) -> list[Path]:
        """Refuse what can be refused before a model loads. Returns the results to be replaced."""
        footage = open_footage(source, self.fps)
        if self.smoothing and not footage.still:
            self.smoothing.check(self.capture_fps or footage.fps)
        if self.refine:
            read_corrections(folder)
        earlier = files.earlier_results(folder, files.ALL_RESULTS, self.overwrite)
        if any(source.samefile(path) for path in earlier):
            raise InputError(f"{source}: the results would replace it. Choose another folder")
        # Where there was no run, a file with one of our names is the user's.
        return earlier if {folder / files.RECORD, folder / files.KEYPOINTS} & {*earlier} else []

    def resume(self, predictor: BasePredictor, source: Path, folder: Path) -> str:
        """`run`, for a batch, which keeps what it has finished and does again what it began."""
        before = {} if self.overwrite else files.read_record(folder)
        if not before or not source.exists() or not _same_source(before, describe_source(source)):
            return self.run(predictor, source, folder)
        if not before.get("complete") or _PENDING in before:
            return replace(self, overwrite=True).run(predictor, source, folder)
        if changed := _differences(before, self._settings(predictor)):
            raise InputError(
                f"{folder}: it holds earlier results, made with another {changed[0]}. "
                "Pass --overwrite to replace them"
            )
        if not (folder / files.KEYPOINTS).is_file():
            return self.run(predictor, source, folder)
        return f"Kept {folder}, which is finished"

    def run(self, predictor: BasePredictor, source: Path, folder: Path) -> str:
        """Write the results in `folder`, and return what to tell the user."""
        earlier = self.check(source, folder)
        footage = open_footage(source, self.fps, self.start, self.end)
        frames = in_real_time(footage.frames, footage.fps, self.capture_fps)
        poses = predictor.follow(frames, self.box, self.person)
        first = next(poses, None)
        if first is None:
            raise InputError(f"{source}: it has no frame between --start and --end")
        record = {
            "sepose": version("sepose"),
            **describe_source(source),
            "size": first.image.shape[1::-1],
            "fps": None if footage.still else footage.fps,
            **self._settings(predictor),
            "complete": False,
        }
        files.write_record(folder, record)  # only now that there is something to replace them
        files.remove(folder, [path for path in earlier if path != folder / files.RECORD])
        flow = FlowGatherer() if self.refine and not footage.still else None
        overlay = folder / (files.OVERLAY_IMAGE if footage.still else files.OVERLAY_VIDEO)
        everything = itertools.chain([first], poses)
        with tqdm(everything, source.name, footage.count, unit="frame", delay=1) as progress:
            record |= self._write(iter(progress), predictor, overlay, footage.fps, flow)
        record["complete"] = True
        files.write_record(folder, record | {_PENDING: True})
        saved = Saved.read(folder)
        del saved.record[_PENDING]
        report = self._derive(saved, source, flow)
        files.write_record(folder, record)
        return report

    def _settings(self, predictor: BasePredictor) -> dict:
        options = asdict(self) | {"end": self.end if self.end < math.inf else None}
        return {**predictor.describe(detecting=self.box is None), "options": options}

    def _derive(self, saved: Saved, source: Path, flow: FlowGatherer | None) -> str:
        """Everything that is made from the raw table."""
        people, notes = len(saved.table.people()), []
        if not people:
            who = "nobody" if self.person is None else f"no person {self.person}"
            warnings.warn(f"{source}: {who} was found in it", stacklevel=1)
        if cuts := saved.record["cuts"]:
            lone = self.box is not None or self.person is not None
            effect = "the chosen person may be lost" if lone else "everybody gets a new number"
            warnings.warn(f"{source}: frame {cuts[0]} begins a new shot, so {effect}", stacklevel=1)
        saved.export(self.exports, self.overwrite)
        if self.smoothing and saved.record["fps"]:
            filter_results(saved, self.smoothing, self.exports, self.overwrite)
        if flow:
            video = source if self.overlay else None
            refined, trust = refine_folder(saved, flow.of(saved.table), video, self.exports)
            people, notes = len(trust.people), [describe(refined, trust)]
        else:
            plot_trajectories(saved.table, saved.folder)
        if self.analysis and people:
            notes.append(f"  The report is {self.analysis.run(saved.folder, self.overwrite)}")
        heading = f"Wrote {saved.folder} (frames: {len(saved.table.times)}, people: {people})"
        return "\n".join(filter(None, [heading, *notes]))

    def _write(
        self,
        frames: Iterator[PoseFrame],
        predictor: BasePredictor,
        overlay: Path,
        fps: float,
        flow: FlowGatherer | None,
    ) -> dict:
        """The raw table, and its overlay unless refining will draw one. Returns facts to record."""
        drawing, cuts = self.overlay and not flow, []
        tables = (overlay.with_name(name) for name in (files.KEYPOINTS, files.FRAMES))
        count, rows, start, slowness = 0, 0, 0.0, (self.capture_fps or fps) / fps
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
                rows += len(people) * len(predictor.joints)
                cuts += [frame.number] * frame.cut
                if flow:
                    flow.add(frame.number, frame.image, people)
                if not drawing:
                    continue
                picture = draw_people(frame.image, people, predictor.skeleton, frame.number)
                if is_image(overlay):
                    with replacing(overlay) as partial:
                        write_image(partial, picture)
                else:
                    add_picture(picture, (frame.time - start) * slowness)
        return {"frames": count, "rows": rows, "cuts": cuts}


def _same_source(before: dict, now: dict) -> bool:
    names = {Path(record["source"]).name for record in (before, now)}
    return len(names) == 1 and before.get("source_bytes") in (None, now["source_bytes"])


def _differences(before: dict, settings: dict) -> list[str]:
    """The names of the settings that a record has otherwise."""
    now = json.loads(json.dumps(settings, default=str))
    old, new = ({**record, **record.get("options", {})} for record in (before, now))
    return [key for key in new if key not in ("options", *_MAY_DIFFER) and new[key] != old.get(key)]
