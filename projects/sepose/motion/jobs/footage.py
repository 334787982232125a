"""The two passes that refining makes over a video: one for its flow, and one to draw on it."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tqdm import tqdm

from sepose.errors import InputError
from sepose.files import replacing
from sepose.motion.media.reading import Footage, Frame
from sepose.motion.media.writing import video_writer
from sepose.motion.refining.flow import FlowGatherer
from sepose.motion.results.deriving import Saved
from sepose.motion.results.overlay import draw_people
from sepose.motion.results.source import open_video
from sepose.motion.track import Poses


def gather_flow(saved: Saved, video: Path) -> np.ndarray:
    gatherer = FlowGatherer()
    for frame, people in _frames(saved, video, open_video(video, saved.record), "Optical flow"):
        gatherer.add(frame.number, frame.image, people)
    return gatherer.of(saved.table)


def draw_overlay(saved: Saved, video: Path, path: Path) -> None:
    footage = open_video(video, saved.record)
    start = None
    with replacing(path) as partial, video_writer(partial, footage.fps) as add_picture:
        for frame, people in _frames(saved, video, footage, "Overlay"):
            start = frame.time if start is None else start
            add_picture(
                draw_people(frame.image, people, saved.table.skeleton, frame.number),
                frame.time - start,
            )


def _frames(saved: Saved, video: Path, footage: Footage, job: str) -> Iterator[tuple[Frame, Poses]]:
    """Each of the table's frames with its people, unless `video` turns out to be another."""
    size, problem = saved.record.get("size"), f"{video}: it is not the video of {saved.folder}"
    rows = tqdm(saved.table.frames(), job, len(saved.table.numbers), unit="frame", delay=2)
    for index, (number, _, people) in enumerate(rows):
        frame = next((frame for frame in footage.frames if frame.number >= number), None)
        if frame is None or frame.number != number:
            raise InputError(f"{problem}, since it has no frame {number}")
        height, width = frame.image.shape[:2]
        if index == 0 and size and list(size) != [width, height]:
            raise InputError(f"{problem}, since it is {width}×{height}")
        yield frame, people
