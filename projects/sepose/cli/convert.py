"""Add other tools' formats to the results of `sepose predict`, with no model."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sepose.cli.folders import add_export_arguments, add_results_arguments, for_each_folder
from sepose.errors import InputError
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
        if options.refined and not workshop.has_refined():
            raise InputError(f"{path}: it has no refined/. Run sepose refine, or drop --refined")
        made = workshop.export(options.export, table, options.person)
        workshop.refresh()
        folder = (workshop.root / table).parent
        if made:
            print(f"Wrote {', '.join(made)} in {folder}")
        if kept := [name for name in options.export if name not in made]:
            print(f"Kept {', '.join(kept)} in {folder}. Pass --overwrite to make it again")
        if workshop.has_refined() and not options.refined:
            print(
                "Those hold the raw keypoints, with no repair or correction. For the refined ones, "
                "pass --refined"
            )

    for_each_folder(options, work)
