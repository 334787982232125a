"""Angles in the plane of the picture, in degrees. Each is zero for somebody standing upright."""

import numpy as np

from sepose.motion.analysis.body import Body, length
from sepose.motion.analysis.signals import median_of_known, turn_between
from sepose.motion.skeleton import SIDES

# Each angle, with the parts that it needs.
FROM_THE_SIDE = {
    "knee": ("hip", "knee", "ankle"),
    "hip": ("shoulder", "hip", "knee"),
    "ankle": ("knee", "ankle", "heel", "big_toe"),
    "shoulder": ("hip", "shoulder", "elbow"),
    "elbow": ("shoulder", "elbow", "wrist"),
    "thigh": ("hip", "knee"),
    "shank": ("knee", "ankle"),
    "trunk": ("shoulder", "hip"),
}
FROM_THE_FRONT = ("knee_valgus", "hip_abduction", "shoulder_abduction", "trunk_side_lean")
_KNEE = (-40, 170)  # no knee bends further, so a joint is misplaced
_DOWN = np.array([0, -1])


def angles(body: Body) -> dict[str, np.ndarray]:
    """(T,) degrees by name. NaN is where the view hides one, and one never seen is left out."""
    forward = np.where(body.side_on, body.facing, np.nan)
    leftward = np.where(body.face_on, np.sign(body.turn), np.nan)
    trunk = _unless_end_on(body, -body.trunk)  # like the limbs, it points down
    found: dict[str, np.ndarray] = {}
    for side, outward in zip(SIDES, (leftward, -leftward), strict=True):
        thigh, shank, foot, arm, forearm = (
            _unless_end_on(body, body.segment(side, *ends))
            for ends in (
                *(("hip", "knee"), ("knee", "ankle"), ("heel", "big_toe")),
                *(("shoulder", "elbow"), ("elbow", "wrist")),
            )
        )
        knee = forward * turn_between(shank, thigh)
        sided = {
            "knee": np.where((knee > _KNEE[0]) & (knee < _KNEE[1]), knee, np.nan),
            "hip": _past_straight(forward * turn_between(trunk, thigh)),
            "ankle": _past_straight(forward * turn_between(shank, foot)) - 90,
            "shoulder": _past_straight(forward * turn_between(trunk, arm), 120),
            "elbow": _past_straight(forward * turn_between(arm, forearm)),
            "thigh": forward * turn_between(_DOWN, thigh),
            "shank": forward * turn_between(shank, _DOWN),
            "knee_valgus": outward * turn_between(thigh, shank),
            "hip_abduction": outward * turn_between(trunk, thigh),
            "shoulder_abduction": _past_straight(outward * turn_between(trunk, arm)),
        }
        found |= {f"{side}_{name}": values for name, values in sided.items()}
    found["trunk"] = forward * turn_between(trunk, _DOWN)
    found["trunk_side_lean"] = leftward * turn_between(trunk, _DOWN)
    return {name: values for name, values in found.items() if not np.isnan(values).all()}


def _past_straight(degrees: np.ndarray, backwards: float = 90) -> np.ndarray:
    """Let an angle pass 180, as an arm overhead does, where it cannot be so far `backwards`."""
    return (degrees + backwards) % 360 - backwards


def _unless_end_on(body: Body, segment: np.ndarray) -> np.ndarray:
    """A segment that shows under half of its length points at the camera, and has no direction."""
    lengths = length(segment) / body.leg
    full = median_of_known(lengths[lengths >= median_of_known(lengths)])
    return np.where((lengths > full / 2)[:, None], segment, np.nan)
