"""One person's skeleton, angles and counts, drawn on the frames of a video that is shared."""

import textwrap
from functools import cache

import numpy as np
from PIL import Image, ImageDraw

from sepose.errors import InputError
from sepose.motion.analysis.figures import ANGLES
from sepose.motion.report.subject import Subject
from sepose.motion.results.overlay import COLOURS, draw_skeleton
from sepose.motion.results.plots import font_of

# The table that lists each thing that is counted, and the moment at which it counts.
_COUNTS = {"steps": "strike", "jumps": "take_off", "repetitions": "end"}
_STILL_SHAPE = 3 / 4


def with_skeleton(image: np.ndarray, subject: Subject, place: int, scale: float) -> np.ndarray:
    """A copy of `image`, whose pixels are `scale` times as many across as the source's."""
    image, points = image.copy(), (subject.track.points[place] + 0.5) * scale - 0.5
    draw_skeleton(image, points, subject.analysis.results.skeleton, max(2, max(image.shape) // 450))
    return image


def with_caption(image: np.ndarray, subject: Subject, place: int, title: str) -> np.ndarray:
    """`image` above a band of the title, the counts so far, and the angles that are shown."""
    found, width = subject.found, image.shape[1]
    counted = {name: getattr(found, name) for name in _COUNTS if found.figures.get(name)}
    if "steps" in counted:  # of a walk and a run, only the longer is counted
        counted["steps"] = found.steps[found.steps["activity"] == found.steps["activity"].mode()[0]]
    counts = [
        f"{name.capitalize()}: {(table[_COUNTS[name]] <= _end_of(subject, place)).sum()}"
        for name, table in counted.items()
    ]
    size = max(min(width // 24, max(image.shape) // 32), 1)
    lines = *_wrapped(title, width, size), "    ".join(counts)
    rows = [[(line, "")] for line in lines if line]
    for angle in subject.shown:
        sides = subject.angles[angle].items()
        readings = [(f"{side} {_degrees(values[place])}".strip(), side) for side, values in sides]
        rows.append([(ANGLES[angle].label, ""), *readings])
    font, step = font_of(size), round(1.35 * size)
    band = Image.new("RGB", (width, step * len(rows) + size))
    pen = ImageDraw.Draw(band)
    for row, cells in enumerate(rows):
        for x, (text, side) in zip((0.7, 11.5, 17.5), cells, strict=False):
            pen.text((x * size, row * step + size / 2), text, COLOURS[side or None], font)
    return np.vstack([image, np.asarray(band)])


@cache
def _wrapped(title: str, width: int, size: int) -> list[str]:
    """Its lines in a caption of that `width`."""
    font = font_of(size)
    box = bytes(font.getmask("\uffff"))  # which stands for whatever the font lacks
    lacking = (c for c in dict.fromkeys(title) if not c.isspace() and bytes(font.getmask(c)) == box)
    if letters := "".join(lacking):
        raise InputError(f"--title: a video's font cannot show {letters!r}, though a page's can")
    tries = (textwrap.wrap(title, most) for most in range(200, 0, -1))
    room = width - 1.4 * size
    return next((lines for lines in tries if all(font.getlength(x) <= room for x in lines)), [])


def close_up(image: np.ndarray, subject: Subject, place: int, scale: float) -> np.ndarray:
    """The part of `image` round the person, upright in shape as far as the frame allows."""
    points = subject.track.points[place] * scale
    if np.isnan(points).all():
        return image
    low, high = np.nanmin(points, 0), np.nanmax(points, 0)
    frame, shape = np.array(image.shape[1::-1]), np.array([_STILL_SHAPE, 1])
    size = np.minimum(max(1.25 * ((high - low) / shape).max(), 16) * shape, frame)
    x, y = ((low + high - size) / 2).clip(0, frame - size).astype(int)
    return image[y : y + int(size[1]), x : x + int(size[0])]


def _end_of(subject: Subject, place: int) -> float:
    """The latest time that is nearer to this frame than to the next."""
    times = subject.found.times
    return times[place : place + 2].mean() if place + 1 < subject.measured.stop else np.inf


def _degrees(value: float) -> str:
    return "·" if np.isnan(value) else f"{round(value)}°".replace("-", "−")
