"""Making two (J, 3) poses comparable."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation


def procrustes(pose: np.ndarray, target: np.ndarray, scale: bool = True) -> np.ndarray:
    """Move, turn and, with `scale`, resize `pose` to fit `target` best. It is never mirrored."""
    centred, centre = pose - pose.mean(0), target.mean(0)
    turned = Rotation.align_vectors(target - centre, centred)[0].apply(centred)
    size = (turned * (target - centre)).sum() / max((centred**2).sum(), 1e-12) if scale else 1
    return size * turned + centre


def with_bone_lengths(
    pose: np.ndarray, parents: Sequence[int], lengths: Sequence[float]
) -> np.ndarray:
    """Rebuild `pose` from joint 0 outward, keeping each bone's direction but not its length."""
    rebuilt = pose.copy()
    for joint, length in enumerate(lengths, start=1):
        bone = pose[joint] - pose[parents[joint]]
        rebuilt[joint] = rebuilt[parents[joint]] + bone * length / max(np.linalg.norm(bone), 1e-12)
    return rebuilt
