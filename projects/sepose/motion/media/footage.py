"""The frames of a video, an image or a folder of images, one at a time."""

import itertools
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sepose.errors import InputError
from sepose.motion.media import video
from sepose.motion.media.clock import at_one_rate, doubt_of_rates, frame_rate
from sepose.motion.media.frames import SLACK, Footage, Frame, Glimpse, OneSize
from sepose.motion.media.images import IMAGE_SUFFIXES, is_image, is_still, read_pages, read_photo

DEFAULT_FPS = 30.0
_RATE_PAGES = 12
_SAME_RATE = 1.5  # phones tag ordinary clips too, with the rate that they aimed for


def open_footage(
    path: Path,
    folder_fps: float | None = None,
    start: float = 0,
    end: float = math.inf,
    capture_fps: float | None = None,
) -> Footage:
    """Open a video, an image, or a folder whose images are frames, timed by their numbers.

    Args:
        folder_fps: the rate of frames that have no times: a folder's, or the pages of a stack.
        start, end: only the frames from the one and before the other are given, as the file plays.
        capture_fps: the rate at which slow motion was filmed. Parts of it that play at other
            speeds are then timed as if they all played at the footage's `fps`.
    """
    if not path.exists():
        raise InputError(f"{path}: no such video, image or folder")
    if path.is_file() and path.stat().st_size == 0:
        raise InputError(f"{path}: the file is empty")
    fps = folder_fps or DEFAULT_FPS
    if path.is_dir() or (is_image(path) and is_still(path)):
        paths, places = _sequence(path) if path.is_dir() else ([path], np.zeros(1))
        times = places / fps
        numbers = np.flatnonzero((start <= times + SLACK) & (times + SLACK < end)).tolist()
        return Footage(_stills(path, paths, times, numbers), fps, len(numbers), not path.is_dir())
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
    footage = video.open_video(path, fps, start, end)
    return _evened(path, footage, start, end, capture_fps) if capture_fps else footage


def capture_rate(path: Path) -> float | None:
    """The rate at which a video's own tag says that it was filmed, unless it plays at that."""
    if not path.is_file() or is_image(path):
        return None
    fps, tagged = open_footage(path).fps, video.tagged_capture_rate(path)
    if not 0 < tagged < math.inf or 1 / _SAME_RATE < tagged / fps < _SAME_RATE:
        return None
    return tagged


def glimpses(
    path: Path,
    starts: Sequence[float],
    seconds: float,
    folder_fps: float | None = None,
    capture_fps: float | None = None,
) -> Iterator[tuple[Glimpse, Glimpse]]:
    """Pairs of frames, `seconds` apart, from about each of the increasing `starts`.

    The frames and their times are those of `open_footage`, but a video or a folder is not read in
    between, so an hour costs no more than a minute. A pair that would pass the end is left out.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # which reading it through has given
        footage = open_footage(path, folder_fps)
        paths, places = _sequence(path) if path.is_dir() else ([], np.zeros(0))
    spans = np.add.outer(starts, [0, seconds])
    if paths:
        times = places / footage.fps
        for pair in np.searchsorted(times, spans - SLACK):
            if pair[1] < len(paths):
                before, after = _stills(path, paths, times, pair.tolist())
                yield Glimpse(*before[1:]), Glimpse(*after[1:])
    elif is_image(path):
        for start in starts:
            early = next((f for f in footage.frames if f.time >= start - SLACK), None)
            later = (f for f in footage.frames if early and f.time >= early.time + seconds - SLACK)
            if early and (late := next(later, None)):
                yield Glimpse(*early[1:]), Glimpse(*late[1:])
    else:
        played = video.timestamps(path) if capture_fps else np.zeros(0)
        if (even := at_one_rate(played, footage.fps)) is played:
            yield from video.video_glimpses(path, footage.fps, spans)
            return
        for seen in video.video_glimpses(path, footage.fps, np.interp(spans, even, played)):
            one, other = (g._replace(time=float(np.interp(g.time, played, even))) for g in seen)
            yield one, other


def _evened(path: Path, footage: Footage, start: float, end: float, capture_fps: float) -> Footage:
    played = video.timestamps(path)
    if (even := at_one_rate(played, footage.fps)) is played:
        return footage
    if doubt := doubt_of_rates(played[(start <= played) & (played < end)], capture_fps):
        warnings.warn(f"{path}: {doubt}", stacklevel=1)
    frames = (f._replace(time=float(np.interp(f.time, played, even))) for f in footage.frames)
    return replace(footage, frames=frames)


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


def _sequence(folder: Path) -> tuple[list[Path], np.ndarray]:
    """Its images in order, and how many frames after the first each was filmed."""
    if not (paths := images_in(folder)):
        raise InputError(f"{folder}: it holds no images ({', '.join(IMAGE_SUFFIXES)})")
    if (numbers := frame_numbers(paths)) is None:
        warnings.warn(
            f"{folder}: its images are not one numbered series. They are taken in the order of "
            f"their names, from {paths[0].name} to {paths[-1].name}",
            stacklevel=1,
        )
        return paths, np.arange(len(paths))
    places = np.array([number - numbers[0] for number in numbers], float)
    if not (steps := np.diff(places)).all():
        first, second = paths[int(steps.argmin()) :][:2]
        raise InputError(f"{folder}: {first.name} and {second.name} have the same frame number")
    # Numbers may count every fifth frame of a video, or milliseconds.
    unit = _usual_step(steps) if len(steps) and steps.min() > 1 else 1
    if (missing := np.maximum(np.round(steps / unit) - 1, 0)).any():
        warnings.warn(
            f"{folder}: frames are missing, such as after {paths[int(missing.argmax())].name} "
            f"({missing.sum():.0f} in all). The rest are timed by their numbers",
            stacklevel=1,
        )
    return paths, places / unit


def _usual_step(steps: np.ndarray) -> float:
    return steps[steps <= 1.5 * np.percentile(steps, 25, method="lower")].mean()


def _stills(
    source: Path, paths: list[Path], times: np.ndarray, numbers: list[int]
) -> Iterator[Frame]:
    fit = OneSize(source)
    if numbers and numbers[0]:  # so that a part has the pixels of the whole
        fit(read_photo(paths[0]))
    for number in numbers:
        yield Frame(number, float(times[number]), fit(read_photo(paths[number])))


def _pages(path: Path, fps: float, start: float, end: float) -> Iterator[Frame]:
    fit, time = OneSize(path), 0.0
    for number, (image, seconds) in enumerate(read_pages(path)):
        if time >= end - SLACK:
            return
        image = fit(image)
        if time >= start - SLACK:
            yield Frame(number, time, image)
        time += seconds or 1 / fps
