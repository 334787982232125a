"""The flag that lets a command start from another tool's keypoints."""

from argparse import ArgumentParser, Namespace

from sepose.motion.results.importing import as_results


def add_foreign_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--fps",
        type=float,
        help="the frame rate, if the input is a DeepLabCut CSV or a folder of OpenPose JSON",
    )


def import_foreign(options: Namespace) -> None:
    """If `options.results` is another tool's, point it to a folder of results made from that."""
    options.results = as_results(options.results, options.fps, options.overwrite)
