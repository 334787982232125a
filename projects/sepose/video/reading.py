"""The frames of a video or of a folder of images, one at a time."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sepose.errors import InputError, blaming
from sepose.images import IMAGE_SUFFIXES, read_image


class Frame(NamedTuple):
    time: float  # seconds from the first frame
    image: np.ndarray  # upright BGR


@dataclass(frozen=True)
class Footage:
    """Frames that can be read once. `count` is a header's claim, fit only for a progress bar."""

    frames: Iterator[Frame]
    fps: float
    count: int | None


def open_footage(path: Path, folder_fps: float = 30.0) -> Footage:
    """Open a video, or a folder whose images are frames in the order of their numbers."""
    if path.is_dir():
        return _open_folder(path, folder_fps)
    if not path.is_file():
        raise InputError(f"{path}: no such video or folder")
    import av

    with blaming(path, "not a video that can be read"), av.open(str(path.resolve())) as container:
        if not container.streams.video:
            raise InputError(f"{path}: it has no video stream")
        stream = container.streams.video[0]
        fps = float(stream.average_rate or stream.guessed_rate or folder_fps)
        return Footage(_decode(path, fps), fps, stream.frames or None)


def _open_folder(folder: Path, fps: float) -> Footage:
    def natural_order(path: Path) -> list:
        parts = re.split(r"(\d+)", path.name.lower())
        return [int(part) if index % 2 else part for index, part in enumerate(parts)]

    images = [p for p in folder.iterdir() if p.suffix.lower() in IMAGE_SUFFIXES]
    paths = sorted((p for p in images if not p.name.startswith(".")), key=natural_order)
    if not paths:
        raise InputError(f"{folder}: it holds no images ({', '.join(IMAGE_SUFFIXES)})")
    _check_numbering(folder, paths)
    frames = (Frame(index / fps, read_image(path)) for index, path in enumerate(paths))
    return Footage(frames, fps, len(paths))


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


def _decode(path: Path, fps: float) -> Iterator[Frame]:
    import av

    count, start, damage = 0, None, None
    with av.open(str(path.resolve())) as container:
        try:
            for frame in container.decode(video=0):
                time = count / fps if frame.time is None else frame.time
                start = time if start is None else start
                image = np.rot90(frame.to_ndarray(format="bgr24"), round(frame.rotation / 90))
                yield Frame(time - start, np.ascontiguousarray(image))
                count += 1
        except av.FFmpegError as error:
            damage = error.strerror
    if count == 0:
        raise InputError(f"{path}: no frame can be decoded ({damage or 'the video is empty'})")
    if damage:
        warnings.warn(f"{path}: only its first {count} frames decode ({damage})", stacklevel=1)
