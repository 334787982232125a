"""The frames of a video, an image or a folder of images, one at a time."""

import itertools
import math
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sepose.errors import InputError, blaming
from sepose.media.clock import frame_rate
from sepose.media.images import IMAGE_SUFFIXES, read_photo

MAX_PIXELS = 120_000_000
MAX_SIDE = 30_000
_SLACK = 1e-6  # seconds, for rounding
_RATE_PACKETS = 200
_LAST_FRAME = 0.25  # seconds for which a whole file's last frame may stay up


class Frame(NamedTuple):
    number: int  # from 0, in the whole source
    time: float  # seconds from the source's first frame
    image: np.ndarray  # upright BGR, in square pixels


@dataclass(frozen=True)
class Footage:
    """Frames that can be read once. `count` is a header's claim, fit only for a progress bar."""

    frames: Iterator[Frame]
    fps: float
    count: int | None


def is_image(path: Path) -> bool:
    """Whether `path` names a still image."""
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.is_dir()


def open_footage(
    path: Path, folder_fps: float = 30.0, start: float = 0, end: float = math.inf
) -> Footage:
    """Open a video, an image, or a folder whose images are frames in the order of their numbers.

    Only the frames from `start` and before `end`, in seconds, are given.
    """
    if not path.exists():
        raise InputError(f"{path}: no such video, image or folder")
    if path.is_file() and path.stat().st_size == 0:
        raise InputError(f"{path}: the file is empty")
    if path.is_dir() or is_image(path):
        paths = _frame_files(path) if path.is_dir() else [path]
        numbers = [n for n in range(len(paths)) if start <= n / folder_fps + _SLACK < end]
        frames = (_read_frame(paths[number], number, folder_fps) for number in numbers)
        return Footage(frames, folder_fps, len(numbers))
    import av

    problem = "not a video that can be read, or one that was cut off before its index"
    with (
        blaming(path, problem, (av.FFmpegError, OSError)),
        av.open(str(path.resolve()), metadata_errors="ignore") as container,
    ):
        # FFmpeg would draw a text file as a video of its letters.
        if not container.streams.video or container.format.name == "tty":
            raise InputError(f"{path}: it has no video stream")
        stream: Any = container.streams.best("video")
        if stream is None or stream.codec_context is None:
            raise InputError(f"{path}: its video is damaged, or in a format that FFmpeg lacks")
        _require_size(path, stream.width, stream.height)
        fps = float(stream.average_rate or stream.guessed_rate or folder_fps)
        duration = _duration(container, stream)
        count = max(0, round((min(end, duration) - start) * fps)) if duration else None
        fps = _usual_rate(container, stream, fps)
        return Footage(_decode(path, fps, start, end), fps, count)


def _usual_rate(container: Any, stream: Any, average: float) -> float:
    """The rate between most frames, which is above the header's if some were dropped."""
    import av

    ticks = set()
    with suppress(av.FFmpegError):  # decoding reports it
        for packet in itertools.islice(container.demux(stream), _RATE_PACKETS):
            ticks.add(_ticks(container, packet))
    times = np.array(sorted(tick for tick in ticks if tick is not None)) * float(stream.time_base)
    usual = frame_rate(times) if len(times) > 5 else average
    return average if math.isclose(usual, average, rel_tol=0.005) else float(usual)


def _read_frame(path: Path, number: int, fps: float) -> Frame:
    image = read_photo(path)
    _require_size(path, *image.shape[1::-1])
    return Frame(number, number / fps, image)


def _require_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise InputError(
            f"{path}: it is {width}×{height}, and the limit is {MAX_PIXELS // 10**6} megapixels "
            f"and {MAX_SIDE} pixels a side"
        )


