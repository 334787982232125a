"""How a person's keypoints moved between two frames, by Lucas and Kanade's optical flow."""

import cv2
import numpy as np

from sepose.motion.tracking import boxes

_REACH = 1.6  # the patch's side, over the box's
_PATCH = 256  # pixels, so that the window covers about the same share of any person
_WINDOW = (17, 17)
_ROUND_TRIP = 1.0  # patch pixels within which a point must come back
_LEAST_POINTS = 4


def follow(
    before: np.ndarray, after: np.ndarray, box: np.ndarray, keypoints: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """The body's (2,) movement and each of (K, 2) keypoints' own, or None if the flow fails."""
    reach = boxes.around(boxes.centre(box), _REACH * boxes.side(box))
    corners = np.clip(reach, 0, np.tile(after.shape[1::-1], 2)).astype(int)
    zoom = 1 / max(1, round(boxes.side(reach) / _PATCH))  # a whole factor shrinks far faster
    if boxes.size(corners).min() * zoom < 2:
        return None
    first, second = (_patch(image, corners, zoom) for image in (before, after))
    # Points halfway to the middle lie on the trunk, even where a limb's has missed it.
    points = np.concatenate([keypoints, (keypoints + np.median(keypoints, 0)) / 2])
    start = ((points - corners[:2]) * zoom).astype(np.float32)
    there, found, _ = cv2.calcOpticalFlowPyrLK(first, second, start, start.copy(), winSize=_WINDOW)
    back, kept, _ = cv2.calcOpticalFlowPyrLK(second, first, there, there.copy(), winSize=_WINDOW)
    good = np.hstack([found, kept]).all(1) & (np.hypot(*(back - start).T) < _ROUND_TRIP)
    if good.sum() < _LEAST_POINTS:
        return None
    moves = (there - start) / zoom
    body = np.median(moves[good], 0)
    return body, np.where(good[:, None], moves, body)[: len(keypoints)]


def _patch(image: np.ndarray, corners: np.ndarray, zoom: float) -> np.ndarray:
    grey = cv2.cvtColor(image[corners[1] : corners[3], corners[0] : corners[2]], cv2.COLOR_BGR2GRAY)
    return cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
