"""Turn saved test metrics into the appendix's tables and bar charts."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from egostan.experiments.report import write_report
from sepose.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--model",
        nargs="+",
        action="append",
        required=True,
        metavar=("NAME", "FILE"),
        help="a name, then the JSON from `sepose test --out` for each seed; repeat for each model",
    )
    add("-o", "--out", type=Path, default=Path("work_dirs/report"), help="default: %(default)s")


def run(options: Namespace) -> None:
    files: dict[str, list[Path]] = {}
    for name, *paths in options.model:
        if not paths:
            raise InputError(f"--model {name}: give a name, and then at least one file")
        files.setdefault(name, []).extend(map(Path, paths))
    print(write_report(files, options.out))
    print(f"\nTables and charts: {options.out}")
