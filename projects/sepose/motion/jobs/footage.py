"""The passes over a run's video: for its flow, to draw on it, and to copy it for a browser."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tqdm import tqdm

from sepose.errors import MALFORMED, InputError, blaming
from sepose.motion.media.encoder import video_writer, within
from sepose.motion.media.frames import Footage, Frame
from sepose.motion.media.images import write_image
from sepose.motion.refining.flow import FlowGatherer
from sepose.motion.results import folder as names
from sepose.motion.results.overlay import draw_people
from sepose.motion.results.provenance import Provenance, State, without_paths
from sepose.motion.results.source import open_video
from sepose.motion.results.stored import Results
from sepose.motion.track import Poses

_PLAIN_SIDE = 1280


def gather_flow(results: Results, video: Path) -> np.ndarray:
    gatherer, footage = FlowGatherer(), open_video(video, results.record)
    for frame, people in frames_of(results, video, footage, "Optical flow"):
        gatherer.add(frame.number, frame.image, people)
    return gatherer.of(results.table)


def flow_if_possible(
    results: Results, video: Path | None, insist: bool = False
) -> tuple[np.ndarray | None, str]:
    """The flow, or else why a run that had a video must do without it."""
    problem = f"no video was found for {Path(results.record['source']).name}"
    if video:
        try:
            return gather_flow(results, video), ""
        except InputError as error:
            if insist:
                raise
            problem = without_paths(error, video.parent, results.folder)
    had_one = video or "imported" not in results.record
    return None, f"Refined without optical flow, since {problem}" if had_one else ""


def kept_flow(provenance: Provenance, table: str, results: Results) -> np.ndarray | None:
    """That of `table`, which lets a correction take effect quickly, and without the video."""
    kept, path = provenance.stages.get(names.FLOW), provenance.root / names.FLOW
    if not kept or kept.table != table or provenance.digests([names.FLOW]) != kept.files:
        return None
    if provenance.state(names.FLOW) is not State.CURRENT:
        return None
    with blaming(path, "it is damaged, so delete it", MALFORMED):
        flow = np.load(path)
    return flow if flow.shape == (*results.table.poses.shape[:2], 3) else None


def draw_overlay(results: Results, video: Path | None, folder: Path) -> None:
    if not video:
        raise InputError(f"{Path(results.record['source']).name} has moved or changed, or is gone")
    footage, start = open_video(video, results.record), None
    frames = frames_of(results, video, footage, "Overlay")
    drawn = ((f, draw_people(f.image, people, results.skeleton, f.number)) for f, people in frames)
    if footage.still:
        write_image(folder / names.OVERLAY_IMAGE, next(drawn)[1])
        return
    with video_writer(folder / names.OVERLAY_VIDEO, footage.fps) as add_picture:
        for frame, picture in drawn:
            start = frame.time if start is None else start
            add_picture(picture, frame.time - start)


def write_plain_video(results: Results, video: Path, path: Path) -> None:
    """The table's frames with nothing drawn on them, in a form that is quick to step through."""
    footage, start = open_video(video, results.record), None
    with video_writer(path, footage.fps, {"preset": "ultrafast", "g": "15"}, whole=True) as add:
        for frame, _ in frames_of(results, video, footage, "Video"):
            start = frame.time if start is None else start
            add(within(frame.image, _PLAIN_SIDE), frame.time - start)


def frames_of(
    results: Results, video: Path, footage: Footage, job: str
) -> Iterator[tuple[Frame, Poses]]:
    """Each of the table's frames with its people, unless `video` turns out to be another."""
    size, problem = results.record.get("size"), f"{video}: it is not the video of {results.folder}"
    rows = tqdm(results.table.frames(), job, len(results.table.numbers), unit="frame", delay=2)
    for index, (number, _, people) in enumerate(rows):
        frame = next((frame for frame in footage.frames if frame.number >= number), None)
        if frame is None or frame.number != number:
            raise InputError(f"{problem}, since it has no frame {number}")
        height, width = frame.image.shape[:2]
        if index == 0 and size and list(size) != [width, height]:
            raise InputError(f"{problem}, since it is {width}×{height}")
        yield frame, people
