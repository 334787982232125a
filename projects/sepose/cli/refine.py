"""Mend sides, outliers and gaps in a video's results, and smooth them, with no model."""

import warnings
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

import numpy as np

from sepose.cli.foreign_options import add_foreign_arguments, import_foreign
from sepose.cli.result_options import add_export_arguments, for_each_folder
from sepose.errors import InputError
from sepose.motion.jobs.refinement import describe, refine_folder
from sepose.motion.refining.corrections import read_corrections
from sepose.motion.refining.settings import Settings
from sepose.motion.results import folder as files
from sepose.motion.results.deriving import Saved
from sepose.motion.results.source import find_video

_FLAGS = ("smoothing", "max_gap")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("results", type=Path, help="the folder, its keypoints.csv, or a batch's")
    smoothing = f"for a joint at rest (default {Settings.smoothing}); less keeps more detail"
    add("--smoothing", type=float, metavar="SECONDS", help=smoothing)
    gap = f"the longest gap to fill (default {Settings.max_gap})"
    add("--max-gap", type=float, metavar="SECONDS", help=gap)
    either = parser.add_mutually_exclusive_group().add_argument
    either("--video", type=Path, metavar="FILE", help="the source, if it has moved")
    either("--no-video", action="store_true", help="use the keypoints alone")
    add("--no-overlay", action="store_true", help="do not draw the overlay again")
    add_export_arguments(parser)
    add_foreign_arguments(parser)


def run(options: Namespace) -> None:
    flags = {name: getattr(options, name) for name in _FLAGS if getattr(options, name) is not None}
    Settings(**flags)
    import_foreign(options)
    if options.video and len(files.results_folders(options.results)) > 1:
        raise InputError(f"{options.results}: it is a batch, and --video is for one folder")
    for_each_folder(options, lambda path: _refine(path, flags, options))


def _refine(path: Path, flags: dict[str, float], options: Namespace) -> None:
    saved = Saved.read(path)
    folder = saved.folder / files.REFINED
    if saved.table.marks is not None or "refined" in saved.record:
        raise InputError(f"{path}: it is refined already. Name the folder of raw results")
    if len(saved.table.times) < 2:
        print(f"Left {path} alone: a single frame has no motion to refine")
        return
    corrections = [line.text for line in read_corrections(saved.folder)]
    formats = options.export
    if (folder / files.TRUST).exists() and not options.overwrite:
        # Editing the corrections is the request to run again, in the same way as before.
        before = files.read_record(folder).get("refined", {})
        settings = before.get("settings", {})
        flags = {name: settings[name] for name in _FLAGS if name in settings} | flags
        earlier = [name for name, glob in files.EXPORT_FILES.items() if any(folder.glob(glob))]
        if before.get("corrections") == corrections:
            same = settings == asdict(Settings(**flags)) and set(formats) <= set(earlier)
            table = path if path.is_file() else path / files.KEYPOINTS
            fresh = table.stat().st_mtime <= (folder / files.TRUST).stat().st_mtime
            if same and fresh and not (options.video or options.no_video):
                print(f"{folder} is up to date. Pass --overwrite to make it again")
                return
            files.earlier_results(folder, files.TABLE_RESULTS, False)
        formats = [*earlier, *formats]

    video, flow = _flow(saved, options)
    overlay = saved.folder / files.OVERLAY_VIDEO
    wanted = overlay.exists() or saved.record.get("options", {}).get("overlay", True)
    overlay_on = video if wanted and not options.no_overlay else None
    refined, trust = refine_folder(saved, flow, overlay_on, formats, Settings(**flags))
    print(f"Wrote {folder} (people: {len(trust.people)})")
    if description := describe(refined, trust):
        print(description)
    if (analysis := saved.folder / files.ANALYSIS).is_dir():
        print(f"  {analysis} is of the earlier keypoints. Run sepose analyse with --overwrite")
    if overlay.exists() and not overlay_on:
        print(f"  {overlay} was not drawn again, so it does not show this result")


def _flow(saved: Saved, options: Namespace) -> tuple[Path | None, np.ndarray | None]:
    """The video and its flow, or neither."""
    if options.no_video:
        return None, None
    problem = f"{saved.folder}: no video was found for {saved.record['source']}"
    if video := options.video or find_video(saved.folder, saved.record):
        from sepose.motion.jobs.footage import gather_flow  # OpenCV is slow to import

        try:
            return video, gather_flow(saved, video)
        except InputError as error:
            if options.video:
                raise
            problem = str(error)
    warnings.warn(f"{problem}. Refining without optical flow; --video names it", stacklevel=1)
    return None, None
