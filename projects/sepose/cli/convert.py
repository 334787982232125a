"""Add other tools' formats to the results of `sepose predict`, with no model."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sepose.cli.folders import add_export_arguments, add_results_arguments, for_each_folder
from sepose.motion.jobs.workshop import Workshop


def add_arguments(parser: ArgumentParser) -> None:
    add_results_arguments(parser)
    parser.add_argument("--person", type=int, metavar="N", help="export only this person")
    parser.add_argument("--refined", action="store_true", help="export each folder's refined/")
    add_export_arguments(parser, required=True)


def run(options: Namespace) -> None:
    def work(workshop: Workshop, path: Path) -> None:
        workshop.refresh(["refined", "filter"])
        table = workshop.refined if options.refined else workshop.table
        workshop.export(options.export, table, options.person)
        workshop.refresh()
        print(f"Wrote {', '.join(options.export)} in {(workshop.root / table).parent}")
        if workshop.has_refined() and not options.refined:
            print(
                "Those hold the raw keypoints, with no repair or correction. For the refined ones, "
                "pass --refined"
            )

    for_each_folder(options, work)
