"""From the picture to the room: truer depths, a level floor, and metres."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from sepose.motion.analysis.body import Body
from sepose.motion.analysis.signals import (
    blurred,
    bridged,
    dot,
    length,
    mean_of_known,
    median_of_known,
    unit,
)
from sepose.motion.analysis.soundness import LEG_BONES, LEG_PARTS
from sepose.motion.analysis.steps import Pass
from sepose.motion.skeleton import SIDES

NEARER = 1.25  # times the size
_FOCAL = 0.8  # of the picture's longer side, as on a phone's main camera
_DEPTH_BLUR = 0.06  # seconds
# For the trunk, the thighs and the shanks: which share a length, and which of `_moved` they join.
_TWINS = ([0], [1, 2], [1, 2], [3, 4], [3, 4])
_ENDS = np.eye(6)[1:] - np.eye(6)[[0, 1, 1, 2, 3]]
_UNFOLDED, _SLACK = 75, 0.04  # the percentile of a bone's lengths that is true, and its play
# How far each may be off along x, y and z, and a bone's length, in units of a depth's error.
_LOOSENESS, _BONE_LOOSENESS = np.array([[0, 0, 1], [0.5, 0.5, 1], *[[0, 0, 1]] * 4]), 0.7
_ROLLS = (1, 10)  # degrees: less is noise, and more is a hill or stairs
_PARALLEL = 2  # degrees
_STRAIGHT, _UPRIGHT = 0.95, 0.8  # a leg's reach, and the cosine of the body's lean


def in_depth(body: Body) -> Body:
    """Undo perspective within the body, and move joints so that bones keep their lengths."""
    if not body.deep:
        return body
    space = body.space.copy()
    space[..., 2] = blurred(space[..., 2], _DEPTH_BLUR * body.fps) + 0 * space[..., 2]
    if body.size is not None:
        centre = mean_of_known(space[..., :2], 1)[:, None]
        nearness = np.clip(space[..., 2:] / (_FOCAL * max(body.size)), -0.3, 0.3)
        space[..., :2] -= (space[..., :2] - centre) * nearness
    for joints, shift in zip(_moved(body), _shifts(body.at(space)).swapaxes(0, 1), strict=True):
        space[:, joints] += shift[:, None]
    return body.at(space)


def _moved(body: Body) -> list[np.ndarray]:
    """The joints that move as one: all above the hips, the hips, each knee and each foot."""
    lower = [
        body.among(parts, [side]) for parts in (LEG_PARTS[:1], LEG_PARTS[1:]) for side in SIDES
    ]
    hips = body.among(["hip"])
    return [~np.any([hips, *lower], 0), hips, *lower]


def _shifts(body: Body) -> np.ndarray:
    """(T, 6, 3): one step of least squares toward the trunk's, thighs' and shanks' usual lengths.

    A model draws a folded body too small, chiefly in depth and by its hips, which it cannot see.
    """
    limbs = [body.segment(side, *ends) for ends in LEG_BONES for side in SIDES]
    bones = np.stack([-body.trunk, *limbs], 1)
    shares = length(bones) / body.leg[:, None]
    known = [shares[:, like][~np.isnan(shares[:, like])] for like in _TWINS]
    usual = np.array([np.percentile(own, _UNFOLDED) if own.size else np.nan for own in known])
    lack = usual - shares
    lack = np.nan_to_num(
        (lack - np.clip(lack, -_SLACK * usual, _SLACK * usual)) * body.leg[:, None]
    )
    slopes = (_ENDS[:, :, None] * np.nan_to_num(unit(bones))[:, :, None]).reshape(len(bones), 5, -1)
    gains = slopes * _LOOSENESS.ravel() ** 2
    stiffness = gains @ slopes.swapaxes(1, 2) + _BONE_LOOSENESS**2 * np.eye(5)
    return (np.linalg.solve(stiffness, lack[..., None]) * gains).sum(1).reshape(len(bones), 6, 3)


def roll_of(body: Body, passes: Sequence[Pass]) -> float:
    """Degrees by which the floor rises to the picture's right, or 0 where no walk shows that.

    A path that nears the camera slopes too, but then the feet's line and the hips' diverge.
    """
    hips, feet = body.middle("hip"), body.lowest("ankle")
    slopes = []
    for walk in passes:
        frames = body.frames_at(walk.passings)
        frames = frames[~np.isnan(hips[frames, 0] + feet[frames])]
        if len(frames) > 2 and np.ptp(hips[frames, 0]) > body.leg[frames[0]]:
            lines = np.polyfit(hips[frames, 0], np.transpose([hips[frames, 1], feet[frames]]), 1)
            degrees = np.degrees(np.arctan(lines[0]))
            slopes.append(degrees.mean() if np.ptp(degrees) < _PARALLEL else np.nan)
    roll = median_of_known(slopes)
    return roll if _ROLLS[0] < abs(roll) < _ROLLS[1] else 0.0


def levelling(body: Body, roll: float) -> np.ndarray:
    """The (3, 3) matrix that turns rows of `space` level.

    Somebody who stands straight is upright, so their lean toward the camera is its pitch.
    """
    line = unit(body.middle("shoulder") - body.middle("ankle"))
    straight = (body.reach.min(0) > _STRAIGHT) & (dot(unit(body.trunk), line) > _STRAIGHT)
    pitch = np.arcsin(np.nan_to_num(median_of_known(line[straight & (line[:, 1] > _UPRIGHT), 2])))
    return Rotation.from_euler("zx", [-np.radians(roll), -pitch]).as_matrix().T


def nearing(body: Body) -> float:
    """How many times larger the person is at their nearest than at their farthest."""
    farthest, nearest = np.percentile(body.leg, [5, 95])
    return nearest / farthest


def in_metres(body: Body, level: np.ndarray, leg_metres: float, walks: bool) -> np.ndarray:
    """(T, K, 3), with the floor at a height of 0."""
    space, usual = body.space.copy(), median_of_known(body.leg)
    travels = body.deep and walks and body.size is not None and nearing(body) > NEARER
    if travels and body.size is not None:  # and their size says how far away they are
        farther = usual / blurred(body.leg, body.fps / 2)
        centre = np.array([body.size[0] / 2, -body.size[1] / 2, 0])
        space = centre + (space - centre) * farther[:, None, None]
        space[..., 2] -= _FOCAL * max(body.size) * (farther[:, None] - 1)
    elif not walks:  # a model's depths are from the hips, but it is the feet that stay put
        space[..., 2] -= np.nan_to_num(bridged(body.middle("ankle")[:, 2:]))
    metres = space @ level * leg_metres / usual
    lowest, depth = np.fmin.reduce(metres[..., 1], 1), mean_of_known(metres[..., 2], 1)
    if not (seen := ~np.isnan(lowest)).any():
        return metres
    rise = np.polyfit(depth[seen], lowest[seen], 1)[0] * depth if travels else np.zeros(len(seen))
    metres[..., 1] -= rise[:, None] + np.percentile((lowest - rise)[seen], 10)
    return metres
