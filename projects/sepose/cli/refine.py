"""Mend sides, outliers and gaps in a video's results, and smooth them, with no model."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from sepose.cli.folders import add_export_arguments, add_results_arguments, for_each_folder
from sepose.motion.jobs.refinement import describe, require_raw
from sepose.motion.jobs.workshop import KINDS, Workshop
from sepose.motion.refining.corrections import read_corrections
from sepose.motion.refining.settings import Settings
from sepose.motion.results import folder as names
from sepose.motion.results.source import require_source

_FLAGS = ("smoothing", "max_gap")


def add_arguments(parser: ArgumentParser) -> None:
    add_results_arguments(parser)
    add = parser.add_argument
    smoothing = f"for a joint at rest (at first, {Settings.smoothing}); less keeps more detail"
    add("--smoothing", type=float, metavar="SECONDS", help=smoothing)
    gap = f"the longest gap to fill (at first, {Settings.max_gap})"
    add("--max-gap", type=float, metavar="SECONDS", help=gap)
    either = parser.add_mutually_exclusive_group().add_argument
    either("--video", type=Path, metavar="FILE", help="the source, if it has moved")
    either("--no-video", action="store_true", help="use the keypoints alone")
    add("--no-overlay", action="store_true", help="do not draw the overlay again")
    add_export_arguments(parser)


def run(options: Namespace) -> None:
    flags = {name: getattr(options, name) for name in _FLAGS if getattr(options, name) is not None}
    Settings(**flags)
    for_each_folder(options, partial(_refine, options, flags))


def _refine(options: Namespace, flags: dict[str, float], workshop: Workshop, path: Path) -> None:
    raw = workshop.results()
    require_raw(raw)
    if len(raw.table.times) < 2 and not (workshop.has_refined() or read_corrections(raw.folder)):
        print(f"Left {path} alone: a single frame has no motion to refine")
        return
    if options.video:
        require_source(options.video, raw.record)
    stored = {key: value for key, value in workshop.stored(names.REFINED).items() if key in _FLAGS}
    folder = raw.folder / names.REFINED
    if refined := workshop.refine(
        **stored | flags | ({"video": False} if options.no_video else {})
    ):
        print(
            f"Wrote {folder} (people: {len(refined.table.people())})", *describe(refined), sep="\n"
        )
    else:
        print(f"{folder} is up to date. Pass --overwrite to make it again")
    workshop.export(options.export, workshop.refined)
    drawing = not (options.no_overlay or options.no_video)
    wanted = raw.record.get("options", {}).get("overlay", True) and not raw.overlay
    filmed = bool(refined and refined.trust and refined.trust.used_video and workshop.video())
    workshop.draw(drawing and wanted and filmed, only_new=True)
    workshop.refresh([kind for kind in KINDS if drawing or kind != "overlay"])
    if not drawing:
        workshop.warn_if_stale("overlay")
