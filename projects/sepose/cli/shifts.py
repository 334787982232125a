"""Draw how models' keypoints jitter as the box moves over a photo. It needs no labels."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from sepose.cli import config_options as shared
from sepose.deploy.opening import open_detector
from sepose.experiments.shifts.job import DEFAULT_MODELS, measure_shifts, summary_table


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("photo", type=Path, help="a photo, or a folder of them")
    shared.add_entries(
        parser, "by default, the default model as it is, with tapered APS, and locked"
    )
    corners = ("X1", "Y1", "X2", "Y2")
    add("--box", type=float, nargs=4, metavar=corners, help="default: the largest person found")
    add("--device", help="default: the GPU if there is one")
    shared.add_output(parser, "work_dirs/shifts")


def run(options: Namespace) -> None:
    report = measure_shifts(
        options.photo,
        shared.entries(options) or DEFAULT_MODELS,
        options.box or partial(open_detector, "blaze", device=options.device),
        options.output,
        options.device,
        options.overwrite,
    )
    print(f"\n{summary_table(report)}\nWrote {options.output / 'shifts.png'}")
