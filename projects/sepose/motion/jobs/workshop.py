"""Keeping all that comes from a table of keypoints up to date."""

import json
import os
import warnings
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

import numpy as np

from sepose.errors import InputError
from sepose.motion.jobs import products
from sepose.motion.jobs.footage import draw_overlay, flow_if_possible, kept_flow
from sepose.motion.jobs.index import index_above
from sepose.motion.refining.corrections import offer_template, read_corrections
from sepose.motion.results import folder as names
from sepose.motion.results.migration import open_provenance
from sepose.motion.results.provenance import NotOursError, Stage, State, without_paths
from sepose.motion.results.source import find_video
from sepose.motion.results.stored import Results

if TYPE_CHECKING:
    from sepose.motion.analysis.clip import Analysis
    from sepose.motion.report.comparison import Comparison

# Of the stages of one table, each kind comes after all that it can be made from.
KINDS = ("refined", "filter", "export", "plots", "overlay", "analysis")
_SHOW_THE_BEST = ("plots", "overlay", "analysis")
_NOT_OPTIONS = ("raw", "against")  # settings of an analysis that `analyse` does not take


class Workshop:
    """The stages of one run's folder. Hold `claiming` while it works.

    Ask for work with `refine`, `filter`, `export`, `draw` and `analyse`, and then `refresh` the
    rest.

    Args:
        path: a folder of results, a refined or filtered one within it, or a table.
        overwrite: whether the work that is asked for may set aside the user's files.
        video: the source, if it has moved.

    Attributes:
        table, refined: that of `path` and its refined one, named from the run's folder.
        said: lines for the terminal, on what was done.
    """

    def __init__(self, path: Path, overwrite: bool = False, video: Path | None = None) -> None:
        table = names.table_in(path)
        folder = table.parent.resolve()
        root, as_typed = names.run_folder(folder), names.run_folder(table.parent)
        is_named = as_typed.name not in ("", "..") and as_typed.resolve() == root
        self.root = as_typed if is_named else root
        self.table = (folder / table.name).relative_to(root).as_posix()
        self.refined = _beside(self.table, names.REFINED, names.KEYPOINTS)
        self.provenance = open_provenance(self.root)
        self.said: list[str] = []
        self._overwrite, self._video = overwrite, video
        self._tables: dict[str, Results] = {}
        self._examined: tuple[Results, dict, Analysis] | None = None
        self._earlier: dict[str, Workshop] = {}

    def results(self, table: str | None = None) -> Results:
        table = table or self.table
        if table not in self._tables:
            self._tables[table] = Results.read(self.root / table)
        return self._tables[table]

    def has_refined(self, table: str | None = None) -> bool:
        """Tables of other names than keypoints.csv may share a folder, and so its refined/."""
        table = table or self.table
        stage = self.provenance.stages.get(_beside(table, names.REFINED))
        own = PurePosixPath(table).name == names.KEYPOINTS or (stage and stage.table == table)
        return bool(own) and (self.root / _beside(table, names.REFINED, names.KEYPOINTS)).is_file()

    def take(self, results: Results, flow: np.ndarray | None = None) -> None:
        """Start from the raw table that has just been written, and the flow gathered with it."""
        self._tables[self.table] = results
        if flow is not None:
            self._keep_flow(self.table, flow)

    def stored(self, name: str) -> dict:
        """The settings with which that stage was last made from this table."""
        stage = self.provenance.stages.get(_beside(self.table, name))
        return dict(stage.settings) if stage and stage.table == self.table else {}

    def options(self, given: dict) -> dict:
        """The options of an analysis: those that are `given`, and the others as they last were."""
        stored = {k: v for k, v in self.stored(names.ANALYSIS).items() if v is not None}
        given = {key: value for key, value in given.items() if value is not None}
        if given.keys() & {"height", "ruler"}:  # the one scale replaces the other
            stored = {
                k: v for k, v in stored.items() if k not in ("height", "ruler", "shared_height")
            }
        another = given.get("person") not in (None, stored.get("person"))
        if another and "height" in stored and len(self._best().table.people()) > 1:
            del stored["height"]
            self.said.append("The last --height may be somebody else's, so it was not used")
        stored.pop("raw", None)
        return stored | given

    def refine(self, **settings: Any) -> Results | None:
        """The refined results, unless they were up to date already."""
        made = self._ask(names.REFINED, "refined", settings, again=self._video is not None)
        return self.results(self.refined) if made else None

    def filter(self, kind: str, hertz: float) -> str:
        """Returns the filtered table."""
        self._ask(name := f"{kind}_{hertz:g}hz", "filter", {"kind": kind, "hertz": hertz})
        self._ask("plots", "plots", {}, table := _beside(self.table, name, names.KEYPOINTS))
        return table

    def export(
        self, formats: Sequence[str], table: str | None = None, person: int | None = None
    ) -> list[str]:
        """Returns the formats that were not up to date already."""
        made = []
        for name in dict.fromkeys(formats):
            apart = name == "trc" and person is not None  # other people's files stay as they are
            settings = {"format": name} | ({} if person is None else {"person": person})
            if self._ask(f"{name} of {person}" if apart else name, "export", settings, table):
                made.append(name)
        return made

    def draw(self, overlay: bool, only_new: bool = False) -> None:
        """The plots, and perhaps the overlay, of the refined keypoints if there are any."""
        for kind in ("plots", "overlay")[: 1 + overlay]:
            if not only_new or self.provenance.state(_beside(self.table, kind)) is State.ABSENT:
                self._ask(kind, kind, {})

    def analyse(self, **settings: Any) -> Path:
        """Returns the report."""
        self._ask(names.ANALYSIS, "analysis", settings, again=True)
        return self.root / _beside(self.table, names.ANALYSIS, "report.html")

    def examine(self, source: Results | None = None, settings: dict | None = None) -> "Analysis":
        """Analyse in memory: by default the best keypoints, with the last analysis's options."""
        from sepose.motion.analysis.clip import analyse
        from sepose.motion.analysis.corrections import edits_of

        source = source or self._best()
        settings = self.options({}) if settings is None else settings
        options = {k: v for k, v in settings.items() if v is not None and k not in _NOT_OPTIONS}
        if not (self._examined and self._examined[0] is source and self._examined[1] == options):
            edits, table = None, (source.folder.relative_to(self.root) / names.KEYPOINTS).as_posix()
            # Corrections name people by their refined numbers.
            if "refined" in source.record and (file := self.root / _corrections_of(table)).exists():
                edits = edits_of(read_corrections(file.parent), source.table)
            analysis = analyse(source, edits, **options)
            self._examined = source, options, analysis
        return self._examined[2]

    def is_of(self, other: "Workshop") -> bool:
        return (self.root / self.table).resolve() == (other.root / other.table).resolve()

    def against(self, before: "Workshop") -> dict:
        """The option that compares an analysis with that of `before`, unless they are the same."""
        if self.is_of(before):
            return {}
        path = (before.root / before.table).parent.resolve()
        with suppress(ValueError):  # Windows has no way from one drive to another
            path = Path(os.path.relpath(path, self.root.resolve()))
        self._earlier[path.as_posix()] = before
        before.as_baseline()
        return {"against": path.as_posix()}

    def as_baseline(self) -> "Analysis":
        """What a later recording is compared with. It includes the latest corrections."""
        if self.provenance.is_stale(names.REFINED) or self._has_unapplied_corrections():
            with names.claiming(self.root):
                self.refresh(["refined"])
        if not (analysis := self.examine()).people:
            raise InputError(f"{self.root}: there is nobody in it to compare with")
        return analysis

    def comparison(self, analysis: "Analysis", settings: dict | None = None) -> "Comparison | None":
        """With the results that `settings`, or else those of the last analysis, are against."""
        from sepose.motion.report.comparison import Comparison
        from sepose.motion.report.subject import Subject

        against = (self.options({}) if settings is None else settings).get("against")
        if not against or not analysis.people:
            return None
        path = (self.root / against).resolve()
        try:
            if against not in self._earlier:
                self._earlier[against] = Workshop(path)
            earlier = self._earlier[against].as_baseline()
        except InputError as error:
            cause = without_paths(error, path.parent)
            warnings.warn(f"{self.root}: its comparison is left out. {cause}", stacklevel=1)
            return None
        return Comparison(Subject.everybody(analysis)[0], Subject.everybody(earlier)[0])

    def refresh(self, kinds: Collection[str] = KINDS) -> None:
        """Make each stale stage again as it was last made, or say why that cannot be."""
        stages = self.provenance.stages
        if "refined" in kinds and self._has_unapplied_corrections():
            settings = stages[names.REFINED].settings if names.REFINED in stages else {}
            self._make(names.REFINED, Stage("refined", names.KEYPOINTS, settings))
            self.said.append(f"Wrote {self.root / names.REFINED}, with your corrections")
        turns = {
            name: (stage.table.count("/"), KINDS.index(stage.kind), name)
            for name, stage in stages.items()
            if stage.kind in kinds
        }
        for name in sorted(turns, key=turns.__getitem__):
            if not (self.provenance.is_stale(name) or self.provenance.has_stale_comparison(name)):
                continue
            stage = stages[name]
            try:
                self._make(name, Stage(stage.kind, stage.table, stage.settings))
                if stages[name].files:
                    self.said.append(f"Brought {self._place_of(name)} up to date")
            except InputError as error:
                if stage.kind == "refined" and not isinstance(error, NotOursError):
                    raise  # such as a bad correction, which no later figure should ignore
                warnings.warn(f"{self._place_of(name)} is stale. {error}", stacklevel=1)

    def warn_if_stale(self, kind: str) -> None:
        if self.provenance.is_stale(kind):
            warnings.warn(
                f"{self._place_of(kind)} is stale, as it was not drawn again", stacklevel=1
            )

    def video(self) -> Path | None:
        """The source of the run, wherever it can be found."""
        record = names.read_record((self.root / self.table).parent)
        return self._video or find_video(self.root, record)

    def _best(self) -> Results:
        return self.results(self.refined if self.has_refined() else None)

    def _has_unapplied_corrections(self) -> bool:
        unrefined = not (self.root / names.REFINED / names.KEYPOINTS).exists()
        raw = (self.root / names.KEYPOINTS).is_file()
        return raw and unrefined and bool(read_corrections(self.root))

    def _place_of(self, name: str) -> Path:
        """The file that a stage wrote, or the folder of its files."""
        files = [PurePosixPath(file) for file in self.provenance.stages[name].files]
        if len(files) > 1:
            return self.root / min((file.parent for file in files), key=lambda p: len(p.parts))
        return self.root / (files[0] if files else name)

    def _ask(
        self, name: str, kind: str, settings: dict, table: str | None = None, again: bool = False
    ) -> bool:
        """Make a stage, unless it is up to date with these settings."""
        table, settings = table or self.table, json.loads(json.dumps(settings))
        name = _beside(table, name)
        old = self.provenance.stages.get(name)
        if old and not self._overwrite:
            state = self.provenance.state(name)
            if old.table != table and state is not State.ABSENT:
                raise InputError(
                    f"{self._place_of(name)}: it was made from {old.table}. "
                    "Pass --overwrite to replace it"
                )
            whole = all((self.root / file).is_file() for file in old.files)
            if state is State.CURRENT and whole and old.settings == settings and not again:
                return False
        self._make(name, Stage(kind, table, settings), self._overwrite)
        return True

    def _make(self, name: str, stage: Stage, overwrite: bool = False) -> None:
        table, inputs = stage.table, self._inputs(stage)
        if stage.kind in _SHOW_THE_BEST and not stage.settings.get("raw"):
            refined = _beside(table, names.REFINED, names.KEYPOINTS)
            # A picture is not drawn again for a correction that moves no point.
            inputs += _files_of(refined) if stage.kind == "analysis" else [refined]
            table = refined if self.has_refined(table) else table
        source = self.results(table)
        if stage.kind == "refined":
            offer_template(source.folder)
        stage.inputs = {file: self.provenance.digest(file) for file in inputs}
        flow = self._flow(stage) if stage.kind == "refined" else None
        made = None
        with self.provenance.making(name, stage, overwrite) as staging:
            (beside := (staging / stage.table).parent).mkdir(parents=True, exist_ok=True)
            match stage.kind:
                case "refined":
                    from sepose.motion.jobs.refinement import refine_with  # SciPy is slow to import

                    tuned = {key: value for key, value in stage.settings.items() if key != "video"}
                    made = refine_with(source, flow, read_corrections(source.folder), **tuned)
                case "filter":
                    made = products.filtered(source, stage.settings)
                case "export":
                    products.write_export(source, stage.settings, beside)
                case "plots":
                    products.write_plots(source, beside)
                case "overlay":
                    draw_overlay(source, self.video(), beside)
                case "analysis":
                    self._write_analysis(source, stage, beside / names.ANALYSIS)
            if made:
                made.write(staging / name)
                stage.warnings = [*source.warnings, *stage.warnings]
        if made:
            said = list(dict.fromkeys([*stage.warnings, *made.warnings]))
            made = replace(made, folder=self.root / name, warnings=said)
            self._tables[f"{name}/{names.KEYPOINTS}"] = made

    def _inputs(self, stage: Stage) -> list[str]:
        inputs = _files_of(stage.table)
        if stage.kind in ("refined", "analysis"):
            inputs.append(_corrections_of(stage.table))
        if stage.kind == "analysis" and self.provenance.state("overlay") is not State.CURRENT:
            inputs.append(names.OVERLAY_VIDEO)  # the report will change when that is drawn
        return inputs

    def _flow(self, stage: Stage) -> np.ndarray | None:
        if not stage.settings.get("video", True):
            return None
        results = self.results(stage.table)
        flow = None if self._video else kept_flow(self.provenance, stage.table, results)
        if flow is not None:
            return flow
        flow, problem = flow_if_possible(results, self.video(), insist=self._video is not None)
        if flow is not None:
            self._keep_flow(stage.table, flow)
        elif problem:
            stage.warnings.append(problem)
            warnings.warn(f"{self.root}: {problem}. If it has moved, give --video", stacklevel=1)
        return flow

    def _keep_flow(self, table: str, flow: np.ndarray) -> None:
        stage = self.provenance.stages.get(names.FLOW, Stage("flow"))
        moved = {"video": str(self._video.resolve())} if self._video else stage.settings
        stage = Stage("flow", table, moved, dict(self.provenance.digests(_files_of(table))))
        with self.provenance.making(names.FLOW, stage, overwrite=True) as staging:
            (staging / names.FLOW).parent.mkdir()
            np.save(staging / names.FLOW, flow)

    def _write_analysis(self, source: Results, stage: Stage, folder: Path) -> None:
        analysis, notes = self.examine(source, stage.settings), []
        comparison = self.comparison(analysis, stage.settings)
        stage.baseline = self.provenance.baseline(stage)
        if not analysis.people:
            warnings.warn(f"{self.root}: there is nobody in it to analyse", stacklevel=1)
        elif stage.settings.get("against") and not comparison:
            notes.append("The comparison is left out, as the earlier results cannot be used.")
        if self.provenance.is_stale("overlay"):
            notes.append("The skeletons on the video are older than these figures.")
        analysis = products.with_notes(analysis, notes)
        stage.warnings = list(analysis.warnings)
        home = self.root / _beside(stage.table, names.ANALYSIS)
        products.write_analysis(analysis, comparison, folder, home, index_above(self.root))


def _beside(table: str, *parts: str) -> str:
    return PurePosixPath(table).parent.joinpath(*parts).as_posix()


def _corrections_of(table: str) -> str:
    """They lie beside the table that is refined."""
    raw = takewhile(lambda part: part != names.REFINED, PurePosixPath(table).parent.parts)
    return "/".join([*raw, names.CORRECTIONS])


def _files_of(table: str) -> list[str]:
    return [table, *(_beside(table, name) for name in (names.FRAMES, names.RECORD, names.TRUST))]
