"""How the picture moved at some points, by Lucas and Kanade's optical flow."""

from functools import partial

import cv2
import numpy as np

_ENOUGH = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)


def sparse_flow(
    images: tuple[np.ndarray, np.ndarray],
    points: np.ndarray,
    guesses: np.ndarray,
    region: np.ndarray,
    shrink: int,
    window: int,
    levels: int,
) -> np.ndarray:
    """(N, 3) x and y of each point's step, and how far the flow back misses it. NaN if it fails.

    Args:
        images: two BGR frames of one size.
        points, guesses: (N, 2) pixels in the first, and where the search begins in the second.
        region: the x1, y1, x2, y2 that is searched.
        shrink: by which that is shrunk first. A whole factor is far faster than any other.
        window, levels: the side of the patch that is matched, and the halvings to begin from.
    """
    flows = np.full((len(points), 3), np.nan, np.float32)
    low, high = np.clip(region.reshape(2, 2), 0, images[0].shape[1::-1]).astype(int)
    width, height = (high - low) // shrink
    if min(width, height) < 2:
        return flows
    part = np.s_[low[1] : low[1] + height * shrink, low[0] : low[0] + width * shrink]
    first, second = (
        cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA)
        for grey in (cv2.cvtColor(image[part], cv2.COLOR_BGR2GRAY) for image in images)
    )
    start, guess = ((np.stack([points, guesses]) - low + 0.5) / shrink - 0.5).astype(np.float32)
    match = partial(
        cv2.calcOpticalFlowPyrLK,
        winSize=(window, window),
        maxLevel=levels,
        criteria=_ENOUGH,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    there, found, _ = match(first, second, start, guess.copy())
    back, kept, _ = match(second, first, there, there + start - guess)
    good = np.hstack([found, kept]).all(1)
    flows[good] = shrink * np.column_stack([there - start, np.hypot(*(back - start).T)])[good]
    return flows
