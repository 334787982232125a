"""The `sepose` command."""

from collections.abc import Sequence

from sepose.cli import demo, test, train
from sepose.cli.dispatch import dispatch


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a subcommand, by default the one on the command line."""
    commands = {"train": train, "test": test, "demo": demo}
    dispatch("sepose", "Human pose that holds still.", commands, arguments)
