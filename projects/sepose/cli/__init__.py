"""The `sepose` command."""

from collections.abc import Sequence

from sepose.cli.dispatch import dispatch

COMMANDS = (
    "predict",
    "refine",
    "analyse",
    "analyze",
    "review",
    "share",
    "filter",
    "convert",
    "finetune",
    "train",
    "test",
    "demo",
    "shifts",
    "swap",
    "compare",
    "robustness",
    "paper",
    "export",
    "bench",
)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a subcommand, by default the one on the command line."""
    dispatch("sepose", "Human pose that holds still.", COMMANDS, arguments)
