"""The `egostan` command. Training and testing go through `sepose train` and `sepose test`."""

from collections.abc import Sequence

from sepose.cli.dispatch import dispatch


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a subcommand, by default the one on the command line."""
    summary = (
        "3D pose from a head-mounted camera. Train and test with `sepose train` and `sepose test`."
    )
    dispatch("egostan", summary, ("demo", "paper", "check", "predict", "report", "cost"), arguments)
