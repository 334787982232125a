"""Choosing a subcommand, and ending with one line when its input is bad."""

import ast
import io
import re
import sys
import warnings
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from importlib.resources import files

from sepose.errors import InputError
from sepose.extras import needing_mmpose

# MMPose says these on every run with its own configs, and there is nothing to act on.
_NOISE = (
    'The metainfo config file "configs/_base_/datasets/',
    'Use the existing "bbox_center"',
    "(Blur|MedianBlur|CoarseDropout) is not pixel-level",
)
# Torch, OpenCV and the ONNX runtimes raise no MemoryError.
_NO_MEMORY = re.compile(
    "out of memory|not enough memory|(can't|cannot|failed to) allocate|bad_alloc", re.IGNORECASE
)


def dispatch(
    program: str, summary: str, commands: Sequence[str], arguments: Sequence[str] | None
) -> None:
    """Each command is a module of `program.cli`, with a docstring, `add_arguments` and `run`.

    Only the one that runs is imported, since some take seconds to.
    """
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a letter of a file's name
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = ArgumentParser(program, description=summary)
    subparsers = parser.add_subparsers(dest="command", required=True)
    with _ending_plainly(" ".join([program, *arguments[:1]])):
        for name in commands:
            source = (files(f"{program}.cli") / f"{name}.py").read_bytes()
            about = ast.get_docstring(ast.parse(source))
            subparser = subparsers.add_parser(name, help=about, description=about)
            if name in arguments[:1]:
                command = import_module(f"{program}.cli.{name}")
                command.add_arguments(subparser)
        options = parser.parse_args(arguments)
        command.run(options)


@contextmanager
def _ending_plainly(prefix: str) -> Iterator[None]:
    """Give each warning and each error that is no bug of ours one line, which starts so."""
    for noise in _NOISE:
        warnings.filterwarnings("ignore", noise)
    warnings.formatwarning = partial(_once, prefix, set())  # type: ignore[assignment]
    try:
        with needing_mmpose():
            yield
    except Exception as error:
        if _is_lack_of_memory(error):
            advice = "Close other programs, or use a smaller batch, model or clip"
            sys.exit(f"{prefix}: error: there is not enough memory. {advice}")
        if not isinstance(error, InputError | OSError):
            raise
        # An error from a loader's worker arrives with that worker's traceback before it.
        message = str(error).strip().splitlines()[-1].removeprefix("sepose.errors.InputError: ")
        sys.exit(f"{prefix}: error: {message}")
    except KeyboardInterrupt:
        print(f"\n{prefix}: interrupted", file=sys.stderr)
        sys.exit(130)


def _is_lack_of_memory(error: BaseException | None) -> bool:
    """It may be the cause of an `InputError`, which then blames a file that is sound."""
    if error is None:
        return False
    is_said = not isinstance(error, InputError) and _NO_MEMORY.search(str(error))
    return bool(isinstance(error, MemoryError) or is_said or _is_lack_of_memory(error.__cause__))


def _once(prefix: str, said: set[str], message: object, *_: object) -> str:
    """A warning's line, or nothing if it has been shown, as when a video is read again."""
    line = f"{prefix}: warning: {message}\n"
    new = line not in said
    said.add(line)
    return line * new
