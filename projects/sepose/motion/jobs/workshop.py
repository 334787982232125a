"""Making everything that comes from a table of keypoints, and keeping it up to date."""

import json
import os
import warnings
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

import numpy as np

from sepose.errors import MALFORMED, InputError, blaming
from sepose.motion.jobs.index import index_above
from sepose.motion.refining.corrections import offer_template, read_corrections
from sepose.motion.results import folder as names
from sepose.motion.results.exports import export
from sepose.motion.results.migration import open_provenance
from sepose.motion.results.provenance import NotOursError, Stage, State
from sepose.motion.results.source import find_video
from sepose.motion.results.stored import Results
from sepose.motion.results.table import as_stored

if TYPE_CHECKING:
    from sepose.motion.analysis.clip import Analysis
    from sepose.motion.report.comparison import Comparison

ANALYSIS_VERSION = 1
FLOW = f"{names.REFINED}/flow.npy"
# Each kind of stage comes after all that it can be made from.
KINDS = ("refined", "filter", "export", "plots", "overlay", "analysis")
_SHOW_THE_BEST = ("plots", "overlay", "analysis")
_NOT_OPTIONS = ("raw", "against")  # settings of an analysis that `analyse` does not take


class Workshop:
    """The stages of one run's folder. Hold `claiming` while it works.

    Ask for work with `refine`, `filter`, `export`, `draw` and `analyse`, and then `refresh` the
    rest. The libraries of each kind are slow to import, so they are imported when it is made.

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
        folder = table.parent if table.parent.name not in ("", "..") else table.parent.resolve()
        self.root = names.run_folder(folder)
        self.table = (folder / table.name).relative_to(self.root).as_posix()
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

    def has_refined(self) -> bool:
        return (self.root / self.refined).is_file()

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
        if "person" in given and given["person"] != stored.get("person"):
            stored.pop("height", None)  # which may have been somebody else's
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
    ) -> None:
        for name in dict.fromkeys(formats):
            apart = name == "trc" and person is not None  # other people's files stay as they are
            settings = {"format": name} | ({} if person is None else {"person": person})
            self._ask(f"{name} of {person}" if apart else name, "export", settings, table)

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
        from sepose.motion.jobs.edits import edits_of

        source = source or self.results(self.refined if self.has_refined() else None)
        settings = self.options({}) if settings is None else settings
        options = {k: v for k, v in settings.items() if v is not None and k not in _NOT_OPTIONS}
        if not (self._examined and self._examined[0] is source and self._examined[1] == options):
            # Corrections name people by their refined numbers.
            lines = read_corrections(self.root) if "refined" in source.record else []
            analysis = analyse(source, edits_of(lines, source.table), **options)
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
        stale = self.provenance.state(names.REFINED) is State.STALE
        if stale or self._has_unapplied_corrections():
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
        try:
            if against not in self._earlier:
                self._earlier[against] = Workshop((self.root / against).resolve())
            earlier = self._earlier[against].as_baseline()
        except InputError as error:
            warnings.warn(f"{self.root}: its comparison is left out. {error}", stacklevel=1)
            return None
        return Comparison(Subject.everybody(analysis)[0], Subject.everybody(earlier)[0])

    def refresh(self, kinds: Collection[str] = KINDS) -> None:
        """Make each stale stage again as it was last made, or say why that cannot be."""
        stages = self.provenance.stages
        if "refined" in kinds and self._has_unapplied_corrections():
            self._make(names.REFINED, Stage("refined", names.KEYPOINTS))
        chosen = [name for name, stage in stages.items() if stage.kind in kinds]
        for name in sorted(chosen, key=lambda name: (KINDS.index(stages[name].kind), name)):
            stage = stages[name]
            if self.provenance.state(name) not in (State.STALE, State.NOT_OURS):
                continue
            try:
                self._make(name, Stage(stage.kind, stage.table, stage.settings))
                self.said.append(f"Brought {self._place_of(name)} up to date")
            except InputError as error:
                if stage.kind == "refined" and not isinstance(error, NotOursError):
                    raise  # such as a bad correction, which no later figure should ignore
                warnings.warn(f"{self._place_of(name)} is stale. {error}", stacklevel=1)

    def warn_if_stale(self, kind: str) -> None:
        if self.provenance.state(kind) in (State.STALE, State.NOT_OURS):
            warnings.warn(
                f"{self._place_of(kind)} is stale, as it was not drawn again", stacklevel=1
            )

    def video(self) -> Path | None:
        """The source of the run, wherever it can be found."""
        record = self.results().record
        moved = self.provenance.stages.get(FLOW, Stage("flow")).settings.get("video")
        return self._video or find_video(
            self.root, record | ({"source_path": moved} if moved else {})
        )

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
        table, inputs = stage.table, _files_of(stage.table)
        if stage.kind in _SHOW_THE_BEST and not stage.settings.get("raw"):
            refined = _beside(table, names.REFINED, names.KEYPOINTS)
            inputs += _files_of(refined)
            table = refined if (self.root / refined).is_file() else table
        source = self.results(table)
        if stage.kind == "refined":
            offer_template(source.folder)
        if stage.kind in ("refined", "analysis"):
            inputs.append(names.CORRECTIONS)
        stage.inputs = {file: self.provenance.digest(file) for file in inputs}
        flow = self._flow(stage) if stage.kind == "refined" else None
        made = None
        with self.provenance.making(name, stage, overwrite) as staging:
            (beside := (staging / stage.table).parent).mkdir(parents=True, exist_ok=True)
            if stage.kind in ("refined", "filter"):
                made = _derived(source, stage, flow)
                made.write(staging / name)
                stage.warnings = [*source.warnings, *stage.warnings]
            else:
                getattr(self, f"_write_{stage.kind}")(source, stage, beside)
        if made:
            said = list(dict.fromkeys([*stage.warnings, *made.warnings]))
            made = replace(
                made, table=as_stored(made.table), folder=self.root / name, warnings=said
            )
            self._tables[f"{name}/{names.KEYPOINTS}"] = made

    def _flow(self, stage: Stage) -> np.ndarray | None:
        """It is kept, so that a correction takes effect quickly, and without the video."""
        results, kept = self.results(stage.table), self.provenance.stages.get(FLOW)
        if not stage.settings.get("video", True):
            return None
        usable = (
            kept and kept.table == stage.table and self.provenance.digests([FLOW]) == kept.files
        )
        if usable and self.provenance.state(FLOW) is State.CURRENT and not self._video:
            with blaming(self.root / FLOW, "it is damaged, so delete it", MALFORMED):
                return np.load(self.root / FLOW).reshape(*results.table.poses.shape[:2], 3)
        from sepose.motion.jobs.footage import flow_if_possible

        video = self.video()
        flow, problem = flow_if_possible(results, video, insist=self._video is not None)
        if flow is not None:
            self._keep_flow(stage.table, flow)
        elif problem:
            stage.warnings.append(problem)
            warnings.warn(f"{self.root}: {problem}. If it has moved, give --video", stacklevel=1)
        return flow

    def _keep_flow(self, table: str, flow: np.ndarray) -> None:
        stage = self.provenance.stages.get(FLOW, Stage("flow"))
        moved = {"video": str(self._video.resolve())} if self._video else stage.settings
        stage = Stage("flow", table, moved, dict(self.provenance.digests(_files_of(table))))
        with self.provenance.making(FLOW, stage, overwrite=True) as staging:
            (staging / FLOW).parent.mkdir()
            np.save(staging / FLOW, flow)

    def _write_export(self, source: Results, stage: Stage, folder: Path) -> None:
        person = stage.settings.get("person")
        table = (source if person is None else source.only(person)).table
        export(table, [stage.settings["format"]], folder, Path(source.record["source"]).stem)

    def _write_plots(self, source: Results, stage: Stage, folder: Path) -> None:
        from sepose.motion.results.plots import plot_trajectories

        plot_trajectories(source.table, folder)

    def _write_overlay(self, source: Results, stage: Stage, folder: Path) -> None:
        from sepose.motion.jobs.footage import draw_overlay

        if not (video := self.video()):
            raise InputError(f"No video was found for {source.record['source']}")
        draw_overlay(source, video, folder)

    def _write_analysis(self, source: Results, stage: Stage, folder: Path) -> None:
        from sepose.motion.report.opensim import write_opensim
        from sepose.motion.report.pages import write_report
        from sepose.motion.report.tables import write_tables

        analysis, folder = self.examine(source, stage.settings), folder / names.ANALYSIS
        if not analysis.people:
            warnings.warn(f"{self.root}: there is nobody in it to analyse", stacklevel=1)
        stage.warnings = list(analysis.warnings)
        write_tables(folder, analysis)
        write_opensim(folder, analysis)
        facts = {"version": ANALYSIS_VERSION, "refined": source.table.marks is not None}
        (folder / "analysis.json").write_text(
            json.dumps(facts | asdict(analysis.options), indent=2)
        )
        home = self.root / _beside(stage.table, names.ANALYSIS)
        if comparison := self.comparison(analysis, stage.settings):
            comparison.write(folder / "changes.csv")
        write_report(folder / "report.html", analysis, comparison, home, index_above(self.root))


def _derived(source: Results, stage: Stage, flow: np.ndarray | None) -> Results:
    if stage.kind == "refined":
        from sepose.motion.jobs.refinement import refine_with

        tuned = {key: value for key, value in stage.settings.items() if key != "video"}
        return refine_with(source, flow, read_corrections(source.folder), **tuned)
    from sepose.motion.refining.filters import Smoothing

    table = Smoothing(**stage.settings).apply(source.table, source.record.get("cuts", ()))
    filters = [*source.record.get("filters", []), stage.settings]
    return replace(source, table=table, record=source.record | {"filters": filters})


def _beside(table: str, *parts: str) -> str:
    return PurePosixPath(table).parent.joinpath(*parts).as_posix()


def _files_of(table: str) -> list[str]:
    return [table, *(_beside(table, name) for name in (names.FRAMES, names.RECORD, names.TRUST))]
