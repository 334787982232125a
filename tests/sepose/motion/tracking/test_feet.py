import numpy as np

from sepose.motion.skeleton import ATHLETE_JOINTS
from sepose.motion.tracking.feet import with_feet_on_their_legs

LEGS = {"hip": (0, 0), "knee": (20, 40), "ankle": (35, 80), "heel": (33, 86), "big_toe": (50, 86)}
TOES = [ATHLETE_JOINTS.index(f"{side}_big_toe") for side in ("left", "right")]


def stride():
    pose = np.ones((23, 3))
    for part, (x, y) in LEGS.items():
        pose[ATHLETE_JOINTS.index(f"left_{part}"), :2] = x, y
        pose[ATHLETE_JOINTS.index(f"right_{part}"), :2] = x - 2 * min(x, 35), y
    return pose


def test_toes_on_each_others_feet_are_exchanged():
    crossed = stride()
    crossed[TOES] = crossed[TOES[::-1]]
    for pose in (stride(), crossed):
        assert (with_feet_on_their_legs(pose, ATHLETE_JOINTS) == stride()).all()


def test_a_second_toe_on_one_foot_is_not_seen():
    pose = stride()
    pose[TOES[1]] = pose[TOES[0]]
    assert with_feet_on_their_legs(pose, ATHLETE_JOINTS)[TOES, 2].tolist() == [1, 0]
