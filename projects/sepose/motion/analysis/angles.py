"""Joint angles, in degrees. Each is zero for somebody standing upright.

With depth they are measured in the body's own planes. Without, they are those in the picture:
flexion from the side, and sideways angles from the front or the back.
"""

import numpy as np

from sepose.motion.analysis.body import Body
from sepose.motion.analysis.figures import ANGLES
from sepose.motion.analysis.signals import (
    dot,
    length,
    median_of_known,
    stretches,
    turn_between,
    unit,
    widened,
)
from sepose.motion.analysis.soundness import AROUND
from sepose.motion.skeleton import SIDES

# Beyond these no joint bends, so a keypoint is misplaced.
_POSSIBLE = {
    **{"knee": (-25, 170), "hip": (-70, 190), "ankle": (-80, 60), "elbow": (-40, 175)},
    **{"knee_valgus": (-45, 45), "hip_abduction": (-50, 120)},
}
# A segment may point anywhere, but not while a joint that it hangs from is misplaced.
_HANGS_FROM = {"thigh": ("hip",), "shank": ("hip", "knee")}
_LEAP = 100  # degrees from one frame to the next
_BONES = (
    *(("hip", "knee"), ("knee", "ankle"), ("heel", "big_toe")),
    *(("shoulder", "elbow"), ("elbow", "wrist")),
)
_RAISED = np.cos(np.radians(25))
_MOST_VALGUS = 12  # degrees of a knee's bend that may be sideways. The rest is a turned hip
_LEAK, _BENT, _SELDOM = 6, 0.95, 0.05  # degrees; of the leg's full reach; of the frames
_FLAT = 20  # degrees by which a sole on the floor may seem to tip
_FARTHER = 0.15  # leg lengths by which the floor may seem higher under the far foot
_STILL, _LOW = 0.15, 0.08  # leg lengths a second, and leg lengths


def angles(body: Body) -> dict[str, np.ndarray]:
    """(T,) degrees by name. NaN is where the view hides one, and one never seen is left out."""
    found = _in_space(body) if body.deep else _in_picture(body)
    for side in SIDES:
        found[f"{side}_ankle"] -= _pitch_when_flat(body, side)
    kept = {}
    for name, degrees in found.items():
        angle = name.removeprefix("left_").removeprefix("right_")
        if angle.startswith("shoulder"):
            degrees = _round_and_round(degrees)
        wrong = np.zeros(len(degrees), bool)
        for joint in _POSSIBLE.keys() & {angle, *_HANGS_FROM.get(angle, ())}:
            (least, most), bend = _POSSIBLE[joint], found[name.replace(angle, joint)]
            wrong |= widened((bend < least) | (bend > most), AROUND * body.fps)
        hidden = ANGLES[angle].sideways & ~body.oblique
        if angle == "shank" and not np.isnan(knee := found[name.replace(angle, "knee")]).all():
            hidden |= np.isnan(knee)  # only the rest of its leg can show it to be misplaced
        if not np.isnan(degrees := np.where(wrong | hidden, np.nan, degrees)).all():
            kept[name] = degrees
    return kept


def _in_space(body: Body) -> dict[str, np.ndarray]:
    down, hips, shoulders = -unit(body.trunk), body.leftward("hip"), body.leftward("shoulder")
    plumb = np.broadcast_to([0.0, -1, 0], down.shape)
    found: dict[str, np.ndarray] = {}
    for side, sign in zip(SIDES, (1, -1), strict=True):
        thigh, shank, foot, arm, forearm = (unit(body.segment(side, *ends)) for ends in _BONES)
        valgus = sign * (_out_of_plane(shank, hips) - _out_of_plane(thigh, hips))
        bend = _between(thigh, shank) ** 2 - np.minimum(np.abs(valgus), _MOST_VALGUS) ** 2
        bend = np.sqrt(np.maximum(bend, 0))
        # A hip that is turned far out lays a bent knee's plane on its side, but it is still bent.
        knee = _forward_of(shank, thigh, hips)
        bend = np.where((knee < 0) & (np.abs(valgus) < 2 * _MOST_VALGUS), -bend, bend)
        hip, hip_abduction = _swing(thigh, down, hips, sign, body.oblique)
        shoulder, shoulder_abduction = _swing(arm, down, shoulders, sign, body.oblique)
        ankle = _past_straight(_forward_of(shank, foot, hips)) - 90
        sided = {
            "knee": knee + body.obliqueness * (bend - knee),
            "hip": _past_straight(hip),
            "ankle": np.where(body.side_on, ankle, np.nan),
            "shoulder": _past_straight(shoulder, 120),
            "elbow": _between(arm, forearm),
            "thigh": _forward_of(plumb, thigh, hips),
            "shank": _forward_of(shank, plumb, hips),
            "knee_valgus": valgus,
            "hip_abduction": hip_abduction,
            "shoulder_abduction": _past_straight(shoulder_abduction),
        }
        found |= {f"{side}_{name}": values for name, values in sided.items()}
    level = unit(hips * [1, 0, 1])
    found["trunk"] = _forward_of(down, plumb, level)
    found["trunk_side_lean"] = _out_of_plane(-down, level)
    return found


def _between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.degrees(np.arccos(dot(first, second).clip(-1, 1)))


def _out_of_plane(bone: np.ndarray, normal: np.ndarray) -> np.ndarray:
    return 90 - _between(bone, normal)


