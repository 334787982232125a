"""Rendered sequences in xR-EgoPose's layout."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from tqdm import trange

from egostan.datasets.xregopose import JOINTS
from egostan.ops.fisheye import XREGOPOSE_CAMERA
from egostan.synthetic.headset import FPS, Headset, Shot
from sepose.files import replacing
from sepose.motion.media.images import write_image
from sepose.synthetic.figure import FREE, Style

FIGURE_JOINTS = (
    *("head", "neck"),
    *(f"{side}_{part}" for side in ("left", "right") for part in ("shoulder", "elbow", "wrist")),
    *(f"{side}_{part}" for side in ("left", "right") for part in ("hip", "knee", "ankle", "toe")),
)
LIMB_JOINTS = (3, 4, 6, 7, 9, 10, 11, 13, 14, 15)
"""Those that are labelled hidden or seen. The rest lie within the head and trunk."""
ZOOM = 0.15

_UPRIGHT = ((-8, 8), (-20, 20), (-12, 12))
MOTIONS = {
    "Arm_Gesture": FREE,
    "walking": Style(
        {
            "spine": _UPRIGHT,
            "shoulder": ((-45, 35), (-15, 15), (5, 25)),
            "elbow": ((-70, 0), (0, 0), (0, 0)),
            "hip": ((-55, 15), (-10, 10), (0, 15)),
            "knee": ((0, 55), (0, 0), (0, 0)),
        },
        hertz=(0.6, 1.0),
        in_step={"left_hip": 0, "right_hip": 0.5, "left_knee": -0.25, "right_knee": 0.25}
        | {"left_shoulder": 0.5, "right_shoulder": 0},
    ),
    "Boxing": Style(
        {
            "shoulder": ((-80, -15), (-40, 10), (0, 35)),
            "elbow": ((-100, -10), (0, 0), (0, 0)),
            "hip": ((-45, -10), (-10, 10), (5, 25)),
            "knee": ((5, 45), (0, 0), (0, 0)),
        },
        hertz=(0.4, 1.0),
    ),
    "upper_stretching": Style(
        {
            "spine": ((-8, 15), (-35, 35), (-20, 20)),
            "shoulder": ((-100, 55), (-30, 30), (-15, 120)),
            "elbow": ((-90, 0), (0, 0), (0, 0)),
            "hip": ((-30, -5), (-10, 10), (5, 25)),
            "knee": ((0, 25), (0, 0), (0, 0)),
        },
        hertz=(0.3, 0.8),
    ),
    "lower_stretching": Style(  # crouching
        {
            "spine": ((0, 25), (-15, 15), (-10, 10)),
            "shoulder": ((-60, 20), (-25, 25), (5, 50)),
            "hip": ((-90, -10), (-15, 15), (3, 30)),
            "knee": ((0, 110), (0, 0), (0, 0)),
        },
        hertz=(0.4, 0.9),
        in_step={"left_hip": 0, "right_hip": 0, "left_knee": 0.5, "right_knee": 0.5},
    ),
}
"""Five kinds of movement, under the names of xR-EgoPose's clips. They hide limbs for a moment."""
MOTIONS_FPS = 15  # half of xR-EgoPose's, of whose frames table 11 uses only every other
_FREE_CLIPS = dict.fromkeys(("Boxing_mixamo_com", "upper_stretching", "walking"), FREE)


def write_xregopose(
    root: Path,
    characters: Mapping[str, int],
    frames: int,
    clips: Mapping[str, Style] = _FREE_CLIPS,
    fps: float = FPS,
    keep: bool = False,
) -> None:
    """Render `frames` frames of each character, with as many in each split as `characters` says.

    The characters take the `clips` in turn. With `keep`, those that are there already stay.
    """
    headset = Headset(XREGOPOSE_CAMERA, ZOOM, ahead_is_up=False, fps=fps)
    for split, count in characters.items():
        for index in trange(count, desc=f"Rendering {split}", delay=1):
            name, clip = f"figure_{index:03d}", list(clips)[index % len(clips)]
            folder = root / split / name / "env_001" / "cam_down"
            labels = [folder / "json" / f"{name}_{n + 1:06d}.json" for n in range(frames)]
            if keep and labels[-1].exists():
                continue
            (folder / "rgba").mkdir(parents=True, exist_ok=True)
            random = np.random.default_rng([0, index, *split.encode()])
            for n, shot in enumerate(headset.film(random, FIGURE_JOINTS, frames, clips[clip])):
                write_image(folder / "rgba" / f"{name}.rgba.{n + 1:06d}.png", shot.image)
                with replacing(labels[n]) as partial:
                    partial.write_text(json.dumps(_label(shot, clip)))


def _label(shot: Shot, clip: str) -> dict:
    return {
        "action": clip,
        "joints": [{"name": f"mixamorig:{joint}"} for joint in JOINTS],
        "pts2d_fisheye": XREGOPOSE_CAMERA.project(shot.pose).T.round(3).tolist(),
        "pts3d_fisheye": (100 * shot.pose).T.round(3).tolist(),
        "hidden": {JOINTS[joint]: bool(shot.hidden[joint]) for joint in LIMB_JOINTS},
    }
