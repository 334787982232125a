"""Whether the camera moves, from a few glimpses of a video."""

from pathlib import Path

import cv2
import numpy as np

_GLIMPSES, _GLIMPSE = 6, 0.3  # how many, and their seconds
_SIDE = 480  # pixels to which the longer side is scaled
_MOVED = 0.004  # of that side, within a glimpse
_FEWEST_CORNERS = 10


def camera_moves(video: Path, start: float, end: float) -> bool | None:
    """Whether the background shifts in two glimpses from `start` to `end`. None if unreadable."""
    capture = cv2.VideoCapture(str(video.resolve()))  # it seeks, so an hour costs no more
    apart = max(round(_GLIMPSE * capture.get(cv2.CAP_PROP_FPS)), 1)
    shifts = []
    for time in np.linspace(start, end, min(_GLIMPSES, int((end - start) / _GLIMPSE)), False):
        capture.set(cv2.CAP_PROP_POS_MSEC, 1000 * time)
        _, before = capture.read()
        for _ in range(apart - 1):
            capture.grab()
        read, after = capture.read()
        if read and before is not None:
            shifts.append(background_shift(_small(before), _small(after)))
    capture.release()
    return sum(shift > _MOVED * _SIDE for shift in shifts) >= 2 if shifts else None


def background_shift(before: np.ndarray, after: np.ndarray) -> float:
    """Pixels moved by the stillest quarter of the corners: people move some, and a camera all."""
    corners = cv2.goodFeaturesToTrack(before, 200, 0.01, _SIDE / 24)
    if corners is None:
        return 0
    moved, found, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, corners.copy(), maxLevel=4)
    shifts = np.linalg.norm(moved - corners, axis=-1)[found == 1]
    return float(np.percentile(shifts, 25)) if len(shifts) >= _FEWEST_CORNERS else 0


def _small(image: np.ndarray) -> np.ndarray:
    grey, scale = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), _SIDE / max(image.shape)
    return cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