def _forward_of(first: np.ndarray, second: np.ndarray, left: np.ndarray) -> np.ndarray:
    """From one bone to the other, seen along `left`. A hanging limb that swings forward gains."""
    first, second = (bone - dot(bone, left)[:, None] * left for bone in (first, second))
    return np.degrees(np.arctan2(dot(np.cross(second, first), left), dot(first, second)))


def _swing(
    limb: np.ndarray, down: np.ndarray, left: np.ndarray, sign: int, oblique: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Flexion and abduction. Overhead they look alike, so each raise is mainly one of the two.

    From the side, which gives no abduction, it is flexion, unless the limb points at the camera.
    """
    left = unit(left - dot(left, down)[:, None] * down)
    ahead, out, low = dot(limb, np.cross(down, left)), sign * dot(limb, left), dot(limb, down)
    sideways = np.zeros(len(limb), bool)
    for raised in stretches(~(low > _RAISED)):
        outward = np.nansum(np.abs(out[raised]) - np.abs(ahead[raised])) > 0
        sideways[raised] = outward and oblique[raised].mean() > 0.5
    forward = np.where(oblique | (np.hypot(ahead, low) > 0.5), np.arctan2(ahead, low), np.nan)
    flexion = np.where(sideways, np.arcsin(ahead.clip(-1, 1)), forward)
    abduction = np.where(sideways, np.arctan2(out, low), np.arcsin(out.clip(-1, 1)))
    return np.degrees(flexion), np.degrees(abduction)


def _in_picture(body: Body) -> dict[str, np.ndarray]:
    forward = np.where(body.side_on & ~body.turning, body.facing, np.nan)
    leftward = np.where(body.face_on & ~body.turning, np.sign(body.turn), np.nan)
    leftward *= np.nan if flexion_leaks(body) else 1
    trunk, plumb = _unless_end_on(body, -body.trunk), np.array([0, -1])
    found: dict[str, np.ndarray] = {}
    for side, outward in zip(SIDES, (leftward, -leftward), strict=True):
        thigh, shank, foot, arm, forearm = (
            _unless_end_on(body, body.segment(side, *ends)) for ends in _BONES
        )
        sided = {
            "knee": forward * turn_between(shank, thigh),
            "hip": _past_straight(forward * turn_between(trunk, thigh)),
            "ankle": _past_straight(forward * turn_between(shank, foot)) - 90,
            "shoulder": _past_straight(forward * turn_between(trunk, arm), 120),
            "elbow": _past_straight(forward * turn_between(arm, forearm)),
            "thigh": forward * turn_between(plumb, thigh),
            "shank": forward * turn_between(shank, plumb),
            "knee_valgus": outward * turn_between(thigh, shank),
            "hip_abduction": outward * turn_between(trunk, thigh),
            "shoulder_abduction": _past_straight(outward * turn_between(trunk, arm)),
        }
        found |= {f"{side}_{name}": values for name, values in sided.items()}
    found["trunk"] = forward * turn_between(trunk, plumb)
    found["trunk_side_lean"] = leftward * turn_between(trunk, plumb)
    return found


def flexion_leaks(body: Body) -> bool:
    """Whether a view from the front is too oblique for sideways angles without depth.

    Bent knees then both point the same way in the picture, where valgus would mirror them.
    """
    if body.deep or not (front := body.face_on & ~body.turning).any():
        return False
    bones = [[body.segment(side, *ends)[front, :2] for ends in _BONES[:2]] for side in SIDES]
    common = np.mean([turn_between(*leg) for leg in bones], 0)
    reach = body.reach.min(0)[front]
    bent = reach < _BENT * np.fmax.reduce(reach)
    return bool((np.abs(common) > np.where(bent, _LEAK, 2 * _LEAK)).mean() > _SELDOM)


def _pitch_when_flat(body: Body, side: str) -> float:
    """The heel's and the toe's keypoints are not level, so a flat foot seems to tip by this."""
    heel, toe = (body.solid(f"{side}_{part}") for part in ("heel", "big_toe"))
    pitch = _out_of_plane(unit(toe - heel), np.array([0, 1, 0]))
    still = (np.abs(body.velocity(np.column_stack([heel[:, 1], toe[:, 1]]))) < _STILL).all(1)
    above = (heel[:, 1] - body.lowest("heel")) / body.leg
    above -= min(np.fmin.reduce(above), _FARTHER)
    flat = still & (above < _LOW) & (np.abs(pitch) < _FLAT)
    flat &= body.deep | body.side_on
    if not flat.sum() > _SELDOM * (~np.isnan(pitch)).sum():
        return 0
    return median_of_known(pitch[flat])


def _past_straight(degrees: np.ndarray, backwards: float = 90) -> np.ndarray:
    """Let an angle pass 180, as an arm overhead does, where it cannot be so far `backwards`."""
    return (degrees + backwards) % 360 - backwards


def _round_and_round(degrees: np.ndarray) -> np.ndarray:
    """Let an arm that circles count on past a whole turn. After a gap it starts afresh."""
    leaps = np.abs(_past_straight(np.diff(degrees, prepend=np.nan), 180)) > _LEAP
    degrees = np.where(leaps, np.nan, degrees)
    for seen in stretches(~np.isnan(degrees)):
        degrees[seen] = np.unwrap(degrees[seen], period=360)
    return degrees


def _unless_end_on(body: Body, segment: np.ndarray) -> np.ndarray:
    """A segment that shows under half of its length points at the camera, and has no direction."""
    lengths = length(segment) / body.leg
    full = median_of_known(lengths[lengths >= median_of_known(lengths)])
    return np.where((lengths > full / 2)[:, None], segment[:, :2], np.nan)
