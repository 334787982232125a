"""Choosing a subcommand, and ending with one line when its input is bad."""

import ast
import sys
import warnings
from argparse import ArgumentParser
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.resources import files

from sepose.errors import InputError

# MMPose says these on every run with its own datasets, and there is nothing to act on.
_NOISE = ('The metainfo config file "configs/_base_/datasets/', 'Use the existing "bbox_center"')


def dispatch(
    program: str, summary: str, commands: Sequence[str], arguments: Sequence[str] | None
) -> None:
    """Each command is a module of `program.cli`, with a docstring, `add_arguments` and `run`.

    Only the one that runs is imported, since some take seconds to.
    """
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = ArgumentParser(program, description=summary)
    subparsers = parser.add_subparsers(dest="command", required=True)
    for name in commands:
        about = ast.get_docstring(ast.parse((files(f"{program}.cli") / f"{name}.py").read_bytes()))
        subparser = subparsers.add_parser(name, help=about, description=about)
        if name in arguments[:1]:
            command = import_module(f"{program}.cli.{name}")
            command.add_arguments(subparser)
    options = parser.parse_args(arguments)
    for noise in _NOISE:
        warnings.filterwarnings("ignore", noise)
    prefix = f"{program} {options.command}"
    warnings.formatwarning = partial(_once, prefix, set())  # type: ignore[assignment]
    try:
        command.run(options)
    except (InputError, OSError) as error:
        # An error from a loader's worker arrives with that worker's traceback before it.
        message = str(error).strip().splitlines()[-1].removeprefix("sepose.errors.InputError: ")
        sys.exit(f"{prefix}: error: {message}")
    except KeyboardInterrupt:
        print(f"\n{prefix}: interrupted", file=sys.stderr)
        sys.exit(130)


def _once(prefix: str, said: set[str], message: object, *_: object) -> str:
    """A warning's line, or nothing if it has been shown, as when a video is read again."""
    line = f"{prefix}: warning: {message}\n"
    new = line not in said
    said.add(line)
    return line * new