def _frame_files(folder: Path) -> list[Path]:
    def natural_order(path: Path) -> list:
        parts = re.split(r"(\d+)", path.name.lower())
        return [int(part) if index % 2 else part for index, part in enumerate(parts)]

    images = [p for p in folder.iterdir() if is_image(p)]
    paths = sorted((p for p in images if not p.name.startswith(".")), key=natural_order)
    if not paths:
        raise InputError(f"{folder}: it holds no images ({', '.join(IMAGE_SUFFIXES)})")
    _check_numbering(folder, paths)
    return paths


def _check_numbering(folder: Path, paths: list[Path]) -> None:
    """Refuse a frame that is there twice, and warn of one that seems to be missing."""
    names = [re.fullmatch(r"(.*?)(\d+)", path.stem.lower()) for path in paths]
    numbered = [(name[1], int(name[2])) for name in names if name]
    if len(numbered) < len(paths) or len({prefix for prefix, _ in numbered}) > 1:
        return
    steps = np.diff([number for _, number in numbered])
    if (steps == 0).any():
        first, second = paths[int(steps.argmin()) :][:2]
        raise InputError(f"{folder}: {first.name} and {second.name} have the same frame number")
    if len(set(steps)) > 1:
        warnings.warn(
            f"{folder}: frames seem missing, such as after {paths[int(steps.argmax())].name}. "
            "The rest are taken as consecutive",
            stacklevel=1,
        )


def _decode(path: Path, fps: float, start: float, end: float) -> Iterator[Frame]:
    import av

    count, origin, time, damage, warned = 0, None, -1 / fps, None, False
    with av.open(str(path.resolve()), metadata_errors="ignore") as container:
        stream: Any = container.streams.best("video")
        pixel_shape = float(stream.sample_aspect_ratio or 1)
        for frame in _frames_and_faults(container, stream):
            if isinstance(frame, av.FFmpegError):
                damage = frame.strerror
                continue
            ticks = _ticks(container, frame)
            if ticks is None:
                time += 1 / fps
            else:
                stamp = float(ticks * stream.time_base)
                if origin is None or stamp - origin < time:  # joined clips start again
                    origin = stamp - time - 1 / fps
                time = max(stamp - origin, 0.0)
            if time >= end - _SLACK:
                return
            if damage and not warned:
                warnings.warn(
                    f"{path}: it is damaged near {time:.2f} s ({damage}), so frames there are "
                    "missing or spoilt",
                    stacklevel=1,
                )
            damage, warned = None, warned or bool(damage)
            if time >= start - _SLACK:
                yield Frame(count, time, _upright(frame, pixel_shape))
            count += 1
        promised = _duration(container, stream)
    if count == 0:
        raise InputError(f"{path}: no frame can be decoded ({damage or 'the video is empty'})")
    # A cut that falls between two packets raises nothing.
    if not damage and promised and promised - time > max(_LAST_FRAME, 3 / fps):
        damage = f"they end at {time:.2f} s, and its header says {promised:.2f} s"
    if damage:
        warnings.warn(f"{path}: only its first {count} frames decode ({damage})", stacklevel=1)


def _frames_and_faults(container: Any, stream: Any) -> Iterator[Any]:
    """Each frame, or the error in its place: one bad packet need not cost the rest of a clip."""
    import av

    try:
        for packet in container.demux(stream):
            try:
                yield from packet.decode()
            except av.FFmpegError as error:
                yield error
    except av.FFmpegError as error:
        yield error


def _ticks(container: Any, packet_or_frame: Any) -> int | None:
    # AVI stamps only the order of decoding, and a bare stream has no clock at all.
    return packet_or_frame.dts if container.format.name == "avi" else packet_or_frame.pts


def _upright(frame: Any, pixel_shape: float) -> np.ndarray:
    image = frame.to_ndarray(format="bgr24", width=round(frame.width * pixel_shape))
    return np.ascontiguousarray(np.rot90(image, round(frame.rotation / 90)))


def _duration(container: Any, stream: Any) -> float | None:
    if stream.duration:
        return float(stream.duration * stream.time_base)
    # With sound, the file may rightly outlast its pictures.
    return container.duration / 1e6 if container.duration and len(container.streams) == 1 else None
