"""xR-EgoPose's joints, actions and label files."""

import json
from pathlib import Path

import numpy as np

from egostan.datasets.windows import has_pose

JOINTS = (
    *(
        "Head",
        "Neck",
        "LeftArm",
        "LeftForeArm",
        "LeftHand",
        "RightArm",
        "RightForeArm",
        "RightHand",
    ),
    *("LeftUpLeg", "LeftLeg", "LeftFoot", "LeftToeBase"),
    *("RightUpLeg", "RightLeg", "RightFoot", "RightToeBase"),
)
ROOT = JOINTS.index("Neck")
PARENTS = (1, 1, 1, 2, 3, 1, 5, 6, 2, 8, 9, 10, 5, 12, 13, 14)

_CLIPS = {
    "Gesticuling": "Angry_Gesture Arm_Gesture Counting__1_ Crazy_Gesture Fist_Pump Hand_Raising "
    "Happy_Hand_Gesture Opening_A_Lid Pointing Standing_Arguing Taking_Punch Taunt_Gesture "
    "Two_Hand_Spell_Casting Waving_Gesture",
    "Reacting": "Angry_Point Beckoning Clapping Dismissing_Gesture Loser Pain_Gesture "
    "Pointing_Gesture Rallying Rejected Rifle_Punch Strong_Gesture Surprised Terrified",
    "Greeting": "Hands_Forward_Gesture Quick_Formal_Bow Shake_Fist Shaking_Hands_2 "
    "Standing_Greeting",
    "Talking": "Agreeing Happy Insult No Plotting Reaching_Out Standing_Arguing__1_ Talking",
    "UpperStretching": "Counting Standing_1H_Magic_Attack_01 Standing_2H_Cast_Spell_01 "
    "Standing_Thumbs_Up Thinking Tpose_Take_001 upper_stretching",
    "Gaming": "Baseball_Umpire Boxing Charge Dribble Golf_Putt_Failure Golf_Putt_Failure__1_ "
    "Golf_Putt_Victory Golf_Putt_Victory__1_ Revealing_Dice Shooting_Gun",
    "LowerStretching": "Sitting_Disapproval Sitting_Thumbs_Up lower_stretching",
    "Patting": "Patting Petting Petting_Animal",
    "Walking": "Weight_Shift_Gesture anim_Clip1 walking",
}
ACTION_OF_CLIP = {clip: action for action, clips in _CLIPS.items() for clip in clips.split()}


def action_of(clip: str) -> str:
    """The group in which the paper reports an animation clip."""
    return ACTION_OF_CLIP.get(clip.partition("_mixamo_com")[0], "Unknown")


def read_label(path: Path) -> tuple[np.ndarray, np.ndarray, str] | None:
    """(16, 2) pixels, (16, 3) metres and the action, or None if the file is unusable."""
    try:
        label = json.loads(path.read_bytes())
        names = [joint["name"].rpartition(":")[2] for joint in label["joints"]]
        points = np.array([*label["pts2d_fisheye"], *label["pts3d_fisheye"]], np.float32)
        if points.shape != (5, len(names)):
            return None
        points = points.T[[names.index(joint) for joint in JOINTS]]
        action = action_of(label["action"])
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None
    return (points[:, :2], points[:, 2:] / 100, action) if has_pose(points[:, 2:], ROOT) else None
