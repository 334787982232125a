"""The flags of the commands that work on folders of results, and their way through a batch."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sepose.errors import InputError
from sepose.motion.jobs.index import begin_index, follow_in_indexes, note_outcomes, write_index
from sepose.motion.jobs.workshop import Workshop
from sepose.motion.refining.filters import Smoothing
from sepose.motion.results import folder as names
from sepose.motion.results.exports import FORMATS
from sepose.motion.results.source import require_source


def add_results_arguments(parser: ArgumentParser) -> None:
    ours = "a folder of results or its keypoints.csv"
    theirs = "a DeepLabCut CSV or a folder of OpenPose JSON"
    parser.add_argument("results", type=Path, help=f"{ours}; {theirs}; or a folder of any of those")
    parser.add_argument("--fps", type=float, help="the frame rate of another tool's keypoints")
    aside = f"make it again, even over files of yours, which are moved to {names.EARLIER}/"
    parser.add_argument("--overwrite", action="store_true", help=aside)


def add_video_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--video", type=Path, metavar="FILE", help="the source, if it has moved")


def one_clip(options: Namespace) -> Path:
    """`options.results`, unless that is not one clip's, or `options.video` is another's."""
    path = require_one_clip(options.results)
    if options.video:
        require_source(options.video, names.read_record(names.table_in(path).parent))
    return path


def require_one_clip(path: Path) -> Path:
    """One that was imported is brought up to date with its source."""
    from sepose.motion.results.importing import follow_source  # pandas is slow to import

    if (folders := names.results_folders(path)) != [path]:
        raise InputError(f"{path}: it is a batch. Name one clip's folder, such as {folders[0]}")
    if not (table := names.table_in(path)).is_file() or table.name != names.KEYPOINTS:
        raise InputError(f"{path}: it is not a folder of results from sepose predict")
    follow_source(path)
    return path


def add_export_arguments(parser: ArgumentParser, required: bool = False) -> None:
    parser.add_argument(
        "--export",
        nargs="+",
        type=str.lower,
        choices=FORMATS,
        default=[],
        required=required,
        help="also write OpenPose JSON, DeepLabCut CSV, pixel TRC or COCO results. C3D and "
        "OpenSim's files need metres, so they come from an analysis with --height or --ruler",
    )


def add_filter_arguments(parser: ArgumentParser, required: bool = False) -> None:
    add = parser.add_mutually_exclusive_group(required=required).add_argument
    add("--butterworth", type=float, metavar="HZ", help="add a filtered copy, with no lag")
    add("--one-euro", type=float, metavar="HZ", help="the same, by a filter that needs no future")


def smoothing_from(options: Namespace) -> Smoothing | None:
    for kind in ("butterworth", "one_euro"):
        if (hertz := getattr(options, kind)) is not None:
            return Smoothing(kind, hertz)
    return None


def for_each_folder(
    options: Namespace, work: Callable[[Workshop, Path], None], index: bool = False
) -> None:
    """Do `work` on `options.results`, or on each folder of that batch, going on past a bad one.

    Whatever else is stale there is then brought up to date. With `index`, a batch gains one.
    """
    from sepose.motion.results.importing import as_results, follow_source, sources_in

    path, video = options.results, getattr(options, "video", None)
    sources = sources_in(path, options.fps)
    if not sources:
        path = as_results(path, options.fps, options.overwrite)
    just_imported = path != options.results
    folders = sorted({*names.results_folders(path), *sources} - ({path} if sources else set()))
    if before := getattr(options, "against", None):  # first, as the others are compared with it
        folders.sort(key=lambda folder: folder.resolve() != before.resolve())
    options.several = len(folders) > 1
    if video and options.several:
        raise InputError(f"{path}: it is a batch, and --video is for one folder")

    def claimed(folder: Path) -> None:
        if folder in sources:
            as_results(sources[folder], options.fps, options.overwrite)
        elif not just_imported:
            follow_source(folder, options.overwrite)
        with names.claiming(names.table_in(folder).parent):
            workshop = Workshop(folder, options.overwrite, video)
            try:
                work(workshop, folder)
            finally:
                print(*(f"{line}\n" for line in workshop.said), sep="", end="")

    if folders == [path]:
        with indexes_following(path):
            claimed(path)
        return
    with names.claiming(path):
        # A failed export leaves a clip's figures as good as they were, so it is not noted.
        noted = "analyse" if index else None
        run_batch(options, path, {folder: folder for folder in folders}, claimed, index, noted)


def run_batch(
    options: Namespace,
    batch: Path,
    folders: dict[Path, Path],
    work: Callable[[Path], None],
    index: bool,
    noted: str | None,
) -> None:
    """Do `work` on each input. A bad one stops no other, but the command fails.

    Args:
        batch: the folder, which the caller has claimed, that holds each input's in `folders`.
        index: whether it gains an index.
        noted: the name under which failures are kept for an index.
    """
    source, things = (options.input, "files") if "input" in options else (batch, "folders")
    outcomes: dict[Path, str | None] = dict.fromkeys(folders.values(), "It was not reached")
    if index:
        begin_index(batch, options.overwrite)
    written = False
    try:
        for path, folder in folders.items():
            try:
                work(path)
                outcomes[folder] = None
            except (InputError, OSError) as error:
                outcomes[folder], name = str(error), "" if str(path) in str(error) else f"{path}: "
                print(f"sepose {options.command}: error: {name}{error}", file=sys.stderr)
        if noted:
            note_outcomes(batch, noted, outcomes, source)
        if written := index:
            print("Wrote", write_index(batch, options.overwrite))
    finally:
        _say_followed(follow_in_indexes(outcomes, batch, written))
    if failures := sum(map(bool, outcomes.values())):
        raise InputError(f"{source}: {failures} of its {len(outcomes)} {things} failed")


@contextmanager
def indexes_following(path: Path) -> Iterator[None]:
    """However work on one clip ends, no batch is left with figures that it has outdated."""
    cause = None
    try:
        yield
    except BaseException as error:
        cause = repr(error)
        raise
    finally:
        folder = path.parent if path.is_file() else path
        _say_followed(follow_in_indexes({names.run_folder(folder): cause}))


def _say_followed(pages: Iterator[Path]) -> None:
    for page in pages:
        print(f"Brought {page} up to date")
