"""A picture as a player shows it: deinterlaced, in square pixels, upright, and not in HDR."""

import itertools
import math
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import av
import av.filter
import cv2
import numpy as np
from av.sidedata.sidedata import SideDataContainer

from sepose.motion.media.frames import require_size

Tag = TypeVar("Tag")
_LEVEL = math.sin(math.radians(1))  # FFmpeg, too, ignores a turn of under a degree
PQ, HLG = 16, 18  # codes for transfer curves, as FFmpeg and HEIF share them
_WHITE = 203  # nits
_KNEE = 0.75  # the share of white above which highlights are squeezed
_SIGNAL = np.arange(256) / 255
_BGR_TO_BT709 = np.array(
    [[1.1187, -0.1006, -0.0182], [-0.0083, 1.1329, -0.1246], [-0.0728, -0.5876, 1.6605]]
)
_ROOT_TO_GAMMA = np.round(255 * _SIGNAL ** (2 / 2.4)).astype(np.uint8)


def displayed(path: Path, frame: Any, pixel_shape: float) -> np.ndarray:
    """8-bit BGR. `pixel_shape` is a stored pixel's width over its height."""
    width = max(1, round(frame.width * pixel_shape))
    require_size(path, width, frame.height)
    image = tone_map(frame.to_ndarray(format="bgr24", width=width), frame.color_trc)
    # `frame.side_data` would make a reference cycle, which keeps the pixels in memory.
    side_data: Any = SideDataContainer(frame)  # type: ignore[call-arg]
    if (stored := side_data.get("DISPLAYMATRIX")) is not None:
        image = _turned(image, np.frombuffer(stored, np.int32).reshape(3, 3)[:2, :2].T)
    return np.ascontiguousarray(image)


def _turned(image: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`matrix` takes a stored (x, y) to a displayed one. Its scale is in the pixels' shape."""
    if np.linalg.det(matrix) == 0:
        return image
    matrix = matrix / np.linalg.norm(matrix, axis=0)
    if np.abs(matrix).min(1).max() > _LEVEL:
        size = image.shape[1::-1]
        centre = np.subtract(size, 1) / 2
        return cv2.warpAffine(image, np.column_stack([matrix, centre - matrix @ centre]), size)
    if abs(matrix[0, 1]) > abs(matrix[0, 0]):
        image, matrix = image.swapaxes(0, 1), matrix[:, ::-1]
    return image[:: round(matrix[1, 1]), :: round(matrix[0, 0])]


def deinterlaced(tagged: Iterable[tuple[Tag, Any]]) -> Iterator[tuple[Tag, Any]]:
    """The same frames. One that is marked as interlaced shows only its first field's moment."""
    for layout, run in itertools.groupby(tagged, lambda pair: _layout(pair[1])):
        graph, waiting = None, deque[Tag]()
        for tag, frame in run:
            if graph is None and not frame.interlaced_frame:
                yield tag, frame
                continue
            graph = graph or _deinterlacer(layout)
            waiting.append(tag)
            yield from ((waiting.popleft(), done) for done in _through(graph, frame))
        if graph:
            yield from ((waiting.popleft(), done) for done in _through(graph, None))


def _layout(frame: Any) -> str:
    return (
        f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1/90000:"
        f"colorspace={int(frame.colorspace)}:range={int(frame.color_range)}"
    )


def _deinterlacer(layout: str) -> Any:
    graph = av.filter.Graph()
    steps = ("buffer", layout), ("bwdif", "mode=send_frame:deint=interlaced"), ("buffersink", None)
    graph.link_nodes(*(graph.add(*step) for step in steps)).configure()
    return graph


def _through(graph: Any, frame: Any) -> Iterator[Any]:
    """What is ready, which is a frame behind until None ends the stream."""
    graph.push(frame)
    with suppress(av.BlockingIOError, av.EOFError):
        while True:
            yield graph.pull()


def tone_map(image: np.ndarray, curve: int | None) -> np.ndarray:
    """8-bit BGR in BT.709. It is the same image unless `curve` is PQ or HLG.

    FFmpeg's own mapping takes seconds to set up for each pass over a clip. These curves are those
    of ITU-R BT.2100, but HLG's system gamma is taken for each colour apart, to make each one table.
    """
    if curve not in (PQ, HLG):
        return image
    light = cv2.transform(cv2.LUT(image, _light(curve)), _BGR_TO_BT709)
    root = cv2.sqrt(np.maximum(light, 0, out=light), light)  # far quicker than another power
    return cv2.LUT(cv2.convertScaleAbs(root, alpha=255), _ROOT_TO_GAMMA)


@cache
def _light(curve: int) -> np.ndarray:
    """For each 8-bit signal, its share of an ordinary screen's white."""
    light = (_pq_nits(_SIGNAL) if curve == PQ else _hlg_nits(_SIGNAL)) / _WHITE
    excess = np.maximum(light - _KNEE, 0)
    return (light - excess**2 / (excess + 1 - _KNEE)).astype(np.float32)


def _pq_nits(signal: np.ndarray) -> np.ndarray:
    root = signal ** (1 / 78.84375)
    ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
    return 10_000 * ratio ** (16384 / 2610)


def _hlg_nits(signal: np.ndarray) -> np.ndarray:
    upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return 1000 * np.where(signal <= 0.5, signal**2 / 3, upper) ** 1.2
