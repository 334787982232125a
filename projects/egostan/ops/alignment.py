"""Making two (J, 3) poses comparable."""

from collections.abc import Sequence

import numpy as np


def procrustes(pose: np.ndarray, target: np.ndarray, scale: bool = True) -> np.ndarray:
    """Move, turn and, with `scale`, resize `pose` to fit `target` best. It is never mirrored."""
    centred, centre = pose - pose.mean(0), target.mean(0)
    left, strengths, right = np.linalg.svd(centred.T @ (target - centre))
    signs = np.array([1, 1, np.sign(np.linalg.det(left @ right))])
    size = (strengths * signs).sum() / max((centred**2).sum(), 1e-12) if scale else 1
    return size * centred @ (left * signs) @ right + centre


def with_bone_lengths(
    pose: np.ndarray, parents: Sequence[int], lengths: Sequence[float]
) -> np.ndarray:
    """Rebuild `pose` from joint 0 outward, keeping each bone's direction but not its length."""
    rebuilt = pose.copy()
    for joint, length in enumerate(lengths, start=1):
        bone = pose[joint] - pose[parents[joint]]
        rebuilt[joint] = rebuilt[parents[joint]] + bone * length / max(np.linalg.norm(bone), 1e-12)
    return rebuilt
