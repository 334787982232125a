"""Made-up people whose events and angles are known, as pixels at 200 a metre with y down."""

import numpy as np
from scipy.spatial.transform import Rotation

from sepose.motion.analysis.body import Body
from sepose.motion.analysis.findings import examine
from sepose.motion.results.stored import Results
from sepose.motion.skeleton import ATHLETE_JOINTS, SIDES, Skeleton
from sepose.motion.track import Table

SCALE, BONE = 200, 0.43
HEIGHT = 2 * BONE / 0.491
ANKLE = 0.08  # metres above the floor


def figure(hip, ankles, direction=1):
    """(T, 23, 2) pixels from (T, 2) metres, with flat feet, and knees that reach them."""
    points = dict.fromkeys(ATHLETE_JOINTS, hip + np.array([0.05, 0.7]))
    for side, ankle in zip(SIDES, ankles, strict=True):
        reach = ankle - hip
        span = np.linalg.norm(reach, axis=1, keepdims=True)
        bend = np.sqrt(np.maximum(BONE**2 - span**2 / 4, 0)) * reach[:, ::-1] * [-1, 1] / span
        parts = {"hip": hip, "knee": hip + reach / 2 + bend, "ankle": ankle}
        for part, base, offset in (
            *(("heel", ankle, (-0.05, -ANKLE)), ("big_toe", ankle, (0.17, -ANKLE))),
            *(("shoulder", hip, (0, 0.504)), ("elbow", hip, (0, 0.2)), ("wrist", hip, (0.25, 0.2))),
        ):
            parts[part] = base + offset
        points |= {f"{side}_{part}": point for part, point in parts.items()}
    return np.stack(list(points.values()), 1) * [direction * SCALE, -SCALE] + [300, 450]


def stepping(times, stride=1.0, contacts=(0.6, 0.6), speed=1.0, treadmill=False, direction=1):
    """The left foot strikes at each whole `stride`, and the right half way between."""
    ankles = []
    for offset, contact in zip((0, 0.5), contacts, strict=True):
        count, phase = np.divmod(times / stride - offset, 1)
        swing = np.clip((phase * stride - contact) / (stride - contact), 0, 1)
        eased = (swing + swing**2 * (3 - 2 * swing)) / 2
        x = speed * (stride * (count + offset + eased) + contacts[0] / 2)
        ankles.append(np.column_stack([x, ANKLE + 0.1 * np.sin(np.pi * swing) ** 2]))
    bob = 0.02 * np.cos(4 * np.pi * (times - contacts[0] / 2) / stride)
    hip = np.column_stack([speed * times, 0.85 + (bob if contacts[0] > stride / 2 else -bob)])
    belt = np.outer(times, [speed * treadmill, 0])
    return figure(hip - belt, [ankle - belt for ankle in ankles], direction)


def jumping(times, take_off=1.0, flight=0.5, landing_height=0.0):
    """A push of 0.2 s, a free flight, and the same push backwards."""
    up = 9.81 * flight / 2 + landing_height / flight
    aloft = np.clip(times - take_off, 0, flight)
    rise = up * aloft - 9.81 * aloft**2 / 2
    before, after = (np.clip(t / 0.2, 0, 1) for t in (take_off - times, times - take_off - flight))
    sink = 0.1 * (up * before * (2 - before) + (9.81 * flight - up) * after * (2 - after))
    feet = np.column_stack([0 * times, ANKLE + rise])
    return figure(feet + np.column_stack([0 * times, 0.84 - sink]), [feet, feet])


def from_the_front(points):
    """The same heights, with the person's left on the picture's right."""
    widths = {"shoulder": 0.175, "elbow": 0.175, "wrist": 0.175}
    turned = points.copy()
    for k, joint in enumerate(ATHLETE_JOINTS):
        side, _, part = joint.partition("_")
        turned[:, k, 0] = 300 + SCALE * widths.get(part, 0.1) * {"left": 1, "right": -1}.get(
            side, 0
        )
    return turned


def solid(points):
    """(T, 23, 3) metres forward, up and to the right, from a side view that faces right."""
    flat = (points - [300, 450]) / [SCALE, -SCALE]
    return np.dstack([flat, (300 - from_the_front(points)[..., 0]) / SCALE])


def turned(metres, degrees):
    """About the vertical, by one angle or by one for each frame. At 90 they face the camera."""
    turns = Rotation.from_euler("y", -np.reshape(degrees, (-1, 1)), degrees=True).as_matrix()
    return metres @ turns.swapaxes(1, 2)


def filmed(metres, deep=False, distance=np.inf, roll=0):
    """Pixels from a camera 1.2 m up, with depths from the hips if `deep`."""
    seen = (metres - [0, 1.2, 0]) @ Rotation.from_euler("z", roll, degrees=True).as_matrix().T
    hips = seen[:, [joint.endswith("hip") for joint in ATHLETE_JOINTS], 2:].mean(1, keepdims=True)
    pixels = seen[..., :2] * [SCALE, -SCALE] / (1 - seen[..., 2:] / distance) + [960, 540]
    depths = (hips - seen[..., 2:]) * SCALE / (1 - hips / distance)
    return np.dstack([pixels, depths]) if deep else pixels


def squatting(depth):
    """The hips sink and go back by (T,) shares of a full squat."""
    feet = np.outer(1 + 0 * depth, [0, ANKLE])
    return figure(feet + np.array([0, 0.855]) - np.outer(depth, [0.2, 0.4]), [feet, feet])


def joint(points, name):
    return points[:, ATHLETE_JOINTS.index(name)]


def clock(seconds, fps=30):
    return np.arange(0.007, seconds, 1 / fps)


def body_of(times, points, joints=ATHLETE_JOINTS, size=None):
    return Body(times, joints, points[:, : len(joints)], size=size)


def examined(times, points, **facts):
    return examine(body_of(times, points, **facts), metres_a_pixel=1 / SCALE)


def save(folder, times, *people, joints=ATHLETE_JOINTS, marks=None, **record):
    points = np.stack(people, 1)[:, :, : len(joints)]
    frame_of, person_of = np.indices(points.shape[:2]).reshape(2, -1)
    poses = np.insert(points, 2, 0.9, -1).reshape(len(frame_of), len(joints), -1)
    table = Table(
        Skeleton.of(joints), np.arange(len(times)), times, frame_of, person_of, poses, marks
    )
    Results(table, folder, {"source": "clip.mp4", "joints": list(joints), **record}).write()
    return folder
