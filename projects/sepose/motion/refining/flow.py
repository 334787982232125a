"""How the picture moved at each keypoint of a clip."""

import numpy as np

from sepose.motion.media.flow import sparse_flow
from sepose.motion.track import Poses, Table

_BODY = 300  # pixels to which a larger person is shrunk, so that a window stays about a limb wide
_MARGIN = 0.2  # body sizes round the keypoints
_WINDOW, _LEVELS = 11, 2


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
        flows = np.full((*table.poses.shape[:2], 3), np.nan, np.float32)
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
    region = np.concatenate([both.min((0, 1)) - _MARGIN * size, both.max((0, 1)) + _MARGIN * size])
    shrink = max(1, round(size / _BODY))
    flows[seen] = sparse_flow((before, after), both[0], both[1], region, shrink, _WINDOW, _LEVELS)
    return flows
