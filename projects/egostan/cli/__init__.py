"""The `egostan` command. Training and testing go through `sepose train` and `sepose test`."""

from collections.abc import Sequence

from egostan.cli import check, cost, demo, predict, report
from sepose.cli.dispatch import dispatch


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a subcommand, by default the one on the command line."""
    commands = {"demo": demo, "check": check, "predict": predict, "report": report, "cost": cost}
    summary = (
        "3D pose from a head-mounted camera. Train and test with `sepose train` and `sepose test`."
    )
    dispatch("egostan", summary, commands, arguments)
