"""Putting back the toes and heels that a model has drawn on the other foot."""

from collections.abc import Sequence

import numpy as np

from sepose.motion.refining.settings import Settings
from sepose.motion.skeleton import plain_name

_PARTS = ("heel", "big_toe", "small_toe")


def return_strays(
    points: np.ndarray, joints: Sequence[str], sizes: np.ndarray, settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    """(T, K, 2) points with each stray moved from the other ankle to its own, and which they were.

    A toe passes the other ankle in every step. So it is a stray only if it also lies on its twin,
    or its twin has strayed too.
    """
    names = list(map(plain_name, joints))
    pairs = {
        part: [names.index(f"left_{part}"), names.index(f"right_{part}")]
        for part in ("ankle", *_PARTS)
        if {f"left_{part}", f"right_{part}"} <= set(names)
    }
    moved, strays = points.copy(), np.zeros(points.shape[:2], bool)
    if "ankle" not in pairs:
        return moved, strays
    ankles = points[:, pairs.pop("ankle")]
    for pair in pairs.values():
        found = points[:, pair]
        own, other, twin = (
            np.linalg.norm(found - place, axis=-1) / sizes[:, None]
            for place in (ankles, ankles[:, ::-1], found[:, ::-1])
        )
        far = own > other + settings.nearer_ankle
        strays[:, pair] = far & (far[:, ::-1] | (twin < settings.same_spot))
        # Two strays are exchanged. One alone is taken to lie as the other foot's does.
        guesses = np.where(far[:, ::-1, None], found[:, ::-1], found + ankles - ankles[:, ::-1])
        moved[:, pair] = np.where(strays[:, pair, None], guesses, found)
    return moved, strays
