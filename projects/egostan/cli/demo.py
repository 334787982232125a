"""Train a small model on rendered fisheye sequences, and test it on unseen ones."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from egostan.experiments.demo import VARIANTS, run_demo
from sepose.errors import InputError
from sepose.loading.configs import read_config


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--work-dir", type=Path, default=Path("work_dirs/egostan_demo"), help="default: %(default)s"
    )
    add("--variants", nargs="+", choices=VARIANTS, default=["fmt"], help="default: fmt")
    add("--seeds", nargs="+", type=int, default=[], metavar="N", help="train with each of these")
    add("--iters-2d", type=int, metavar="N", help="the steps that are 2D only (default: 200)")


def run(options: Namespace) -> None:
    overrides = {}
    if options.iters_2d is not None:
        steps = read_config("egostan_demo").train_cfg.max_iters
        if not 0 <= options.iters_2d < steps:
            raise InputError(f"--iters-2d is from 0 to {steps - 1}, not {options.iters_2d}")
        overrides["default_hooks.schedule.iters_2d"] = options.iters_2d
    runs = run_demo(options.work_dir, options.variants, overrides=overrides, seeds=options.seeds)
    results = list(runs)
    print("\nSynthetic figure. MPJPE on unseen sequences, in mm.")
    print(f"{'':14}{'model':>10}{'mean pose':>12}{'ratio':>8}")
    for name, error, baseline in results:
        print(f"{name:14}{error:10.1f}{baseline:12.1f}{error / baseline:8.0%}")
    print(f"\nVideo: {options.work_dir / results[0][0] / 'prediction' / 'poses.mp4'}")
