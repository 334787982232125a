"""How the picture moved at each keypoint, by Lucas and Kanade's optical flow."""

from typing import Any

import cv2
import numpy as np

from sepose.motion.track import Poses, Table

_BODY = 300  # pixels to which a larger person is shrunk, so that a window stays about a limb wide
_MARGIN = 0.2  # body sizes round the keypoints
_SEARCH: dict[str, Any] = {
    "winSize": (11, 11),
    "maxLevel": 2,
    "criteria": (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03),
    "flags": cv2.OPTFLOW_USE_INITIAL_FLOW,
}


class FlowGatherer:
    """Takes a video's frames in order, with their people, and holds only the last image."""

    def __init__(self) -> None:
        self._last: tuple[int, np.ndarray, Poses] | None = None
        self._flows: dict[tuple[int, int], np.ndarray] = {}

    def add(self, number: int, image: np.ndarray, people: Poses) -> None:
        """`image` is BGR, and must not be drawn on afterwards."""
        if self._last and self._last[0] == number - 1 and self._last[1].shape == image.shape:
            _, before, earlier = self._last
            for person in earlier.keys() & people.keys():
                points = earlier[person][:, :2], people[person][:, :2]
                self._flows[number - 1, person] = flow_at(before, image, *points)
        self._last = number, image, people

    def of(self, table: Table) -> np.ndarray:
        """(R, K, 3) `flow_at` each of a table's rows, toward the next frame."""
        flows = np.full(table.poses.shape, np.nan, np.float32)
        keys = zip(table.numbers[table.frame_of].tolist(), table.person_of.tolist(), strict=True)
        for row, key in enumerate(keys):
            flows[row] = self._flows.get(key, np.nan)
        return flows


def flow_at(
    before: np.ndarray, after: np.ndarray, points: np.ndarray, next_points: np.ndarray
) -> np.ndarray:
    """For (K, 2) points, (K, 3) x and y of the step, and how far the flow back misses its start.

    The search begins at `next_points`, or it would lose a fast limb to the still background.
    """
    flows = np.full((len(points), 3), np.nan, np.float32)
    seen = np.flatnonzero(~np.isnan(points[:, 0] + next_points[:, 0]))
    if len(seen) < 2:
        return flows
    both = np.stack([points[seen], next_points[seen]])
    size = np.hypot(*np.ptp(both[0], axis=0))
    low, high = both.min((0, 1)) - _MARGIN * size, both.max((0, 1)) + _MARGIN * size
    low, high = np.clip([low, high], 0, after.shape[1::-1]).astype(int)
    shrink = max(1, round(size / _BODY))  # a whole factor is far faster
    width, height = (high - low) // shrink
    if min(width, height) < 2:
        return flows
    window = np.s_[low[1] : low[1] + height * shrink, low[0] : low[0] + width * shrink]
    first, second = (
        cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA)
        for grey in (cv2.cvtColor(image[window], cv2.COLOR_BGR2GRAY) for image in (before, after))
    )
    start, guess = ((both - low + 0.5) / shrink - 0.5).astype(np.float32)
    there, found, _ = cv2.calcOpticalFlowPyrLK(first, second, start, guess.copy(), **_SEARCH)
    back, kept, _ = cv2.calcOpticalFlowPyrLK(second, first, there, there + start - guess, **_SEARCH)
    good = np.hstack([found, kept]).all(1)
    flows[seen[good]] = shrink * np.column_stack([there - start, np.hypot(*(back - start).T)])[good]
    return flows
