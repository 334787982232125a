"""The encoder of videos that play in a browser."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

_TICK = Fraction(1, 90_000)
_BT709 = _LIMITED_RANGE = 1  # FFmpeg's codes
# In fragments, so that what was written plays even if the end never is.
_LAYOUT = {"movflags": "frag_keyframe+delay_moov+default_base_moof"}
_WHOLE = {"movflags": "faststart"}


@contextmanager
def video_writer(
    path: Path, fps: float, options: Mapping[str, str] | None = None, whole: bool = False
) -> Iterator[Callable[..., None]]:
    """Yield a function that appends a BGR frame to an H.264 file, sized by the first frame.

    It also takes the frame's time in seconds, which by default follows from `fps`. `options`
    are x264's. A `whole` file plays only once it is closed, but then in every app.
    """
    with av.open(str(path.resolve()), "w", options=_WHOLE if whole else _LAYOUT) as container:
        rate = Fraction(fps).limit_denominator(1001)
        options = {"preset": "superfast", "g": "60", **(options or {})}
        stream = container.add_stream("libx264", rate, options=options)
        stream.codec_context.pix_fmt, stream.codec_context.time_base = "yuv420p", _TICK
        for tag in ("colorspace", "color_primaries", "color_trc"):  # or each player would guess
            setattr(stream.codec_context, tag, _BT709)
        stream.codec_context.color_range = _LIMITED_RANGE
        count, tick = 0, -1

        def append(image: np.ndarray, time: float | None = None) -> None:
            nonlocal count, tick
            height, width = image.shape[:2]
            if height % 2 or width % 2:  # 4:2:0 colour needs even sides
                image = np.pad(image, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
            if count == 0:
                stream.codec_context.height, stream.codec_context.width = image.shape[:2]
            frame = av.VideoFrame.from_ndarray(image, format="bgr24").reformat(
                format="yuv420p", dst_colorspace="ITU709", dst_color_range=_LIMITED_RANGE
            )
            tick = max(tick + 1, round((count / rate if time is None else time) / _TICK))
            frame.pts, frame.time_base = tick, _TICK
            count += 1
            container.mux(stream.encode(frame))

        try:
            yield append
        finally:
            if count:
                container.mux(stream.encode())


def within(image: np.ndarray, longest: int, shortest: int = 0) -> np.ndarray:
    """`image`, resized if need be so that its longer side is between these."""
    side = max(image.shape[:2])
    scale = np.clip(side, shortest, longest) / side
    how = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return image if scale == 1 else cv2.resize(image, None, fx=scale, fy=scale, interpolation=how)
