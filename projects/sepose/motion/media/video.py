"""The frames of a video file, and their times."""

import itertools
import math
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import av
import numpy as np

from sepose.errors import InputError, blaming
from sepose.motion.media.clock import frame_rate
from sepose.motion.media.display import deinterlaced, displayed
from sepose.motion.media.frames import (
    LIMIT,
    MAX_PIXELS,
    MAX_SIDE,
    SLACK,
    Footage,
    Frame,
    Glimpse,
    OneSize,
    require_size,
)

_RATE_PACKETS = 200
_CAPTURE_TAG = "com.android.capture.fps"
_FAR = 3  # seconds, beyond which seeking is quicker than decoding
_LAST_FRAME = 0.25  # seconds for which a whole file's last frame may stay up
# FFmpeg decodes a little just to open a file. The margin is for its padding of each row.
_DECODER = {"max_pixels": str(MAX_PIXELS + 64 * MAX_SIDE)}
# Older releases fail on a tag that is not UTF-8. Later ones do not, and refuse this argument.
_ANY_TAGS: dict = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}


def open_video(path: Path, default_fps: float, start: float, end: float) -> Footage:
    """The frames from `start` and before `end`, in seconds."""
    with _opened(path) as (container, stream):
        fps = float(stream.average_rate or stream.guessed_rate or default_fps)
        duration = _duration(container, stream)
        count = max(0, round((min(end, duration) - start) * fps)) if duration else None
        fps = _usual_rate(container, stream, fps)
    return Footage(_decode(path, fps, start, end), fps, count)


def tagged_capture_rate(path: Path) -> float:
    """The rate at which an Android phone says that it filmed, or else NaN."""
    with _opened(path) as (container, stream), suppress(ValueError):
        return float((stream.metadata | container.metadata).get(_CAPTURE_TAG, "nan"))
    return math.nan


def timestamps(path: Path) -> np.ndarray:
    """Every frame's seconds from the first, without decoding any."""
    with _opened(path) as (container, stream):
        return _stamps(container, stream)


def video_glimpses(
    path: Path, fps: float, spans: Iterable[tuple[float, float]]
) -> Iterator[tuple[Glimpse, Glimpse]]:
    """The first frame from each span's start, and the first that is as long after it as its end."""
    with _opened(path) as (container, stream):
        shape, origin, time = float(stream.sample_aspect_ratio or 1), None, -1 / fps

        def timed() -> Iterator[tuple[float, Any]]:
            nonlocal origin, time
            for frame in _frames_and_faults(container, stream):
                if not isinstance(frame, av.FFmpegError):
                    ticks = _ticks(container, frame)
                    origin = ticks if origin is None else origin
                    if ticks is None or origin is None:
                        time += 1 / fps
                    else:
                        time = float((ticks - origin) * stream.time_base)
                    yield time, frame

        def first_from(moment: float) -> tuple[float, Any] | None:
            return next((pair for pair in frames if pair[0] >= moment - SLACK), None)

        frames = timed()
        first, fit = list(itertools.islice(frames, 1)), OneSize(path)
        for _, frame in first:
            fit(displayed(path, frame, shape))
        frames = itertools.chain(first, frames)
        for start, end in spans:
            if start > time + _FAR and origin is not None:
                with suppress(av.FFmpegError):  # with no index, it decodes on
                    container.seek(origin + int(start / stream.time_base), stream=stream)
                    frames = timed()
            if (before := first_from(start)) and (after := first_from(before[0] + end - start)):
                one, other = (
                    Glimpse(moment, fit(displayed(path, frame, shape)))
                    for moment, frame in deinterlaced([before, after])
                )
                yield one, other


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Any]]:
    problem = "not a video that can be read, or one that was cut off before its index"
    with (
        blaming(path, problem, (av.FFmpegError, OSError)),
        av.open(str(path.resolve()), options=_DECODER, **_ANY_TAGS) as container,
    ):
        # FFmpeg would draw a text file as a video of its letters.
        if not container.streams.video or container.format.name == "tty":
            raise InputError(f"{path}: it has no video stream")
        stream: Any = container.streams.best("video")
        if stream is None or stream.codec_context is None:
            raise InputError(f"{path}: its video is damaged, or in a format that FFmpeg lacks")
        if stream.disposition & av.stream.Disposition.dependent:
            raise InputError(f"{path}: it is a photo in tiles. End its name in .heic or .avif")
        if not stream.codec_context.width:
            raise InputError(f"{path}: its video is damaged or too large ({LIMIT})")
        require_size(path, stream.codec_context.width, stream.codec_context.height)
        stream.codec_context.options = dict(_DECODER)
        yield container, stream


