"""The error that bad input raises."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

_LONGEST_CAUSE = 1000  # characters: the ONNX exporter quotes its whole graph

# From reading a file, parsing it, and looking up entries that are absent or of another type.
MALFORMED = (OSError, ValueError, LookupError, TypeError, OverflowError, RecursionError)
# From OpenMMLab, which checks arguments by assertion, and reads a config's keys as attributes.
BAD_CONFIG = (*MALFORMED, AssertionError, AttributeError, ImportError, RuntimeError)


class InputError(ValueError):
    """A file or setting is unusable. The message names it and the cause."""


@contextmanager
def blaming(
    subject: object, problem: str, expected: type[Exception] | tuple[type[Exception], ...]
) -> Iterator[None]:
    """Turn the `expected` errors about `subject` into one `InputError`. Any other is a bug."""
    try:
        yield
    except InputError:
        raise
    except expected as error:
        cause = " ".join(str(error).split())[:_LONGEST_CAUSE]
        if isinstance(error, KeyError) and " " not in cause:
            cause = f"no entry {cause}"
        raise InputError(f"{subject}: {problem} ({cause or type(error).__name__})") from error


def require_choice(option: str, value: object, choices: Collection[object]) -> None:
    """Refuse a `value` of `option` that is not among `choices`."""
    if value not in choices:
        raise InputError(f"{option} is {value!r}; use one of {', '.join(map(repr, choices))}")
