"""Train a small model on rendered fisheye sequences, and test it on unseen ones."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from egostan.experiments.demo import VARIANTS, run_demo


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--work-dir", type=Path, default=Path("work_dirs/egostan_demo"), help="default: %(default)s"
    )
    add("--variants", nargs="+", choices=VARIANTS, default=["fmt"], help="default: fmt")


def run(options: Namespace) -> None:
    results = list(run_demo(options.work_dir, options.variants))
    print("\nSynthetic figure. MPJPE on unseen sequences, in mm.")
    print(f"{'':8}{'model':>10}{'mean pose':>12}{'ratio':>8}")
    for variant, error, baseline in results:
        print(f"{variant:8}{error:10.1f}{baseline:12.1f}{error / baseline:8.0%}")
    print(f"\nVideo: {options.work_dir / options.variants[0] / 'prediction' / 'poses.mp4'}")
