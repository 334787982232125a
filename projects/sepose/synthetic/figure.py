"""The figure's 3D skeleton and how it moves. Metres; x to its left, y up, z ahead of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

Range = tuple[float, float]
Turns = Mapping[str, tuple[Range, Range, Range]]

# Joint: (parent, offset from it at rest). The right side mirrors the left.
_MIDDLE = {
    "pelvis": (None, (0, 0.95, 0)),
    "spine": ("pelvis", (0, 0.22, 0)),
    "neck": ("spine", (0, 0.30, 0)),
    "head": ("neck", (0, 0.15, 0.01)),
    "nose": ("head", (0, -0.01, 0.115)),
}
_LEFT = {
    "eye": ("head", (0.045, 0.03, 0.09)),
    "ear": ("head", (0.105, 0, 0)),
    "shoulder": ("spine", (0.19, 0.25, 0)),
    "elbow": ("shoulder", (0, -0.29, 0)),
    "wrist": ("elbow", (0, -0.26, 0)),
    "hip": ("pelvis", (0.10, -0.03, 0)),
    "knee": ("hip", (0, -0.43, 0)),
    "ankle": ("knee", (0, -0.42, 0)),
    "toe": ("ankle", (0, -0.04, 0.16)),
}
# Degrees through which a joint turns about x, y and z.
_TURNS: Turns = {
    "pelvis": ((-8, 8), (-20, 20), (-8, 8)),
    "spine": ((-8, 22), (-20, 20), (-12, 12)),
    "neck": ((-8, 8), (-15, 15), (-6, 6)),
    "shoulder": ((-85, 30), (-25, 25), (5, 100)),
    "elbow": ((-120, 0), (0, 0), (0, 0)),
    "hip": ((-65, 20), (-10, 10), (-3, 30)),
    "knee": ((0, 80), (0, 0), (0, 0)),
}
STRIDE_SECONDS, _STRIDE_METRES = 1.1, 1.38
_PEAKS = (0.15, 0.62, 0.73)  # shares of a stride: the knee gives, the foot pushes, the knee lifts


@dataclass(frozen=True)
class _Joint:
    parent: str | None
    offset: np.ndarray
    turns: np.ndarray  # (3, 2)


def _skeleton(ranges: Turns) -> dict[str, _Joint]:
    def turns(name: str) -> np.ndarray:
        return np.array(ranges.get(name, np.zeros((3, 2))), float)

    joints = {name: _Joint(p, np.array(o), turns(name)) for name, (p, o) in _MIDDLE.items()}
    for side, sign in (("left", 1), ("right", -1)):
        for name, (parent, offset) in _LEFT.items():
            joints[f"{side}_{name}"] = _Joint(
                parent if parent in _MIDDLE else f"{side}_{parent}",
                np.array(offset) * (sign, 1, 1),
                turns(name) * [[1], [sign], [sign]],
            )
    return joints


_SKELETON = _skeleton(_TURNS)


@dataclass(frozen=True)
class Pose:
    """Where each joint is, and how the head is turned (a 3×3 matrix)."""

    joints: dict[str, np.ndarray]
    head_rotation: np.ndarray

    def points(self, names: Sequence[str]) -> np.ndarray:
        """(len(names), 3) positions."""
        return np.stack([self.joints[name] for name in names])


@dataclass(frozen=True)
class Style:
    """A kind of movement.

    Attributes:
        turns: ranges in place of the usual ones.
        hertz: the range of the rates at which joints swing.
        in_step: joints that swing about x at one shared rate, each ahead by this share of a cycle.
    """

    turns: Turns = field(default_factory=dict)
    hertz: Range = (0.1, 0.6)
    in_step: Mapping[str, float] = field(default_factory=dict)


FREE = Style()


class Motion:
    """A smooth, random movement on the spot, in which every joint swings at its own rate."""

    def __init__(self, random: np.random.Generator, style: Style = FREE) -> None:
        joints = _skeleton({**_TURNS, **style.turns})
        self.low, self.high = np.stack([j.turns for j in joints.values()]).transpose(2, 0, 1)
        self.hertz = random.uniform(*style.hertz, self.low.shape)
        self.start = random.uniform(0, 2 * np.pi, self.low.shape)
        for name, lead in style.in_step.items():  # they follow the pelvis
            row = list(joints).index(name)
            self.hertz[row, 0] = self.hertz[0, 0]
            self.start[row, 0] = self.start[0, 0] + 2 * np.pi * lead + random.normal(0, 0.4)

    def at(self, seconds: float) -> Pose:
        swing = (1 + np.sin(self.start + 2 * np.pi * self.hertz * seconds)) / 2
        return _posed(self.low + swing * (self.high - self.low))


def walking(seconds: float) -> Pose:
    """An even walk straight ahead, whose left heel strikes at the start of each stride."""
    turns = {name: np.zeros(3) for name in _SKELETON}
    for side, lag, outward in (("left", 0, 1), ("right", 0.5, -1)):
        phase = (seconds / STRIDE_SECONDS + lag) % 1
        swing = np.cos(2 * np.pi * (phase + 0.04))
        loading, push, lift = (np.exp(4 * np.cos(2 * np.pi * (phase - at)) - 4) for at in _PEAKS)
        turns[f"{side}_hip"][0] = -7 - 21 * swing
        turns[f"{side}_knee"][0] = 2 + 12 * loading + 60 * lift
        turns[f"{side}_ankle"][0] = 20 * push - 5
        turns[f"{side}_shoulder"][::2] = 22 * swing, 6 * outward
        turns[f"{side}_elbow"][0] = 12 * swing - 28
    pose = _posed(np.array(list(turns.values())))
    lowest = min(place[1] for place in pose.joints.values())
    move = np.array([0, 0.04 - lowest, _STRIDE_METRES * seconds / STRIDE_SECONDS])
    return Pose({name: place + move for name, place in pose.joints.items()}, pose.head_rotation)


def _posed(degrees: np.ndarray) -> Pose:
    """From each joint's turn about x, y and z."""
    turns = Rotation.from_euler("yxz", degrees[:, [1, 0, 2]], degrees=True)
    places, frames = {}, {}
    for (name, joint), turn in zip(_SKELETON.items(), turns.as_matrix(), strict=True):
        if joint.parent is None:
            places[name], frames[name] = joint.offset, turn
        else:
            places[name] = places[joint.parent] + frames[joint.parent] @ joint.offset
            frames[name] = frames[joint.parent] @ turn
    return Pose(places, frames["head"])
