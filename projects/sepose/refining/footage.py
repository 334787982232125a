"""The two passes that refining makes over a video: one for its flow, and one to draw on it."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tqdm import tqdm

from sepose.errors import InputError
from sepose.files import replacing
from sepose.media.reading import Footage, Frame
from sepose.media.writing import video_writer
from sepose.refining.flow import FlowGatherer
from sepose.results.deriving import Saved
from sepose.results.overlay import draw_people
from sepose.results.source import open_video
from sepose.results.table import Poses
from sepose.skeleton import usual_links


def gather_flow(saved: Saved, video: Path) -> np.ndarray:
    gatherer = FlowGatherer()
    for frame, people in _frames(saved, video, open_video(video, saved.record), "Optical flow"):
        gatherer.add(frame.number, frame.image, people)
    return gatherer.of(saved.table)


def draw_overlay(saved: Saved, video: Path, path: Path) -> None:
    joints, footage = saved.table.joints, open_video(video, saved.record)
    links = saved.record.get("links") or usual_links(joints)
    start = None
    with replacing(path) as partial, video_writer(partial, footage.fps) as add_picture:
        for frame, people in _frames(saved, video, footage, "Overlay"):
            start = frame.time if start is None else start
            add_picture(
                draw_people(frame.image, people, joints, links, frame.number), frame.time - start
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
