"""Add a filtered copy to the results of `sepose predict`, with no model."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sepose.cli.result_options import add_export_arguments, add_filter_arguments, smoothing_from
from sepose.results.deriving import Saved


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("results", type=Path, help="the folder, or its keypoints.csv")
    add_filter_arguments(parser, required=True)
    add_export_arguments(parser)


def run(options: Namespace) -> None:
    smoothing = smoothing_from(options)
    assert smoothing, "the parser requires one"
    smoothing.check()
    print("Wrote", Saved.read(options.results).filter(smoothing, options.export, options.overwrite))
