"""Train a stock model and ours on a rendered figure, and compare how much they jitter."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

_COLUMNS = {
    "PCK": "PCK",
    "EE circular(1,1)": "EE/circular(1,1)/mean",
    "EE window(1,1)": "EE/window(1,1)/mean",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--work-dir", type=Path, default=Path("work_dirs/demo"), help="default: %(default)s"
    )


def run(options: Namespace) -> None:
    from sepose.experiments.demo import run_demo

    metrics = run_demo(options.work_dir)
    print("\nSynthetic figure. PCK at 0.1 of the box; mean EE in crop pixels.")
    print(" " * 8 + "".join(f"{title:>18}" for title in _COLUMNS))
    for model, values in metrics.items():
        print(f"{model:8}" + "".join(f"{values[key]:18.4f}" for key in _COLUMNS.values()))
    print(
        "\n'circular' rolls the crop, which is what the method guarantees. 'window' moves the box,"
        "\nas a detector does, and has no such guarantee."
        f"\nPictures: {options.work_dir / 'ee_curve.png'}, {options.work_dir / 'predictions.png'}"
    )
