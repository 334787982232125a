"""Whether the camera moves, from a few glimpses of a video."""

from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from sepose.errors import InputError
from sepose.motion.analysis.signals import between
from sepose.motion.media.footage import glimpses
from sepose.motion.track import Table

_GLIMPSES, _GLIMPSE = 6, 0.3  # how many, and their seconds
_SIDE = 480  # pixels to which the longer side is scaled
_MOVED = 0.004  # of that side, within a glimpse
_FEWEST_CORNERS, _FAINTEST = 10, 1e-4


def camera_moves(
    video: Path, table: Table, folder_fps: float | None = None, capture_fps: float | None = None
) -> bool | None:
    """Whether the background shifts in two glimpses, at the table's times. None if unreadable."""
    start, end = table.times[[0, -1]]
    starts = np.linspace(start, end, min(_GLIMPSES, int((end - start) / _GLIMPSE)), False)
    if len(starts) < 2:
        return False  # too short to tell, and to have a speed
    shifts, times = [], table.times[table.frame_of]
    with suppress(InputError):
        for before, after in glimpses(video, starts.tolist(), _GLIMPSE, folder_fps, capture_fps):
            people = table.poses[between(times, before.time, after.time), :, :2]
            shifts.append(_background_shift(before.image, after.image, people))
    return sum(shift > _MOVED * _SIDE for shift in shifts) >= 2 if shifts else None


def _background_shift(before: np.ndarray, after: np.ndarray, people: np.ndarray) -> float:
    """Pixels moved by the stillest quarter of the corners that are away from (N, K, 2) people."""
    scale = _SIDE / max(before.shape)
    before, after = (
        cv2.resize(
            cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), None, None, scale, scale, cv2.INTER_AREA
        )
        for image in (before, after)
    )
    away = np.ones_like(before)
    for points in people[~np.isnan(people).all((1, 2))] * scale:
        low, high = np.nanmin(points, 0), np.nanmax(points, 0)
        margin = (high - low).max() / 5
        (left, top), (right, bottom) = np.clip([low - margin, high + margin], 0, _SIDE).astype(int)
        away[top:bottom, left:right] = 0
    # A bare wall has only the codec's noise, which must not pass for corners.
    away[cv2.cornerMinEigenVal(before, 3) < _FAINTEST] = 0
    corners = cv2.goodFeaturesToTrack(before, 200, 0.01, _SIDE / 24, mask=away)
    if corners is None:
        return 0
    moved, found, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, corners.copy(), maxLevel=4)
    shifts = np.linalg.norm(moved - corners, axis=-1)[found == 1]
    return float(np.percentile(shifts, 25)) if len(shifts) >= _FEWEST_CORNERS else 0
