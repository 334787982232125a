"""Finding a dataset's files, whatever the letter case of their names."""

import filecmp
import os
import re
from pathlib import Path

from sepose.errors import InputError

MAX_FRAME_NUMBER = 999_999
_IMAGE_ENDS = {b"\x89PN": b"IEND", b"\xff\xd8\xff": b"\xff\xd9"}


def find_child(folder: Path, name: str) -> Path | None:
    """The entry of `folder` called `name`, if there is one."""
    if (folder / name).exists():
        return folder / name
    entries = sorted(folder.iterdir()) if folder.is_dir() else []
    return next((entry for entry in entries if entry.name.lower() == name.lower()), None)


def child(folder: Path, name: str) -> Path:
    """`find_child`, for an entry that must be there."""
    found = find_child(folder, name)
    if found is None:
        raise InputError(f"{folder}: it has no {name}. Is the data folder the right one?")
    return found


def numbered_files(folder: Path | None, suffixes: str) -> dict[int, str | None]:
    """File names by the number that ends them. None where different files share a number.

    Args:
        folder: None stands for an empty one.
        suffixes: such as 'png|jpg'.
    """
    if folder is None:
        return {}
    pattern = re.compile(rf"(?!\.)(?:.*\D)?(\d+)\.(?:{suffixes})", re.IGNORECASE)
    names: dict[int, str | None] = {}
    for match in filter(None, map(pattern.fullmatch, sorted(os.listdir(folder)))):
        name = match[0]
        number = int(match[1])
        if number > MAX_FRAME_NUMBER:
            raise InputError(f"{folder / name}: its frame number is over {MAX_FRAME_NUMBER}")
        first = names.setdefault(number, name)
        if first and first != name and not filecmp.cmp(folder / first, folder / name, False):
            names[number] = None
    return names


def is_whole_image(path: Path) -> bool:
    """Whether a PNG or JPEG starts and ends as one. Decoding a terabyte would take hours."""
    try:
        with path.open("rb", buffering=0) as file:
            end = _IMAGE_ENDS.get(file.read(3))
            file.seek(max(0, file.seek(0, os.SEEK_END) - 64))
            return end is not None and end in file.read()
    except OSError:
        return False
