"""Add a filtered copy to the results of `sepose predict`, with no model."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sepose.cli.foreign_options import add_foreign_arguments, import_foreign
from sepose.cli.result_options import (
    add_export_arguments,
    add_filter_arguments,
    for_each_folder,
    smoothing_from,
)
from sepose.motion.jobs.filtering import filter_results
from sepose.motion.results.deriving import Saved


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("results", type=Path, help="the folder, its keypoints.csv, or a batch's")
    add_filter_arguments(parser, required=True)
    add_export_arguments(parser)
    add_foreign_arguments(parser)


def run(options: Namespace) -> None:
    smoothing = smoothing_from(options)
    assert smoothing, "the parser requires one"
    smoothing.check()
    import_foreign(options)

    def work(path: Path) -> None:
        saved = Saved.read(path)
        print("Wrote", filter_results(saved, smoothing, options.export, options.overwrite))

    for_each_folder(options, work)