def _usual_rate(container: Any, stream: Any, average: float) -> float:
    """The rate between most frames, which is above the header's if some were dropped."""
    times = _stamps(container, stream, _RATE_PACKETS)
    usual = frame_rate(times) if len(times) > 5 else average
    return average if math.isclose(usual, average, rel_tol=0.005) else float(usual)


def _stamps(container: Any, stream: Any, most: int | None = None) -> np.ndarray:
    ticks = set()
    with suppress(av.FFmpegError):  # decoding reports it
        for packet in itertools.islice(container.demux(stream), most):
            ticks.add(None if packet.is_discard else _ticks(container, packet))
    times = np.array(sorted(tick for tick in ticks if tick is not None)) * float(stream.time_base)
    return times - times[:1]


def _decode(path: Path, fps: float, start: float, end: float) -> Iterator[Frame]:
    with _opened(path) as (container, stream):
        fit = OneSize(path)

        def wanted() -> Iterator[tuple[tuple[int, float, float], Any]]:
            # A broadcast may change its pixels' shape along with their number.
            codec = stream.codec_context
            shapes = {(codec.width, codec.height): stream.sample_aspect_ratio}
            for number, (time, frame) in enumerate(_timed(path, container, stream, fps, end)):
                size = frame.width, frame.height
                shape = float(shapes.setdefault(size, codec.sample_aspect_ratio) or 1)
                if time >= start - SLACK:
                    yield (number, time, shape), frame
                elif number == 0:  # so that a part has the pixels of the whole
                    fit(displayed(path, frame, shape))

        for (number, time, shape), frame in deinterlaced(wanted()):
            yield Frame(number, time, fit(displayed(path, frame, shape)))


def _timed(
    path: Path, container: Any, stream: Any, fps: float, end: float
) -> Iterator[tuple[float, Any]]:
    """Each frame that decodes before `end`, with its seconds from the first."""
    count, origin, time, damage, warned = 0, None, -1 / fps, None, False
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
        if time >= end - SLACK:
            return
        if damage and not warned:
            warnings.warn(
                f"{path}: it is damaged near {time:.2f} s ({damage}), so frames there are "
                "missing or spoilt",
                stacklevel=1,
            )
        damage, warned = None, warned or bool(damage)
        yield time, frame
        count += 1
    if count == 0:
        raise InputError(f"{path}: no frame can be decoded ({damage or 'the video is empty'})")
    # A cut that falls between two packets raises nothing.
    promised = _duration(container, stream)
    if not damage and promised and promised - time > max(_LAST_FRAME, 3 / fps):
        damage = f"they end at {time:.2f} s, and its header says {promised:.2f} s"
    if damage:
        warnings.warn(f"{path}: only its first {count} frames decode ({damage})", stacklevel=1)


def _frames_and_faults(container: Any, stream: Any) -> Iterator[Any]:
    """Each frame, or the error in its place: one bad packet need not cost the rest of a clip."""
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


def _duration(container: Any, stream: Any) -> float | None:
    """The least that the header can mean, since some formats give the end of a late clock."""
    start = max(0.0, float((stream.start_time or 0) * stream.time_base))
    if stream.duration:
        duration = float(stream.duration * stream.time_base)
    elif container.duration and len(container.streams) == 1:  # sound may outlast the pictures
        duration = container.duration / av.time_base
    else:
        return None
    return duration - start if duration > start else duration
