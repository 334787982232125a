"""The error that bad input raises."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

_LONGEST_CAUSE = 1000  # characters: the ONNX exporter quotes its whole graph


class InputError(ValueError):
    """A file or setting is unusable. The message names it and the cause."""


@contextmanager
def blaming(subject: object, problem: str) -> Iterator[None]:
    """Turn whatever another library raises about `subject` into one `InputError`."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:_LONGEST_CAUSE]
        if isinstance(error, KeyError) and " " not in cause:
            cause = f"no entry {cause}"
        raise InputError(f"{subject}: {problem} ({cause or type(error).__name__})") from error


def require_choice(option: str, value: object, choices: Collection[object]) -> None:
    """Refuse a `value` of `option` that is not among `choices`."""
    if value not in choices:
        raise InputError(f"{option} is {value!r}; use one of {', '.join(map(repr, choices))}")
