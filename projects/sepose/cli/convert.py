"""Add other tools' formats to the results of `sepose predict`, with no model."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sepose.cli.result_options import add_export_arguments, for_each_folder
from sepose.motion.results.deriving import Saved
from sepose.motion.results.folder import KEYPOINTS, REFINED


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("results", type=Path, help="the folder, its keypoints.csv, or a batch's")
    parser.add_argument("--person", type=int, metavar="N", help="export only this person")
    parser.add_argument("--refined", action="store_true", help="export each folder's refined/")
    add_export_arguments(parser, required=True)


def run(options: Namespace) -> None:
    def work(path: Path) -> None:
        saved = Saved.read(path / REFINED / KEYPOINTS if options.refined else path)
        if options.person is not None:
            saved = saved.only(options.person)
        saved.export(options.export, options.overwrite)
        print(f"Wrote {', '.join(options.export)} in {saved.folder}")
        if (saved.folder / REFINED / KEYPOINTS).is_file():
            print("Those hold the raw keypoints. For the refined ones, pass --refined")

    for_each_folder(options, work)
