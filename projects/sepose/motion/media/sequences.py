"""A folder whose images are the frames of one clip."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sepose.errors import InputError
from sepose.motion.media.photos import IMAGE_SUFFIXES, is_image


def natural_order(path: Path) -> list:
    """A key by which frame_9 sorts before frame_10."""
    parts = re.split(r"(\d+)", path.name.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def images_in(folder: Path) -> list[Path]:
    images = (p for p in folder.iterdir() if is_image(p) and not p.name.startswith("."))
    return sorted(images, key=natural_order)


def frame_numbers(paths: Sequence[Path]) -> list[int] | None:
    """The one number in which their names differ, or None if they differ in more."""
    names = [tuple(natural_order(Path(path.stem))) for path in paths]
    if len({name[::2] for name in names}) > 1 or len(names[0]) == 1:
        return None
    columns = list(zip(*(name[1::2] for name in names), strict=True))
    varying = [column for column in columns if len(set(column)) > 1] or columns[-1:]
    return list(varying[0]) if len(varying) == 1 else None


def frame_files(folder: Path) -> list[Path]:
    """Its images in order. A frame that is there twice is refused, and a missing one reported."""
    if not (paths := images_in(folder)):
        raise InputError(f"{folder}: it holds no images ({', '.join(IMAGE_SUFFIXES)})")
    if (numbers := frame_numbers(paths)) is None:
        warnings.warn(
            f"{folder}: its images are not one numbered series. They are taken in the order of "
            f"their names, from {paths[0].name} to {paths[-1].name}",
            stacklevel=1,
        )
        return paths
    steps = np.diff(numbers)
    if (steps == 0).any():
        first, second = paths[int(steps.argmin()) :][:2]
        raise InputError(f"{folder}: {first.name} and {second.name} have the same frame number")
    if len(set(steps)) > 1:
        warnings.warn(
            f"{folder}: frames seem missing, such as after {paths[int(steps.argmax())].name}. "
            "The rest are taken as consecutive",
            stacklevel=1,
        )
    return paths
