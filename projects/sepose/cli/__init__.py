"""The `sepose` command."""

from collections.abc import Sequence

from sepose.cli import (
    bench,
    compare,
    convert,
    demo,
    export,
    filter,
    paper,
    predict,
    robustness,
    swap,
    test,
    train,
)
from sepose.cli.dispatch import dispatch


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a subcommand, by default the one on the command line."""
    commands = {
        "predict": predict,
        "filter": filter,
        "convert": convert,
        "train": train,
        "test": test,
        "demo": demo,
        "swap": swap,
        "compare": compare,
        "robustness": robustness,
        "paper": paper,
        "export": export,
        "bench": bench,
    }
    dispatch("sepose", "Human pose that holds still.", commands, arguments)
