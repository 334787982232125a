"""Seen side-on, a heel or a toe may be found on the other leg's foot."""

from collections.abc import Sequence

import numpy as np

from sepose.motion.skeleton import SIDES

_REACH = {"heel": 0.45, "big_toe": 0.8}  # the furthest from the ankle, over the longest leg bone


def with_feet_on_their_legs(pose: np.ndarray, joints: Sequence[str]) -> np.ndarray:
    """A pose in which such a pair is exchanged, and such a single one scores 0."""
    parts = ("hip", "knee", "ankle", *_REACH)
    if not {f"{side}_{part}" for side in SIDES for part in parts} <= set(joints):
        return pose
    pairs = {part: [joints.index(f"{side}_{part}") for side in SIDES] for part in parts}
    legs = pose[[pairs["hip"], pairs["knee"], pairs["ankle"]], :2]
    pose, ankles = pose.copy(), legs[-1]
    bone = np.sort(np.linalg.norm(np.diff(legs, axis=0), axis=-1), axis=None)[-2]
    for part, reach in _REACH.items():
        places = np.array(pairs[part])
        own, other = (np.hypot(*(pose[places, :2] - a).T) for a in (ankles, ankles[::-1]))
        astray = (own > reach * bone) & (other < own)
        if astray.all():
            pose[places] = pose[places[::-1]]
        else:  # left at its ankle, where the next frame will then expect it
            pose[places[astray], :3] = np.column_stack([ankles, [0, 0]])[astray]
    return pose
