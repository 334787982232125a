"""Say which dataset a folder holds, with its counts and gaps, and draw some labels."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from egostan.experiments.check import check_folder, save_pictures
from sepose.errors import InputError, require_choice


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path)
    add("-o", "--out", type=Path, default=Path("work_dirs/check.png"), help="default: %(default)s")


def run(options: Namespace) -> None:
    require_choice(
        f"the suffix of {options.out}", options.out.suffix.lower(), (".png", ".jpg", ".pdf")
    )
    findings, faults = check_folder(options.folder)
    for finding in findings:
        print(finding.title, *finding.lines, sep="\n  ")
    if findings:
        save_pictures(findings, options.out)
        print(f"Labelled frames: {options.out}")
    if faults:
        raise InputError("; ".join(map(str, faults)))
