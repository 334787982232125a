"""Keeping other libraries' chatter out of an experiment's progress."""

import contextlib
import io
import logging
from collections.abc import Iterator

from mmengine.logging import MMLogger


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
