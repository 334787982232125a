"""Measure the accuracy that models lose in a detector's boxes, and in noisy ones."""

from argparse import ArgumentParser, Namespace

from sepose.cli import config_options as shared
from sepose.experiments.robustness.job import NOISE_LEVELS, measure_robustness, summary_table


def add_arguments(parser: ArgumentParser) -> None:
    shared.add_models(parser, "work_dirs/robustness")
    shared.add_boxes(parser, "detr")
    parser.add_argument(
        "--noise",
        nargs="+",
        type=float,
        default=NOISE_LEVELS,
        metavar="PERCENT",
        help="the curve's levels: σ of the box's centre, in %% of the crop (default: 1 2 5 10)",
    )


def run(options: Namespace) -> None:
    report = measure_robustness(
        shared.entries(options),
        shared.setting(options),
        shared.boxes(options, "detr"),
        options.output,
        options.noise,
        options.overwrite,
    )
    print(f"\n{summary_table(report)}")
    print(f"Wrote {options.output / 'robustness.json'} and {options.output / 'box_noise.png'}")
