"""A side-on walker, as arrays and as a table."""

import numpy as np

from sepose.motion.skeleton import Skeleton
from sepose.motion.track import Table

PARTS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
JOINTS = ["nose", *(f"{side}_{part}" for part in PARTS for side in ("left", "right"))]
ARMS, LEGS = np.arange(1, 7).reshape(3, 2).T, np.arange(7, 13).reshape(3, 2).T
WRIST = JOINTS.index("left_wrist")


def walker(times, speed=120):
    """(T, 13, 2) pixels of somebody 300 tall, whose limbs cross twice a second."""
    points = np.zeros((len(times), 13, 2))
    for sign, arm, leg in zip((1, -1), ARMS, LEGS, strict=True):
        swing, lift = sign * np.sin(2 * np.pi * times), sign * np.cos(2 * np.pi * times)
        points[:, arm, 0] = -swing[:, None] * [4, 20, 40]
        points[:, leg, 0] = swing[:, None] * [4, 35, 60]
        points[:, arm, 1], points[:, leg, 1] = [40, 95, 145], [145, 220, 295]
        points[:, leg[2], 1] -= 6 * (1 + lift)
    points[..., 0] += 100 + speed * times[:, None]
    return points


def noisy(points, pixels=2):
    return points + np.random.default_rng(0).normal(0, pixels, points.shape)


def table_of(times, people, score=0.9):
    """`people` holds each one's (T, 13, 2) points, NaN where they are absent."""
    rows = [
        (frame, person, np.column_stack([points[frame], np.full(13, score)]))
        for frame in range(len(times))
        for person, points in sorted(people.items())
        if not np.isnan(points[frame]).all()
    ]
    return Table(
        Skeleton.of(JOINTS), np.arange(len(times)), times, *map(np.array, zip(*rows, strict=True))
    )


def only(points, start, stop=None):
    kept = np.full_like(points, np.nan)
    kept[start:stop] = points[start:stop]
    return kept
