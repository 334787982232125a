"""The analysis of everybody in a clip."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from sepose.errors import InputError
from sepose.motion.analysis.body import Body
from sepose.motion.analysis.camera import camera_moves
from sepose.motion.analysis.corrections import edits_of
from sepose.motion.analysis.edits import Edit, EventEdit, Trim
from sepose.motion.analysis.figures import SUMMARY_COLUMNS, interval_of
from sepose.motion.analysis.findings import Findings, examine
from sepose.motion.analysis.options import HEIGHTS, Options
from sepose.motion.analysis.repetitions import REPETITION_COLUMNS
from sepose.motion.analysis.strides import STEP_COLUMNS
from sepose.motion.analysis.trust import CAMERA_MOVES, Doubt
from sepose.motion.media.clock import at_one_rate, doubt_of_rates, doubt_of_speeds, frame_rate
from sepose.motion.refining.corrections import parse_corrections
from sepose.motion.results.source import find_video
from sepose.motion.results.stored import Results
from sepose.motion.track import FILLED, SEEN, Track

_RULER_SLACK = 1.5  # times: the main person need not be on the ruler's line


@dataclass(frozen=True)
class Analysis:
    """What was found in a clip. Its five DataFrames are the CSV files of `sepose analyse`.

    Times are real seconds, and whatever cannot be trusted is NaN.

    Attributes:
        results: the keypoints that were analysed.
        people: the findings on each. The main person, who is the largest for longest, is first.
        warnings: those about the whole clip, which are also among each person's notes.
        slowness: the video's seconds for each real one.
        pace: real seconds for each of the table's.
        edits: the user's trims and changes to events.
    """

    results: Results
    options: Options
    people: dict[int, Findings]
    warnings: list[str]
    slowness: float
    pace: float
    edits: Sequence[Edit] = ()

    @cached_property
    def angles(self) -> pd.DataFrame:
        """A row for each angle of each person in each frame."""
        table, columns = self.results.table, ["frame", "time", "person", "angle", "degrees"]
        numbers = {person: table.numbers[track.frames] for person, track in table.tracks().items()}

        def rows(person: int, found: Findings) -> dict:
            count = len(found.angles)
            return {
                "frame": numbers[person].repeat(count),
                "time": found.times.repeat(count),
                "angle": np.tile(np.array(list(found.angles), object), len(found.times)),
                "degrees": np.ravel(list(found.angles.values()), "F"),
            }

        return self._of_everybody(rows, columns)

    @cached_property
    def events(self) -> pd.DataFrame:
        """A row for each strike and lift-off."""
        return self._of_everybody(
            lambda _, found: pd.DataFrame(found.events, columns=["time", "side", "event"]),
            ["person", "side", "event", "time"],
        )

    @cached_property
    def steps(self) -> pd.DataFrame:
        """A row for each strike, with the step that it ends and the contact that it begins."""
        return self._of_everybody(lambda _, found: found.steps, ["person", *STEP_COLUMNS])

    @cached_property
    def repetitions(self) -> pd.DataFrame:
        """A row for each repetition."""
        columns = ["person", *REPETITION_COLUMNS]
        return self._of_everybody(lambda _, found: found.repetitions, columns)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each person. A figure's interval is under its name, with '_interval' added."""

        def row(_: int, found: Findings) -> list[dict]:
            start, end = found.span
            facts = {"activity": found.activity, "start": start, "end": end}
            words = {"notes": " ".join(found.notes + found.advice), "view": found.view.name}
            words["sides_differ"] = " ".join(
                name.removesuffix("_asymmetry_percent")
                for name in found.figures
                if "_asymmetry_" in name and found.differs(name)
            )
            intervals = {interval_of(name): half for name, half in found.intervals.items()}
            return [facts | words | found.figures | intervals]

        return self._of_everybody(row, SUMMARY_COLUMNS)

    def _of_everybody(
        self, rows: Callable[[int, Findings], Any], columns: Sequence[str]
    ) -> pd.DataFrame:
        tables = (
            pd.DataFrame(rows(person, found)).assign(person=person)
            for person, found in sorted(self.people.items())
        )
        filled = [table for table in tables if not table.empty] or [pd.DataFrame()]
        return pd.concat(filled, ignore_index=True).reindex(columns=columns)


