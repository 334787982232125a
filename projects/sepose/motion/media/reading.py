"""The frames of a video, an image or a folder of images, one at a time."""

import itertools
import math
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sepose.errors import InputError
from sepose.motion.media.clock import frame_rate
from sepose.motion.media.footage import SLACK, Footage, Frame
from sepose.motion.media.photos import is_image, is_still, read_pages, read_photo
from sepose.motion.media.sequences import frame_files
from sepose.motion.media.sizes import OneSize

DEFAULT_FPS = 30.0
_RATE_PAGES = 12


def open_footage(
    path: Path, folder_fps: float | None = None, start: float = 0, end: float = math.inf
) -> Footage:
    """Open a video, an image, or a folder whose images are frames in the order of their numbers.

    `folder_fps` is the rate of frames that have no times: a folder's, or the pages of a stack.
    Only the frames from `start` and before `end`, in seconds, are given.
    """
    if not path.exists():
        raise InputError(f"{path}: no such video, image or folder")
    if path.is_file() and path.stat().st_size == 0:
        raise InputError(f"{path}: the file is empty")
    fps = folder_fps or DEFAULT_FPS
    if path.is_dir() or (is_image(path) and is_still(path)):
        paths = frame_files(path) if path.is_dir() else [path]
        numbers = [n for n in range(len(paths)) if start <= n / fps + SLACK < end]
        return Footage(_stills(path, paths, numbers, fps), fps, len(numbers), not path.is_dir())
    if is_image(path):
        pages = itertools.islice(read_pages(path), _RATE_PAGES)
        if shown := [seconds for _, seconds in pages if seconds]:
            fps = float(frame_rate(np.cumsum([0, *shown])))
        elif folder_fps is None:
            warnings.warn(
                f"{path}: its pages have no times, so they are taken as {fps:g} frames a second. "
                "Give their rate with --fps",
                stacklevel=1,
            )
        return Footage(_pages(path, fps, start, end), fps, None)
    from sepose.motion.media.decoding import open_video  # FFmpeg is slow to import

    return open_video(path, fps, start, end)


def _stills(source: Path, paths: list[Path], numbers: list[int], fps: float) -> Iterator[Frame]:
    fit = OneSize(source)
    if numbers and numbers[0]:  # so that a part has the pixels of the whole
        fit(read_photo(paths[0]))
    for number in numbers:
        yield Frame(number, number / fps, fit(read_photo(paths[number])))


def _pages(path: Path, fps: float, start: float, end: float) -> Iterator[Frame]:
    fit, time = OneSize(path), 0.0
    for number, (image, seconds) in enumerate(read_pages(path)):
        if time >= end - SLACK:
            return
        image = fit(image)
        if time >= start - SLACK:
            yield Frame(number, time, image)
        time += seconds or 1 / fps
