"""From one video or image to its folder of results."""

import itertools
import json
import math
import warnings
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
from tqdm import tqdm

from sepose.errors import InputError
from sepose.files import digest
from sepose.motion.jobs.refinement import describe
from sepose.motion.jobs.workshop import KINDS, Workshop
from sepose.motion.media.clock import doubt_of_rates, doubt_of_speeds
from sepose.motion.media.footage import capture_rate, open_footage
from sepose.motion.predictor import BasePredictor, PoseFrame, check_selection, in_real_time
from sepose.motion.refining.corrections import read_corrections
from sepose.motion.refining.filters import Smoothing
from sepose.motion.refining.flow import FlowGatherer
from sepose.motion.results import folder as names
from sepose.motion.results.migration import open_provenance
from sepose.motion.results.provenance import Provenance, Stage, noting
from sepose.motion.results.source import describe_source
from sepose.motion.results.stored import Results
from sepose.motion.results.table import as_stored, rounded, table_writer
from sepose.motion.track import Table

_RAW = (names.KEYPOINTS, names.FRAMES, names.RECORD)
_OVERLAYS = (names.OVERLAY_VIDEO, names.OVERLAY_IMAGE)
_MODEL_FILES = ("model", "checkpoint", "detector", "detector_checkpoint")
# What may differ between a batch and its resumption, since the raw keypoints do not depend on it.
_MAY_DIFFER = (
    *("device", "runtime", "overwrite", "refine"),
    *("smoothing", "exports", "overlay", "analysis"),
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
    analysis: dict | None = None  # the options of `analyse`
    fps: float | None = None
    model_warnings: Sequence[str] = ()  # from loading it, for every clip's report

    def __post_init__(self) -> None:
        check_selection(self.box, self.person, self.start, self.end, self.capture_fps)
        if self.smoothing:
            self.smoothing.check()
        if self.fps is not None and not 0.01 <= self.fps <= 10_000:
            raise InputError(f"--fps must be between 0.01 and 10000, not {self.fps:g}")

    def check(self, source: Path, folder: Path) -> None:
        """Refuse what can be refused before a model loads."""
        footage = open_footage(source, self.fps)
        if self.smoothing and not footage.still:
            self.smoothing.check(self._capture_fps(source) or footage.fps)
        if self.refine:
            read_corrections(folder)
        names.require_folder(folder)
        replaced = (*open_provenance(folder).written(), *_RAW, *_OVERLAYS * self.overlay)
        earlier = [name for name in replaced if (folder / name).is_file()]
        if any(source.samefile(folder / name) for name in earlier):
            raise InputError(f"{source}: the results would replace it. Choose another folder")
        if earlier and not self.overwrite:
            raise InputError(
                f"{folder}: it holds earlier results, such as {earlier[0]}. "
                "Pass --overwrite to replace them"
            )

    def resume(self, predictor: BasePredictor, source: Path, folder: Path) -> str:
        """`run`, for a batch, which keeps what it has finished and does again what it began."""
        before = {} if self.overwrite else names.read_record(folder)
        if not before or not source.exists():
            return self.run(predictor, source, folder)
        if not _same_source(before, describe_source(source)):
            raise InputError(
                f"{folder}: it holds earlier results, of another file than {source.name} now is. "
                "Pass --overwrite to replace them"
            )
        if not before.get("complete") or not (folder / names.KEYPOINTS).is_file():
            return replace(self, overwrite=True).run(predictor, source, folder)
        if changed := _differences(before, self._settings(predictor, source)):
            raise InputError(
                f"{folder}: it holds earlier results, made with another {changed[0]}. "
                "Pass --overwrite to replace them"
            )
        notes = self._derive(Workshop(folder), bool(before.get("fps")))
        return "\n".join([f"Kept {folder}, whose keypoints are finished", *notes])

    def run(self, predictor: BasePredictor, source: Path, folder: Path) -> str:
        """Write the results in `folder`, and return what to tell the user."""
        self.check(source, folder)
        provenance, stage = open_provenance(folder), Stage("keypoints")
        try:
            with noting(source.parent, folder) as stage.warnings:
                stage.warnings += self.model_warnings
                results, flow = self._follow(predictor, source, provenance, stage)
        finally:  # the frames so far are kept, however the run ends
            if provenance.stages.get("keypoints") is stage:
                stage.files = provenance.digests(_RAW)
                provenance.record("keypoints", stage)
        workshop = Workshop(folder, self.overwrite)
        workshop.take(replace(results, warnings=stage.warnings), flow)
        notes, table = self._derive(workshop, bool(results.record["fps"])), results.table
        trust = workshop.results(workshop.refined).trust if flow is not None else None
        people = len(trust.people if trust else table.people())
        return "\n".join([f"Wrote {folder} (frames: {len(table.times)}, people: {people})", *notes])

    def _capture_fps(self, source: Path) -> float | None:
        return self.capture_fps or capture_rate(source)

    def _settings(self, predictor: BasePredictor, source: Path) -> dict:
        options = asdict(self) | {"end": self.end if self.end < math.inf else None}
        del options["model_warnings"]
        options["capture_fps"] = self._capture_fps(source)
        return {**_portable(predictor.describe(detecting=self.box is None)), "options": options}

    def _follow(
        self, predictor: BasePredictor, source: Path, provenance: Provenance, stage: Stage
    ) -> tuple[Results, np.ndarray | None]:
        """Write the raw table as it is found. Returns it, with its flow if it is to be refined."""
        folder, filmed = provenance.root, self._capture_fps(source)
        footage = open_footage(source, self.fps, self.start, self.end, filmed)
        if filmed != self.capture_fps:
            warnings.warn(
                f"{source}: it is timed as filmed at {filmed:g} frames a second, as its tag says",
                stacklevel=1,
            )
        frames = in_real_time(footage.frames, footage.fps, filmed)
        poses = predictor.follow(frames, self.box, self.person, footage.still)
        if (first := next(poses, None)) is None:
            raise InputError(f"{source}: it has no frame between --start and --end")
        record = {
            "sepose": version("sepose"),
            **describe_source(source),
            "size": first.image.shape[1::-1],
            "fps": None if footage.still else footage.fps,
            **self._settings(predictor, source),
            "complete": False,
        }
        provenance.clear(_RAW)  # only now that there is something to replace them
        provenance.stages["keypoints"] = stage
        names.write_record(folder, record)
        flow = FlowGatherer() if self.refine and not footage.still else None
        everything = itertools.chain([first], poses)
        with tqdm(everything, source.name, footage.count, unit="frame", delay=1) as progress:
            table, cuts = _write(iter(progress), predictor, folder, flow)
        record |= {"frames": len(table.times), "rows": table.poses[..., 0].size, "cuts": cuts}
        names.write_record(folder, record | {"complete": True})
        if not len(table.poses):
            who = "nobody" if self.person is None else f"no person {self.person}"
            hint = ". If they are there, give their --box" * (self.box is None)
            warnings.warn(f"{source}: {who} was found in it{hint}", stacklevel=1)
        slowness = (filmed or footage.fps) / footage.fps
        if (
            doubt := doubt_of_speeds(table, slowness)
            if filmed
            else doubt_of_rates(table.times, None)
        ):
            warnings.warn(f"{source}: {doubt}", stacklevel=1)
        if cuts:
            lone = self.box is not None or self.person is not None
            effect = "the chosen person may be lost" if lone else "everybody gets a new number"
            warnings.warn(f"{source}: frame {cuts[0]} begins a new shot, so {effect}", stacklevel=1)
        return Results(table, folder, names.read_record(folder)), flow.of(table) if flow else None

    def _derive(self, workshop: Workshop, moving: bool) -> list[str]:
        """Make all that comes from the raw table, or what is left to make."""
        notes = []
        workshop.export(self.exports)
        if self.smoothing and moving:
            workshop.export(self.exports, workshop.filter(**asdict(self.smoothing)))
        if self.refine and moving:
            if refined := workshop.refine(**workshop.stored(names.REFINED)):
                notes = describe(refined)
            workshop.export(self.exports, workshop.refined)
        workshop.draw(self.overlay, only_new=True)
        if self.analysis is not None:
            notes.append(f"  The report is {workshop.analyse(**workshop.options(self.analysis))}")
        workshop.refresh([kind for kind in KINDS if self.refine or kind != "refined"])
        return notes + workshop.said


def _write(
    frames: Iterator[PoseFrame], predictor: BasePredictor, folder: Path, flow: FlowGatherer | None
) -> tuple[Table, list[int]]:
    """The raw table, and the numbers of the frames that begin a new shot."""
    skeleton = predictor.skeleton
    channels, moments, cuts = 3 + predictor.has_depth, [], []
    rows, poses = array("q"), array("f")  # far smaller than an array for each pose
    tables = (folder / names.KEYPOINTS, folder / names.FRAMES)
    with table_writer(*tables, skeleton, deep=predictor.has_depth) as add_rows:
        for index, frame in enumerate(frames):
            people = {
                number: rounded(person.pose) for number, person in sorted(frame.people.items())
            }
            add_rows(frame.number, frame.time, people)
            moments.append((frame.number, frame.time))
            cuts += [frame.number] * frame.cut
            for number, pose in people.items():
                rows.extend((index, number))
                poses.frombytes(pose.tobytes())
            if flow:
                flow.add(frame.number, frame.image, people)
    numbers, times = map(np.array, zip(*moments, strict=True))
    frame_of, person_of = np.reshape(rows, (-1, 2)).T
    found = np.reshape(poses, (-1, len(skeleton), channels))
    return as_stored(Table(skeleton, numbers, times, frame_of, person_of, found)), cuts


def _portable(facts: dict) -> dict:
    """Files of models by name and digest, since their paths would tell of the user's machine."""
    paths = {key: Path(facts[key]) for key in _MODEL_FILES if isinstance(facts.get(key), str)}
    files = {key: path for key, path in paths.items() if path.is_file()}
    return facts | {key: f"{path.name} ({digest(path)[:12]})" for key, path in files.items()}


def _same_source(before: dict, now: dict) -> bool:
    sources = {Path(record["source"]).name for record in (before, now)}
    return len(sources) == 1 and before.get("source_bytes") in (None, now["source_bytes"])


def _differences(before: dict, settings: dict) -> list[str]:
    """The names of the settings that a record has otherwise."""
    now = json.loads(json.dumps(settings, default=str))
    old, new = ({**record, **record.get("options", {})} for record in (_portable(before), now))
    return [key for key in new if key not in ("options", *_MAY_DIFFER) and new[key] != old.get(key)]
