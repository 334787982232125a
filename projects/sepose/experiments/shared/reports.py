"""What an experiment writes and prints: JSON, tables, and none of other libraries' chatter."""

import contextlib
import io
import json
import logging
import math
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from mmengine.logging import MMLogger
from tabulate import tabulate

from sepose.errors import blaming
from sepose.files import replacing, require_free

EE_CAPTION = "EE is the mean / median, in crop pixels. The fixed pose never looks at the image."
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|\b_|_\b")  # within a word, an underscore is plain


def prepare_output(report: Path, overwrite: bool) -> None:
    """Refuse, before any long work, a report that cannot be written or would replace another."""
    require_free(report, overwrite)
    with blaming(report.parent, "cannot write the results there", OSError):
        report.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=report.parent).close()


def save_json(report: dict, path: Path) -> None:
    """Write strict JSON, in which a number that is not finite is null."""
    with replacing(path) as partial:
        partial.write_text(json.dumps(_finite(report), indent=1))


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def number(value: float | None, digits: int = 2) -> str:
    """A figure to `digits` decimals, or to its first digit if that would round it to 0."""
    if value is None or not math.isfinite(value):
        return "n/a"
    if 0 < abs(value) < 10**-digits / 2:
        digits = min(-math.floor(math.log10(abs(value))), 7)
    return f"{value:.{digits}f}"


def with_interval(estimate: dict, digits: int = 2) -> str:
    """Such as '1.23 (1.10 to 1.36)'."""
    value, low, high = (number(estimate[key], digits) for key in ("value", "low", "high"))
    return f"{value} ({low} to {high})"


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header. It lines up in a terminal too."""
    header, *body = ([_MARKUP.sub(r"\\\g<0>", " ".join(c.split())) for c in row] for row in rows)
    sides = ["left"] + ["right"] * (len(header) - 1)
    return tabulate(body, header, "pipe", colalign=sides, disable_numparse=True)


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """COCO's tools print, and MMPose's metrics log, on every call."""
    disabled = logging.root.manager.disable
    logging.disable(logging.INFO)
    MMLogger.get_current_instance()  # or it would be made below, and keep the wrong stream
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            yield
    finally:
        logging.disable(disabled)
