"""Train and test a small model on rendered fisheye sequences, or see the shipped one work."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from egostan.experiments.demo import run_demo, run_video_demo
from egostan.experiments.variants import VARIANTS
from sepose.errors import InputError
from sepose.loading.configs import read_config

_LEAST_STEPS = 20  # a tenth of them warms up


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--work-dir", type=Path, default=Path("work_dirs/egostan_demo"), help="default: %(default)s"
    )
    add("--video", action="store_true", help="train nothing: run the shipped model on a new clip")
    add("--variants", nargs="+", choices=VARIANTS, help="default: fmt")
    add("--seeds", nargs="+", type=int, default=[], metavar="N", help="train with each of these")
    add("--iters", type=int, metavar="N", help="the steps of each training (default: 4000)")
    add("--iters-2d", type=int, metavar="N", help="those that are 2D only (default: a third)")


def run(options: Namespace) -> None:
    (_show_video if options.video else _train)(options)


def _show_video(options: Namespace) -> None:
    if options.variants or options.seeds or (options.iters, options.iters_2d) != (None, None):
        raise InputError("--video trains nothing, so it takes no flag but --work-dir")
    folder = options.work_dir / "video"
    errors = run_video_demo(folder)
    print(
        "\nSynthetic figure, unseen in training. MPJPE is {all:.0f} mm; limb joints err by "
        "{hidden:.0f} mm when hidden and {seen:.0f} mm when seen.".format(**errors),
        "This model was trained on rendered data, and is of no use on real footage.",
        *(folder / name for name in ("poses.mp4", "poses.csv", "attention.png")),
        sep="\n",
    )


def _train(options: Namespace) -> None:
    steps = options.iters
    if steps is None:
        steps = read_config("egostan_demo").train_cfg.max_iters
    if steps < _LEAST_STEPS:
        raise InputError(f"--iters is {_LEAST_STEPS} or more, not {steps}")
    steps_2d = steps // 3 if options.iters_2d is None else options.iters_2d
    if not 0 <= steps_2d < steps:
        raise InputError(f"--iters-2d is from 0 to {steps - 1}, not {steps_2d}")
    overrides = {"train_cfg.max_iters": steps, "default_hooks.schedule.iters_2d": steps_2d}
    runs = run_demo(
        options.work_dir, options.variants or ["fmt"], overrides=overrides, seeds=options.seeds
    )
    results = list(runs)
    print("\nSynthetic figure. MPJPE on unseen sequences, in mm.")
    print(f"{'':14}{'model':>10}{'mean pose':>12}{'ratio':>8}")
    for name, error, baseline in results:
        print(f"{name:14}{error:10.1f}{baseline:12.1f}{error / baseline:8.0%}")
    print(f"\nVideo: {options.work_dir / results[0][0] / 'prediction' / 'poses.mp4'}")
