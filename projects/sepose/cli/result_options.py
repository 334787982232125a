"""The flags that `predict`, `filter` and `convert` share."""

from argparse import ArgumentParser, Namespace

from sepose.results.deriving import Smoothing
from sepose.results.folder import EXPORT_FILES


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


def smoothing_from(options: Namespace) -> Smoothing | None:
    for kind in ("butterworth", "one_euro"):
        if (hertz := getattr(options, kind)) is not None:
            return Smoothing(kind, hertz)
    return None