def analyse(results: Results, edits: Sequence[Edit] | None = None, **options: Any) -> Analysis:
    """Find each person's angles, steps, jumps and repetitions. Nothing is written.

    Args:
        results: from `load_results` or, for steadier figures, from `refine`.
        edits: spans to keep, and events to add, move or delete. By default, those among the
            corrections with which the results were refined.
        **options: the flags of `sepose analyse`: `height`, in metres or as text such as '175cm';
            `ruler`, as (x1, y1, x2, y2, metres); `activity`; `person`; and `capture_fps`.

    Example, after `sepose demo --video`:
        walk = sepose.refine(sepose.load_results("work_dirs/demo/walk"))
        analysis = sepose.analyse(walk, height=1.72)
        analysis.summary[["cadence_steps_per_min", "cadence_steps_per_min_interval"]]
        analysis.steps.groupby("side")["step_length_m"].mean()
        analysis.angles.pivot(index="time", columns="angle", values="degrees")["left_knee"]
    """
    asked = Options.of(**options)
    if edits is None:
        lines = "\n".join(map(str, results.record.get("refined", {}).get("corrections", ())))
        edits = edits_of(parse_corrections(lines), results.table)
    results = results if asked.person is None else results.only(asked.person)
    if (np.diff(results.table.times) <= 0).any():
        raise InputError(f"{results.folder}: two of its frames have the same time")
    fps = results.record.get("fps") or frame_rate(results.table.times)
    captured = results.record.get("options", {}).get("capture_fps")
    recorded = captured / fps if captured and fps < math.inf else 1.0
    slowness = asked.capture_fps / fps if asked.capture_fps and fps < math.inf else recorded
    played = results.table.times * recorded
    known = [*_doubts_of_the_clip(results, played, captured), *map(Doubt.of, results.warnings)]
    if asked.capture_fps and not captured:
        uneven = doubt_of_rates(played, asked.capture_fps), doubt_of_speeds(results.table, slowness)
        known += map(Doubt.of, filter(None, uneven))
        played = at_one_rate(played, fps)
    real = played / slowness

    tracks = results.tracks()
    bodies = {
        person: body_of(results, track, real[track.frames], _kept(track.times, person, edits))
        for person, track in tracks.items()
    }
    # A trim must not hand the main person's height to somebody else.
    whole = bodies | {
        person: body_of(results, track, real[track.frames], np.ones(len(track.times), bool))
        for person, track in tracks.items()
        if not _kept(track.times, person, edits).all()
    }
    order = sorted(bodies, key=lambda person: -whole[person].presence)
    if order:
        _check_the_ruler(results, asked, bodies[order[0]])
    trusted = results.trust.people if results.trust else []
    own = {person.person: list(map(Doubt.of, person.warnings)) for person in trusted}
    people: dict[int, Findings] = {}
    for person in tqdm(order, "People", delay=2):
        scale, notes = asked.ruler_scale, known + own.get(person, [])
        if asked.height and not people:
            scale = asked.height / bodies[person].height
        notes += _doubts_of_the_height(asked, order)
        changes = [
            _in_real_time(edit, results.table.times, real)
            for edit in edits
            if isinstance(edit, EventEdit) and edit.person == person
        ]
        people[person] = examine(bodies[person], asked.activity, scale, notes, changes)
    sentences = [doubt.sentence for doubt in known]
    return Analysis(results, asked, people, sentences, slowness, recorded / slowness, edits)


def _kept(times: np.ndarray, person: int, edits: Sequence[Edit]) -> np.ndarray:
    trims = [edit for edit in edits if isinstance(edit, Trim) and edit.person in (None, person)]
    within = [(times >= trim.start - 1e-6) & (times <= trim.end + 1e-6) for trim in trims]
    return np.any(within, 0) if trims else np.ones(len(times), bool)


def body_of(results: Results, track: Track, times: np.ndarray, kept: np.ndarray) -> Body:
    """At other `times`, and only in the frames that are `kept`."""
    points = np.delete(track.poses, 2, -1).astype(float)
    points[np.isnan(points[..., :2]).any(-1) | ~kept[:, None]] = np.nan
    points = points[..., :2] if np.isnan(points[..., 2:]).all() else points
    filled = (track.marks == FILLED) & kept[:, None]
    scores = np.where(track.marks == SEEN, track.scores, np.nan)
    return Body(times, results.skeleton, points, filled, results.record.get("size"), scores)


def _in_real_time(edit: EventEdit, times: np.ndarray, real: np.ndarray) -> EventEdit:
    old, new = (None if t is None else float(np.interp(t, times, real)) for t in edit[3:])
    return edit._replace(old=old, new=new)


def _check_the_ruler(results: Results, asked: Options, main: Body) -> None:
    height = main.height * asked.ruler_scale
    if height < HEIGHTS[0] / _RULER_SLACK or height > HEIGHTS[1] * _RULER_SLACK:
        raise InputError(
            f"{results.folder}: by that --ruler the main person would be {height:.3g} m tall. "
            "Its length is in metres, unless it has a unit, as 100cm does"
        )


def _doubts_of_the_height(asked: Options, order: Sequence[int]) -> Iterator[Doubt]:
    if asked.height and len(order) > 1:
        yield Doubt(f"The height is taken as person {order[0]}'s.", advice="Choose with --person.")
    if asked.height and asked.shared_height:
        yield Doubt(
            f"One height, {asked.height:.2f} m, was given for a whole batch. If this person's is "
            "another, every speed and length is wrong in proportion.",
            advice="To give this clip its own, analyse its folder alone with --height.",
        )


def _doubts_of_the_clip(
    results: Results, played: np.ndarray, captured: float | None
) -> list[Doubt]:
    """`played` are the frames' times in the source."""
    if len(played) < 2:
        return []
    found = []
    if results.table.marks is None:
        advice = "Run sepose refine for steadier figures."
        found.append(Doubt("These keypoints are raw.", advice=advice))
    moves, fps = None, results.record.get("fps")
    if source := find_video(results.folder, results.record):
        moves = camera_moves(source, replace(results.table, times=played), fps, captured)
    if moves is None and results.overlay:
        moves = camera_moves(results.overlay, replace(results.table, times=played - played[0]))
    if moves is None:
        return [*found, Doubt("With no video to check, the camera is taken to be still.")]
    return found + [CAMERA_MOVES] * moves
