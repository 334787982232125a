"""Drawing the figure as rows of balls, far to near, which works through any lens."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from sepose.synthetic.camera import Camera
from sepose.synthetic.figure import Pose

Outfit = dict[str, np.ndarray]

# From, to, the radius at each end in metres, and the material. {} is a side.
_LIMBS = (
    ("{}_hip", "{}_shoulder", 0.095, 0.075, "shirt"),
    ("pelvis", "spine", 0.11, 0.115, "shirt"),
    ("spine", "neck", 0.115, 0.06, "shirt"),
    ("{}_shoulder", "{}_elbow", 0.055, 0.045, "sleeves"),
    ("{}_elbow", "{}_wrist", 0.042, 0.034, "skin"),
    ("{}_wrist", "{}_wrist", 0.048, 0.048, "gloves"),
    ("{}_hip", "{}_knee", 0.085, 0.06, "shorts"),
    ("{}_knee", "{}_ankle", 0.055, 0.042, "skin"),
    ("{}_ankle", "{}_toe", 0.05, 0.04, "shoes"),
)
_HEAD = (
    ("head", "head", 0.105, 0.105, "skin"),
    ("nose", "nose", 0.02, 0.02, "lips"),
    ("{}_eye", "{}_eye", 0.018, 0.018, "eyes"),
    ("{}_ear", "{}_ear", 0.025, 0.025, "lips"),
)
_BALLS_PER_LIMB = 14
_RIM = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_SUBPIXEL_BITS = 4


def random_outfit(random: np.random.Generator) -> Outfit:
    """A BGR colour for each material."""
    outfit = {part: random.uniform(20, 255, 3) for part in ("shirt", "sleeves", "shorts", "shoes")}
    skin = np.array([150, 185, 240]) * random.uniform(0.55, 1.05)
    return outfit | {"skin": skin, "lips": skin * 0.7, "gloves": skin * 0 + 245, "eyes": skin * 0}


def random_backdrop(random: np.random.Generator, size: tuple[int, int]) -> np.ndarray:
    """A BGR image of `size` (width, height), with soft patches of dull colour."""
    patches = random.uniform(50, 150, (6, 6, 1)) + random.uniform(-30, 30, (6, 6, 3))
    return cv2.resize(patches.astype(np.uint8), size, interpolation=cv2.INTER_CUBIC)


def draw_figure(
    image: np.ndarray,
    pose: Pose,
    camera: Camera,
    outfit: Outfit,
    with_head: bool = True,
    shade: float = 0,
) -> None:
    """Paint over `image`. A camera worn on the head wants `with_head=False`.

    `shade` darkens what is further away, by that share for each metre.
    """
    balls = _balls(with_head)
    centres, radii = camera.local(balls.centres(pose)), balls.radii
    colours = np.array([outfit[name] for name in balls.materials]) * (1 - balls.along / 4)
    colours = colours * (1 - shade * (centres[:, 2:] - centres[:, 2].min()))
    distance = np.linalg.norm(centres, axis=1)
    across = np.cross(centres, [1e-3, 1, 0])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    along = np.cross(centres / distance[:, None], across)
    rims = np.cos(_RIM)[:, None] * across[:, None] + np.sin(_RIM)[:, None] * along[:, None]
    outlines = camera.lens.project(centres[:, None] + radii[:, None, None] * rims)
    outlines = np.round(outlines * 2**_SUBPIXEL_BITS).astype(np.int32)
    for ball in np.argsort(radii - distance):
        if distance[ball] > radii[ball]:
            colour = colours[ball].tolist()
            cv2.fillConvexPoly(image, outlines[ball], colour, cv2.LINE_AA, _SUBPIXEL_BITS)


def covered(pose: Pose, camera: Camera, joints: Sequence[str]) -> np.ndarray:
    """Which `joints` lie behind a part of the headless body, other than the limbs that they end."""
    balls = _balls(with_head=False)
    centres, points = camera.local(balls.centres(pose)), camera.local(pose.points(joints))
    distance = np.linalg.norm(points, axis=1, keepdims=True)
    nearest = points / distance @ centres.T  # how far along each joint's ray it passes each ball
    half_chord_squared = balls.radii**2 - (centres**2).sum(1) + nearest**2
    entry = nearest - np.sqrt(half_chord_squared.clip(min=0))
    own = (balls.ends == np.array(joints)[:, None, None]).any(2)
    return ((half_chord_squared > 0) & (entry > 0) & (entry < distance) & ~own).any(1)


class _Balls(NamedTuple):
    ends: np.ndarray  # (N, 2) names of the joints between which each lies
    along: np.ndarray  # (N, 1) its share of the way
    radii: np.ndarray
    materials: list[str]

    def centres(self, pose: Pose) -> np.ndarray:
        start, end = (np.array([pose.joints[n] for n in names]) for names in self.ends.T.tolist())
        return start + self.along * (end - start)


@cache
def _balls(with_head: bool) -> _Balls:
    rows = [
        ((start.format(side), end.format(side)), [along], first + along * (last - first), material)
        for start, end, first, last, material in _LIMBS + _HEAD * with_head
        for side in (("left", "right") if "{}" in start else ("",))
        for along in np.linspace(0, 1, 1 if start == end else _BALLS_PER_LIMB)
    ]
    ends, along, radii, materials = zip(*rows, strict=True)
    return _Balls(np.array(ends), np.array(along), np.array(radii), list(materials))
