"""Add other tools' formats to the results of `sepose predict`, with no model."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sepose.cli.result_options import add_export_arguments
from sepose.results.deriving import Saved


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("results", type=Path, help="the folder, or its keypoints.csv")
    parser.add_argument("--person", type=int, metavar="N", help="export only this person")
    add_export_arguments(parser, required=True)


def run(options: Namespace) -> None:
    saved = Saved.read(options.results)
    if options.person is not None:
        saved = saved.only(options.person)
    saved.export(options.export, options.overwrite)
    print(f"Wrote {', '.join(options.export)} in {saved.folder}")
