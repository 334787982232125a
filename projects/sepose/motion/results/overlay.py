"""People's skeletons and numbers, drawn on their frame."""

import cv2
import numpy as np

from sepose.motion.skeleton import Skeleton, side_of
from sepose.motion.track import Poses

# Blue and orange, which the colour-blind can tell apart too.
COLOURS = {"left": (255, 170, 40), "right": (0, 140, 255), None: (255, 255, 255)}
_FRACTION_BITS = 4  # or the drawing itself would jitter by a pixel
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def draw_people(
    image: np.ndarray, people: Poses, skeleton: Skeleton, frame_number: int | None = None
) -> np.ndarray:
    """A copy of `image`, with the left side of each person in blue and the right in orange."""
    image, width = image.copy(), max(1, round(min(image.shape[:2]) / 400))
    sides = list(map(side_of, skeleton))
    for person, pose in people.items():
        if not (seen := ~np.isnan(pose[:, 0])).any():
            continue
        draw_skeleton(image, pose, skeleton, width)
        x, top = np.median(pose[seen, 0]), pose[seen, 1].min()
        _write(image, str(person), (round(x), round(max(top - 8 * width, 14 * width))), width)
    x, y = 5 * width, 16 * width
    if frame_number is not None:
        x = _write(image, f"frame {frame_number}", (x, y), width)
    for side in ("left", "right"):
        x = _write(image, side, (x, y), width, side) if side in sides else x
    return image


def draw_skeleton(image: np.ndarray, pose: np.ndarray, skeleton: Skeleton, width: int) -> None:
    """In place, with lines of this `width`."""
    seen, sides = ~np.isnan(pose[:, 0]), list(map(side_of, skeleton))
    points = np.round(np.nan_to_num(pose[:, :2]) * 2**_FRACTION_BITS).astype(int).tolist()
    for a, b in skeleton.links:
        if seen[a] and seen[b]:
            across = {sides[a], sides[b]} == {"left", "right"}
            colour = COLOURS[None if across else sides[a] or sides[b]]
            cv2.line(image, points[a], points[b], colour, width, cv2.LINE_AA, _FRACTION_BITS)
    radius = (width + 1) << _FRACTION_BITS
    for joint in np.flatnonzero(seen):
        colour = COLOURS[sides[joint]]
        cv2.circle(image, points[joint], radius, colour, -1, cv2.LINE_AA, _FRACTION_BITS)


def _write(
    image: np.ndarray, text: str, corner: tuple[int, int], width: int, side: str | None = None
) -> int:
    """Write on black, and return the x at which the next word can start."""
    (across, up), below = cv2.getTextSize(text, _FONT, width / 2, width)
    x, y = corner
    cv2.rectangle(image, (x - width, y + below), (x + across + width, y - up - width), (0,), -1)
    cv2.putText(image, text, corner, _FONT, width / 2, COLOURS[side], width, cv2.LINE_AA)
    return x + across + 8 * width
