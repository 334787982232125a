"""One run at a time in a folder of results."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from sepose.errors import InputError
from sepose.motion.results import folder as files

LOCK = ".sepose.lock"


@contextmanager
def claiming(folder: Path) -> Iterator[None]:
    """Refuse `folder` if another run is writing in it, and clear away what a killed one left.

    The system frees the lock however its process ends. A folder that stays empty is not made.
    """
    files.require_folder(folder)
    root = files.run_folder(folder.resolve())
    made = [place for place in (root, *root.parents) if not place.exists()]
    root.mkdir(parents=True, exist_ok=True)
    lock = FileLock(root / LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise InputError(
            f"{folder}: another run is writing in it. Wait for that, or choose another folder"
        ) from error
    try:
        files.remove(root, files.partial_files(root))
        yield
    finally:
        with suppress(OSError):  # Windows keeps an open file, which releasing then deletes
            (root / LOCK).unlink()
        lock.release()
        with suppress(OSError):
            for place in made:
                place.rmdir()
