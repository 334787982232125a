"""People's skeletons and numbers, drawn on their frame."""

from collections.abc import Sequence

import cv2
import numpy as np

from sepose.results.table import Poses

_COLOURS = (
    (60, 220, 60),
    (0, 160, 255),
    (255, 160, 40),
    (220, 80, 255),
    (0, 240, 240),
    (80, 80, 255),
)
_FRACTION_BITS = 4  # or the drawing itself would jitter by a pixel


def draw_people(image: np.ndarray, people: Poses, links: Sequence[tuple[int, int]]) -> np.ndarray:
    """A copy of `image`, with a colour for each person."""
    image, width = image.copy(), max(1, round(min(image.shape[:2]) / 400))
    for person, pose in people.items():
        colour, seen = _COLOURS[person % len(_COLOURS)], ~np.isnan(pose[:, 0])
        points = np.round(np.nan_to_num(pose[:, :2]) * 2**_FRACTION_BITS).astype(int).tolist()
        for a, b in links:
            if seen[a] and seen[b]:
                cv2.line(image, points[a], points[b], colour, width, cv2.LINE_AA, _FRACTION_BITS)
        radius = (width + 1) << _FRACTION_BITS
        for joint in np.flatnonzero(seen):
            cv2.circle(image, points[joint], radius, (255,) * 3, -1, cv2.LINE_AA, _FRACTION_BITS)
        x, top = np.median(pose[seen, 0]), pose[seen, 1].min()
        corner = (round(x), round(max(top - 8 * width, 14 * width)))
        cv2.putText(image, str(person), corner, cv2.FONT_HERSHEY_SIMPLEX, width / 2, colour, width)
    return image
