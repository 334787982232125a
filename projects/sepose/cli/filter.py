"""Add a filtered copy to the results of `sepose predict`, with no model."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sepose.cli import folders
from sepose.motion.jobs.workshop import Workshop
from sepose.motion.results.folder import REFINED


def add_arguments(parser: ArgumentParser) -> None:
    folders.add_results_arguments(parser)
    folders.add_filter_arguments(parser, required=True)
    folders.add_export_arguments(parser)


def run(options: Namespace) -> None:
    smoothing = folders.smoothing_from(options)
    assert smoothing, "the parser requires one"
    smoothing.check()

    def work(workshop: Workshop, path: Path) -> None:
        workshop.refresh(["refined", "filter"])
        table = workshop.filter(smoothing.kind, smoothing.hertz)
        workshop.export(options.export, table)
        workshop.refresh()
        print("Wrote", (workshop.root / table).parent)
        if workshop.has_refined():
            print(
                "Those are the raw keypoints, with no repair or correction. To filter the refined "
                f"ones, name {workshop.root / REFINED}"
            )

    folders.for_each_folder(options, work)
