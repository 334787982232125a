"""Which keypoints are unsound: at the picture's edge, hidden, or stretching a bone."""

import numpy as np

from sepose.motion.analysis.body import Body
from sepose.motion.analysis.signals import length, median_of_known, widened
from sepose.motion.skeleton import SIDES

LEG_PARTS = ("knee", "ankle", "heel", "big_toe", "small_toe")
LEG_BONES = (("hip", "knee"), ("knee", "ankle"))
_EDGE, _LEAVING = 0.02, 0.3  # leg lengths from the edge, of a joint and of the hips
_STRETCH = 1.3  # times its usual length, or that much under it
_UNSURE = 0.7  # of the usual score
AROUND = 0.05  # seconds on either side, into which smoothing spreads a fault
# Each bone, and the joints that are in doubt when it is.
_BONES = {
    ("hip", "knee"): LEG_PARTS,
    ("knee", "ankle"): LEG_PARTS[1:],
    ("ankle", "big_toe"): LEG_PARTS[2:],
    ("shoulder", "elbow"): ("elbow", "wrist"),
    ("elbow", "wrist"): ("wrist",),
}


def at_the_edge(body: Body) -> np.ndarray:
    """(T, K). A model draws a joint that is beyond the picture at its edge, or on its twin."""
    if body.size is None:
        return np.zeros(body.points.shape[:2], bool)
    pixels, hips = body.points[..., :2], body.middle("hip")[:, 0]
    inside = np.minimum(pixels, np.subtract(body.size, 1) - pixels).min(-1) / body.leg[:, None]
    leaving = np.minimum(hips, body.size[0] - 1 - hips) / body.leg < _LEAVING
    return (inside < _EDGE) | leaving[:, None]


def hidden(body: Body) -> np.ndarray:
    """(T, K): those of which the model is much less sure than it usually is of this person."""
    if body.scores is None:
        return np.zeros(body.points.shape[:2], bool)
    return widened(body.scores < _UNSURE * median_of_known(body.scores), AROUND * body.fps)


def stretches_of(body: Body, start: str, end: str) -> np.ndarray:
    """(2, T): that bone's length on each side, over its usual one."""
    lengths = np.array([length(body.segment(side, start, end)) for side in SIDES]) / body.leg
    shown = lengths if body.deep else lengths[:, body.side_on]
    return lengths / max(median_of_known(shown), 1e-9)


def out_of_shape(body: Body) -> np.ndarray:
    """(T, K). A bone that points at the camera seems short, even with depth."""
    doubtful = np.zeros(body.points.shape[:2], bool)
    for (start, end), parts in _BONES.items():
        # Arms and feet turn out of the plane of a side view, and their depth is poorly seen.
        loose = "ankle" not in parts
        most = _STRETCH ** (1 + loose)
        least = np.where(body.side_on & (not loose), 1 / _STRETCH, body.deep / _STRETCH**2)
        for side, shares in zip(SIDES, stretches_of(body, start, end), strict=True):
            wrong = (shares > most) | (shares < least)
            doubtful |= np.outer(widened(wrong, AROUND * body.fps), body.among(parts, [side]))
    return doubtful
