"""Choosing a subcommand, and ending with one line when its input is bad."""

import sys
import warnings
from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from types import ModuleType

from sepose.errors import InputError

# MMPose says these on every run with its own datasets, and there is nothing to act on.
_NOISE = ('The metainfo config file "configs/_base_/datasets/', 'Use the existing "bbox_center"')


def dispatch(
    program: str, summary: str, commands: Mapping[str, ModuleType], arguments: Sequence[str] | None
) -> None:
    """Each of `commands` is a module with a docstring, `add_arguments` and `run`."""
    parser = ArgumentParser(program, description=summary)
    subparsers = parser.add_subparsers(dest="command", required=True)
    for name, module in commands.items():
        module.add_arguments(
            subparsers.add_parser(name, help=module.__doc__, description=module.__doc__)
        )
    options = parser.parse_args(arguments)
    for noise in _NOISE:
        warnings.filterwarnings("ignore", noise)
    prefix = f"{program} {options.command}"
    warnings.formatwarning = lambda message, *_: f"{prefix}: warning: {message}\n"  # type: ignore[assignment]
    try:
        commands[options.command].run(options)
    except (InputError, OSError) as error:
        # An error from a loader's worker arrives with that worker's traceback before it.
        message = str(error).strip().splitlines()[-1].removeprefix("sepose.errors.InputError: ")
        sys.exit(f"{prefix}: error: {message}")
    except KeyboardInterrupt:
        print(f"\n{prefix}: interrupted", file=sys.stderr)
        sys.exit(130)
