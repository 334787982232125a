"""Rendered sequences in xR-EgoPose's layout."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from tqdm import trange

from egostan.datasets.xregopose_labels import JOINTS
from egostan.ops.fisheye import XREGOPOSE_CAMERA
from egostan.synthetic.headset import Headset
from sepose.motion.media.images import write_image

_FIGURE_JOINTS = (
    *("head", "neck"),
    *(f"{side}_{part}" for side in ("left", "right") for part in ("shoulder", "elbow", "wrist")),
    *(f"{side}_{part}" for side in ("left", "right") for part in ("hip", "knee", "ankle", "toe")),
)
_CLIPS = ("Boxing_mixamo_com", "upper_stretching", "walking")  # names only: all motion is random


def write_xregopose(
    root: Path, characters: Mapping[str, int], frames: int, zoom: float = 0.15, seed: int = 0
) -> None:
    """Render `frames` frames of each character, with as many in each split as `characters` says."""
    headset = Headset(XREGOPOSE_CAMERA, zoom, ahead_is_up=False)
    for split, count in characters.items():
        for index in trange(count, desc=f"Rendering {split}", delay=1):
            name = f"figure_{index:03d}"
            folder = root / split / name / "env_001" / "cam_down"
            for part in ("rgba", "json"):
                (folder / part).mkdir(parents=True, exist_ok=True)
            random = np.random.default_rng([seed, index, *split.encode()])
            for number, (image, pose) in enumerate(headset.film(random, _FIGURE_JOINTS, frames), 1):
                write_image(folder / "rgba" / f"{name}.rgba.{number:06d}.png", image)
                label = {
                    "action": _CLIPS[index % len(_CLIPS)],
                    "joints": [{"name": f"mixamorig:{joint}"} for joint in JOINTS],
                    "pts2d_fisheye": XREGOPOSE_CAMERA.project(pose).T.round(3).tolist(),
                    "pts3d_fisheye": (100 * pose).T.round(3).tolist(),
                }
                (folder / "json" / f"{name}_{number:06d}.json").write_text(json.dumps(label))
