"""Time our networks, decoder, testing and prediction against MMPose's, in one run."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sepose.errors import InputError
from sepose.experiments.bench.job import WORK, bench, summary
from sepose.experiments.shared.reports import prepare_output, save_json
from sepose.motion.inference.runtimes import RUNTIMES


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--only", nargs="+", choices=WORK, default=WORK, help="default: all")
    add("--video", nargs="+", type=Path, default=[], help="clips on which to time `predict`")
    add("--rounds", type=int, default=9, metavar="N", help="long jobs get fewer; default: 9")
    add("--device", help="by default, the GPU if there is one")
    add("--runtime", choices=RUNTIMES, default="auto", help="by default, the fastest installed")
    add("--json", type=Path, metavar="FILE", help="save the figures")
    add("--overwrite", action="store_true", help="replace FILE if it exists")


def run(options: Namespace) -> None:
    if options.rounds < 1:
        raise InputError(f"--rounds must be 1 or more, not {options.rounds}")
    if set(options.only) == {"video"} and not options.video:
        raise InputError("--only video needs clips: name them with --video")
    if options.json:
        prepare_output(options.json, options.overwrite)
    report = bench(options.only, options.rounds, options.device, options.runtime, options.video)
    print(summary(report))
    if options.json:
        save_json(report, options.json)
