"""The flags that `predict`, `refine`, `filter` and `convert` share."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from sepose.errors import InputError
from sepose.motion.results.claiming import claiming
from sepose.motion.results.folder import EXPORT_FILES, results_folders

if TYPE_CHECKING:
    from sepose.motion.jobs.filtering import Smoothing


def add_export_arguments(parser: ArgumentParser, required: bool = False) -> None:
    parser.add_argument(
        "--export",
        nargs="+",
        type=str.lower,
        choices=list(EXPORT_FILES),
        default=[],
        required=required,
        help="also write OpenPose JSON, DeepLabCut CSV, pixel TRC or COCO results",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results")


def add_filter_arguments(parser: ArgumentParser, required: bool = False) -> None:
    add = parser.add_mutually_exclusive_group(required=required).add_argument
    add("--butterworth", type=float, metavar="HZ", help="add a filtered copy, with no lag")
    add("--one-euro", type=float, metavar="HZ", help="the same, by a filter that needs no future")


def smoothing_from(options: Namespace) -> "Smoothing | None":
    from sepose.motion.jobs.filtering import Smoothing  # SciPy, which `convert` does without

    for kind in ("butterworth", "one_euro"):
        if (hertz := getattr(options, kind)) is not None:
            return Smoothing(kind, hertz)
    return None


def for_each_folder(options: Namespace, work: Callable[[Path], None]) -> None:
    """Do `work` on `options.results`, or on each folder of that batch, going on past a bad one."""
    folders = results_folders(options.results)

    def claimed(folder: Path) -> None:
        with claiming(folder if folder.is_dir() else folder.parent):
            work(folder)

    if len(folders) == 1:
        claimed(folders[0])
    elif failures := count_failures(options.command, folders, claimed):
        raise InputError(f"{options.results}: {failures} of its {len(folders)} folders failed")


def count_failures(command: str, paths: Iterable[Path], work: Callable[[Path], None]) -> int:
    """Do `work` on each of `paths`, reporting any that is bad input."""
    failures = 0
    for path in paths:
        try:
            work(path)
        except InputError as error:
            failures += 1
            name = "" if str(path) in str(error) else f"{path}: "
            print(f"sepose {command}: error: {name}{error}", file=sys.stderr)
    return failures
