"""A picture of each person's joints against time.

OpenCV draws it, since Matplotlib takes as long over one as the pose model does over 20 frames.
"""

import math
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from tqdm import tqdm

from sepose.files import replacing
from sepose.motion.media.images import write_image
from sepose.motion.results.folder import PLOTS
from sepose.motion.skeleton import side_of, twins
from sepose.motion.track import Table

_SIZE = (1100, 650)
_LEFT, _RIGHT, _TOPS, _HEIGHT = 80, 920, (40, 335), 265  # of the two panels
_LEGEND, _LINE = 935, 21  # its left edge, and the height of each entry
_MAX_JOINTS = 26  # larger skeletons go on to the face and hands
_COLOURS = (  # BGR
    *((180, 119, 31), (14, 127, 255), (44, 160, 44), (40, 39, 214), (189, 103, 148)),
    *((75, 86, 140), (194, 119, 227), (127, 127, 127), (34, 189, 188), (207, 190, 23)),
    *((0, 0, 0), (120, 20, 20), (20, 80, 0), (90, 0, 130)),
)
_INK, _GRID = (40, 40, 40), (232, 232, 232)
_BITS = 4  # of a pixel's fractions


def plot_trajectories(table: Table, folder: Path) -> None:
    """Draw everybody who is in more than one frame. Left joints are dashed."""
    joints = table.skeleton[:_MAX_JOINTS]
    parts = [min(pair) for pair in enumerate(twins(joints))]  # twins share a colour
    colours = [_COLOURS[sorted(set(parts)).index(part) % len(_COLOURS)] for part in parts]
    dashed = np.array([side_of(joint) == "left" for joint in joints])
    blank = np.full((*_SIZE[::-1], 3), 255, np.uint8)
    heights = _TOPS[0] + _LINE * np.arange(len(joints))
    ends = np.array([_LEGEND, _LEGEND + 28])
    _draw_lines(blank, ends, np.tile(heights, (2, 1)), colours, dashed)
    for joint, height in zip(joints, heights, strict=True):
        _write(blank, joint, ends[1] + 6, height, (0, 0.5))
    _write(blank, "time (s)", (_LEFT + _RIGHT) / 2, _SIZE[1] - 6, (0.5, 1))
    for name, top in zip("xy", _TOPS, strict=True):
        _write(blank, f"{name} (pixels)", _LEFT, top - 4, (0, 1))
    for person, track in tqdm(table.tracks().items(), "Plots", delay=2):
        if len(track.times) < 2:
            continue
        image = blank.copy()
        times, points = _thinned(track.times, track.points[:, : len(joints)])
        across, columns = _scale(times, _LEFT, _RIGHT, 10)
        for label, column in columns.items():
            _write(image, label, column, _TOPS[1] + _HEIGHT + 4, (0.5, 0))
        for axis, top in enumerate(_TOPS):
            edges = (_HEIGHT, 0) if axis == 0 else (0, _HEIGHT)  # y grows down, as in the video
            up, rows = _scale(points[..., axis], *edges, 6)
            panel = image[top : top + _HEIGHT + 1, _LEFT : _RIGHT + 1]
            grid = np.full_like(panel, 255)
            grid[list(rows.values())] = grid[:, np.array([*columns.values()], int) - _LEFT] = _GRID
            _draw_lines(panel, across - _LEFT, up, colours, dashed)
            np.minimum(panel, grid, out=panel)
            panel[[0, -1]] = panel[:, [0, -1]] = _INK
            for label, row in rows.items():
                _write(image, label, _LEFT - 6, top + row, (1, 0.5))
        title = f"Person {person}{'' if table.marks is None else ', refined'}"
        _write(image, title, (_LEFT + _RIGHT) / 2, 8, (0.5, 0), 17)
        with replacing(folder / PLOTS / f"person_{person}.png") as partial:
            write_image(partial, image)


def _thinned(times: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A long track as the least and the most in each column of pixels, so that no spike is lost."""
    if len(times) <= 2 * (columns := _RIGHT - _LEFT):
        return times, points
    starts = np.linspace(0, len(times), columns, endpoint=False).astype(int)
    bounds = [bound.reduceat(points, starts) for bound in (np.fmin, np.fmax)]
    return times[starts].repeat(2), np.stack(bounds, 1).reshape(-1, *points.shape[1:])


def _scale(values: np.ndarray, first: int, last: int, most: int) -> tuple[np.ndarray, dict]:
    """The pixel of each value, from the least at `first`, and those of some round numbers."""
    low, high = (np.nan_to_num(bound.reduce(values, None)) for bound in (np.fmin, np.fmax))
    margin = 0.03 * (high - low) or 1 + abs(low) / 100
    low, high = low - margin, high + margin
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(power * n for n in (1, 2, 5, 10) if power * n * most >= high - low)
    ticks = step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)
    pixels, places = (np.interp(v, (low, high), (first, last)) for v in (values, ticks))
    return pixels, {f"{tick:.8g}": round(place) for tick, place in zip(ticks, places, strict=True)}


def _draw_lines(
    image: np.ndarray, across: np.ndarray, up: np.ndarray, colours: list, dashed: np.ndarray
) -> None:
    """(T,) and (T, K) pixels, on white. A line breaks at NaN."""
    for places in (np.flatnonzero(dashed), np.flatnonzero(~dashed)):
        for place in places:
            known = np.flatnonzero(~np.isnan(up[:, place]))
            line = np.round(np.c_[across[known], up[known, place]] * 2**_BITS).astype(np.int32)
            runs = np.split(line, np.flatnonzero(np.diff(known) > 1) + 1)
            cv2.polylines(image, runs, False, colours[place], 1, cv2.LINE_AA, _BITS)
        if dashed[places].any():
            np.maximum(image, _chequers(*image.shape[:2]), out=image)


@cache
def _chequers(height: int, width: int) -> np.ndarray:
    """White squares, which cut any line into dashes."""
    white = (np.indices((height, width)) // 5).sum(0) % 2
    return np.repeat(255 * white[..., None], 3, -1).astype(np.uint8)


def _write(
    image: np.ndarray, text: str, x: float, y: float, anchor: tuple[float, float], size: int = 13
) -> None:
    """`anchor` is the share of the text's width and height that lies before (x, y)."""
    shade = _lettering(text, size)
    left, top = np.maximum(np.subtract((x, y), np.multiply(anchor, shade.shape[::-1])), 0)
    part = image[int(top) :, int(left) :][: shade.shape[0], : shade.shape[1]]
    np.minimum(part, shade[: part.shape[0], : part.shape[1], None], out=part)


@lru_cache(256)
def _lettering(text: str, size: int) -> np.ndarray:
    font = font_of(size)
    picture = Image.new("L", (math.ceil(font.getlength(text)) + 1, round(1.25 * size)), 255)
    ImageDraw.Draw(picture).text((0, 0), text, _INK[0], font)
    return np.asarray(picture)


@cache
def font_of(size: int) -> ImageFont.FreeTypeFont:
    """Matplotlib's, which has accents, Greek and Cyrillic."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    fonts = Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf"
    return ImageFont.truetype(fonts / "DejaVuSans.ttf", size)
