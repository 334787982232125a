"""The `sepose` command."""

from collections.abc import Sequence

from sepose.cli import compare, demo, paper, robustness, swap, test, train
from sepose.cli.dispatch import dispatch


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a subcommand, by default the one on the command line."""
    commands = {
        "train": train,
        "test": test,
        "demo": demo,
        "swap": swap,
        "compare": compare,
        "robustness": robustness,
        "paper": paper,
    }
    dispatch("sepose", "Human pose that holds still.", commands, arguments)
