"""One file for a client: a page with its video inside, or a video with the figures drawn on it."""

import base64
import itertools
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from tqdm import tqdm

from sepose.errors import InputError
from sepose.files import replacing
from sepose.motion.jobs.footage import frames_of
from sepose.motion.jobs.workshop import Workshop
from sepose.motion.media.encoder import video_writer, within
from sepose.motion.media.footage import DEFAULT_FPS, open_footage
from sepose.motion.media.frames import Frame
from sepose.motion.report import drawing
from sepose.motion.report.pages import Film, Page, Sharing, Still, name_of, write_page
from sepose.motion.report.subject import Subject
from sepose.motion.results.source import open_video

MAX_PAGE_SECONDS = 600
_KILOBITS = 2000  # a second, at which a ten-second comparison's two videos are 8 MB of a page
_FOR_A_PAGE = {"preset": "veryfast", "crf": "25", "g": "30"}
_FOR_A_VIDEO = {"preset": "veryfast", "crf": "21"}
_PAGE_SIDE, _VIDEO_SIDE, _LEAST_SIDE, _STILL_SIDE = 960, 1920, 640, 480


def share(
    workshop: Workshop,
    output: Path,
    title: str | None = None,
    comments: Sequence[str] = (),
    person: int | None = None,
    angles: Sequence[str] = (),
) -> None:
    """Write one person's results, by default the main one's, as `output`'s suffix says."""
    analysis = workshop.examine()
    subjects = [s for s in Subject.everybody(analysis) if person in (None, s.person)]
    if not subjects:
        who = "nobody" if person is None else f"no person {person}"
        raise InputError(f"{workshop.root}: its analysis has {who}")
    subject = replace(subjects[0], chosen=list(dict.fromkeys(angles)))
    if unknown := [angle for angle in angles if angle not in subject.angles]:
        measured = ", ".join(subject.angles) or "none"
        raise InputError(f"{workshop.root}: {unknown[0]} was not measured. These were: {measured}")
    footage, as_video = _Footage(subject, workshop.video()), output.suffix.lower() == ".mp4"
    if not footage.source:
        problem = f"{workshop.root}: no video was found for {name_of(analysis)}"
        if as_video:
            raise InputError(f"{problem}. If it has moved, give --video")
        warnings.warn(f"{problem}, so the page has none", stacklevel=1)
    if as_video:
        with replacing(output) as partial, footage.writer(partial, _FOR_A_VIDEO) as add:
            for place, time, picture, _ in footage.pictures(_VIDEO_SIDE):
                add(drawing.with_caption(picture, subject, place, title or ""), time)
        return
    film, stills = footage.embedded()
    sharing = Sharing(title or Path(name_of(analysis)).stem, comments, stills)
    page = Page(analysis, [subject], film, sharing=sharing)
    comparison = workshop.comparison(analysis)
    if comparison and comparison.after.person == subject.person:
        places = comparison.partners()[subject.measured] - comparison.before.track.first
        source = Workshop(comparison.before.analysis.results.folder).video()
        earlier = _Footage(comparison.before, source, slice(places.min(), places.max() + 1))
        # The earlier one may take longer over the same cycles, but must not take more room.
        thrift = max(footage.seconds, 10) / max(earlier.seconds, footage.seconds, 10)
        page = replace(page, comparison=replace(comparison, after=subject))
        page = replace(page, earlier_film=earlier.embedded(thrift)[0] if film else None)
    write_page(output, page.html())


class _Footage:
    """The `places` of a subject in their video, or failing that in the overlay."""

    def __init__(self, subject: Subject, video: Path | None, places: slice | None = None) -> None:
        self._subject, self._video, self._results = subject, video, subject.analysis.results
        self.source = video or self._results.overlay
        self._places, first = places or subject.measured, subject.track.first
        self._frames = slice(first + int(self._places.start), first + int(self._places.stop))
        self.seconds = np.ptp(subject.found.times[self._places]) * subject.analysis.slowness

    def pictures(self, longest: int) -> Iterator[tuple[int, float, np.ndarray, float]]:
        """Each frame's place, its time from the first, its picture, and that picture's scale."""
        start, wanted = None, itertools.islice(self._read(), self._frames.start, self._frames.stop)
        for place, frame in enumerate(wanted, self._places.start):
            start = frame.time if start is None else start
            picture = within(frame.image, longest, _LEAST_SIDE)
            scale = picture.shape[1] / frame.image.shape[1]
            if self._video:
                picture = drawing.with_skeleton(picture, self._subject, place, scale)
            yield place, frame.time - start, picture, scale

    def embedded(self, thrift: float = 1) -> tuple[Film | None, list[Still]]:
        """For a page: the film, at that share of the usual bit rate, and stills of key moments."""
        if not self.source:
            return None, []
        if len(self._results.table.times) == 1:
            return Film(_as_jpeg(next(self.pictures(_VIDEO_SIDE))[2])), []
        if self.seconds > MAX_PAGE_SECONDS:
            raise InputError(
                f"{self._results.folder}: a page holds at most {MAX_PAGE_SECONDS // 60} minutes of "
                "video. Trim it in sepose review, or share it as an MP4"
            )
        stills, poster, moments = [], "", dict(self._subject.key_moments())
        rate = round(thrift * _KILOBITS)
        options = _FOR_A_PAGE | {"maxrate": f"{rate}k", "bufsize": f"{2 * rate}k"}
        with TemporaryDirectory() as scratch:
            with self.writer(path := Path(scratch, "video.mp4"), options) as add:
                for place, time, picture, scale in self.pictures(_PAGE_SIDE):
                    add(picture, time)
                    poster = poster or _as_jpeg(picture)
                    if place in moments:
                        still = drawing.close_up(picture, self._subject, place, scale)
                        address = _as_jpeg(within(still, _STILL_SIDE))
                        stills.append(Still(place, moments[place], address))
            return Film(_as_address("video/mp4", path.read_bytes()), self._frames, poster), stills

    def writer(self, path: Path, options: dict[str, str]) -> AbstractContextManager[Callable]:
        fps = self._results.record.get("fps") or DEFAULT_FPS
        return video_writer(path, fps, options, whole=True)

    def _read(self) -> Iterator[Frame]:
        if self._video:
            footage = open_video(self._video, self._results.record)
            return (frame for frame, _ in frames_of(self._results, self._video, footage, "Video"))
        assert self.source, "only a subject with a source is read"
        return iter(tqdm(open_footage(self.source).frames, "Video", self._frames.stop, delay=2))


def _as_jpeg(image: np.ndarray) -> str:
    _, data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 82])
    return _as_address("image/jpeg", data.tobytes())


def _as_address(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"
