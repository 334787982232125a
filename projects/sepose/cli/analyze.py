"""The same as `analyse`."""

from sepose.cli.analyse import add_arguments, run

__all__ = ["add_arguments", "run"]
