"""Find angles, steps and jumps in the results of `sepose predict`, and show them on one page."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from sepose.cli.analysis_options import add_analysis_arguments, analysis_from
from sepose.cli.foreign_options import add_foreign_arguments, import_foreign
from sepose.cli.result_options import for_each_folder
from sepose.motion.jobs.index import write_index


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "results",
        type=Path,
        help="a folder of results or a batch's, a DeepLabCut CSV, or a folder of OpenPose JSON",
    )
    add_analysis_arguments(parser)
    parser.add_argument("--person", type=int, metavar="N", help="analyse only this person")
    parser.add_argument(
        "--capture-fps", type=float, metavar="FPS", help="the rate at which slow motion was filmed"
    )
    add_foreign_arguments(parser)
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier analysis")


def run(options: Namespace) -> None:
    analysis = analysis_from(options)
    analysis = replace(analysis, person=options.person, capture_fps=options.capture_fps)
    import_foreign(options)
    try:
        for_each_folder(options, lambda path: print("Wrote", analysis.run(path, options.overwrite)))
    finally:  # one bad clip does not cost the others their table
        if index := write_index(options.results):
            print("Wrote", index)
