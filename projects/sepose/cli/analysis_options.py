"""The flags that `analyse` and `predict --analyse` share."""

from argparse import ArgumentParser, Namespace

from sepose.motion.analysis.events import ACTIVITIES
from sepose.motion.jobs.analysis import Analysis


def add_analysis_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--activity", type=str.lower, choices=ACTIVITIES, help="by default, it is found"
    )
    add_scale = parser.add_mutually_exclusive_group().add_argument
    add_scale("--height", type=float, metavar="METRES", help="the main person's, for a scale")
    add_scale(
        "--ruler",
        type=float,
        nargs=5,
        metavar=("X1", "Y1", "X2", "Y2", "METRES"),
        help="two pixels on the person's path and the distance between them, for a scale",
    )


def analysis_from(options: Namespace) -> Analysis:
    return Analysis(options.activity, options.height, options.ruler)
