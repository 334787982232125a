"""xR-EgoPose: its label files, their pairing with images, and a cache of that."""

import hashlib
import json
import logging
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.logging import print_log
from mmpose.registry import DATASETS
from platformdirs import user_cache_path
from tqdm import tqdm

from egostan.datasets.folders import child, find_child, is_whole_image, numbered_files
from egostan.datasets.windows import FrameSequence, FrameWindowDataset, has_pose
from egostan.ops.fisheye import XREGOPOSE_CAMERA
from sepose.datasets.skeletons import skeleton_metainfo
from sepose.errors import InputError
from sepose.files import replacing
from sepose.motion.skeleton import links_of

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


def read_label(path: Path) -> tuple[np.ndarray, np.ndarray, str, np.ndarray] | None:
    """(16, 2) pixels, (16, 3) metres, the action and what is hidden, or None for a bad file.

    `hidden`, which maps joints' names to true or false, is our addition. The rest are NaN.
    """
    try:
        label = json.loads(path.read_bytes())
        names = [joint["name"].rpartition(":")[2] for joint in label["joints"]]
        points = np.array([*label["pts2d_fisheye"], *label["pts3d_fisheye"]], np.float32)
        if points.shape != (5, len(names)):
            return None
        points = points.T[[names.index(joint) for joint in JOINTS]]
        action = action_of(label["action"])
        hidden = np.array([label.get("hidden", {}).get(joint) for joint in JOINTS], np.float32)
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None
    if hidden.ndim != 1 or not has_pose(points[:, 2:], ROOT):
        return None
    return points[:, :2], points[:, 2:] / 100, action, hidden


@DATASETS.register_module()
class XREgoPoseDataset(FrameWindowDataset):
    """One split of xR-EgoPose, as downloaded.

    Args:
        split: 'TrainSet', 'ValSet' or 'TestSet'.
        cache_dir: where to keep the index. By default, the user's cache folder.
        **options: as for `FrameWindowDataset`.
    """

    METAINFO = skeleton_metainfo("xregopose", JOINTS, links_of(PARENTS), lower_body=range(8, 16))
    ROOT_JOINT = ROOT
    UPRIGHT = ((0, 1, 0), (0, 0, -1), (-1, 0, 0))
    CAMERA = XREGOPOSE_CAMERA

    def __init__(self, split: str, cache_dir: str | None = None, **options: Any) -> None:
        self.split, self.cache_dir = split, cache_dir
        super().__init__(**options)

    def load_sequences(self) -> list[FrameSequence]:
        return index_split(child(Path(self.data_root), self.split), self.cache_dir)


INDEX_VERSION = 3
_ARRAYS = ("numbers", "files", "keypoints", "keypoints_3d", "actions", "hidden")
_Entry = dict[str, np.ndarray]


def index_split(split: Path, cache_dir: str | Path | None = None) -> list[FrameSequence]:
    """Every `<character>/<environment>/cam_down` of a split. Only changed ones are read again."""
    cameras = [find_child(place, "cam_down") for place in sorted(split.glob("*/*/"))]
    if not any(cameras):
        raise InputError(f"{split}: it has no <character>/<environment>/cam_down folder")
    name = hashlib.sha256(os.fsencode(split.resolve())).hexdigest()[:16]
    cache = Path(cache_dir or user_cache_path("sepose"), f"xregopose_{name}.npz")
    known, entries, sequences = _read_index(cache), {}, []
    for camera in tqdm(list(filter(None, cameras)), f"Indexing {split.name}", delay=3):
        images, labels = find_child(camera, "rgba"), find_child(camera, "json")
        key = _fingerprint(camera.relative_to(split), images, labels)
        entry = entries[key] = known.get(key) or _pair(images, labels)
        gaps = dict(zip(entry["gap_numbers"].tolist(), entry["gap_causes"].tolist(), strict=True))
        arrays: dict = {array: entry[array] for array in _ARRAYS}
        sequences.append(FrameSequence(images or camera, gaps=gaps, **arrays))
    if entries.keys() != known.keys():
        _write_index(cache, entries)
    return sequences


def _fingerprint(name: Path, *folders: Path | None) -> str:
    """Changes whenever a file is added, removed, renamed, resized or rewritten."""
    lines = [str(name)]
    for folder in filter(None, folders):
        for file in os.scandir(folder):
            try:
                status = file.stat()
                lines.append(f"{file.name} {status.st_size} {status.st_mtime_ns}")
            except OSError:  # such as a dangling link
                lines.append(file.name)
    return hashlib.sha256(os.fsencode("\n".join(sorted(lines)))).hexdigest()


def _pair(image_folder: Path | None, label_folder: Path | None) -> _Entry:
    images = numbered_files(image_folder, "png|jpe?g")
    labels = numbered_files(label_folder, "json")
    present = images.keys() | labels.keys()
    rows, gaps = [], {}
    for number in range(min(present | {1}), max(present, default=0) + 1):
        image, label = images.get(number), labels.get(number)
        if number not in present:
            gaps[number] = "neither file"
        elif not image_folder or number not in images:
            gaps[number] = "no image"
        elif not label_folder or number not in labels:
            gaps[number] = "no label"
        elif not image or not label:
            gaps[number] = "two different files"
        elif not is_whole_image(image_folder / image):
            gaps[number] = "an unreadable image"
        elif content := read_label(label_folder / label):
            rows.append((number, image, *content))
        else:
            gaps[number] = "an unreadable label"
    numbers, files, keypoints, poses, actions, hidden = ([r[i] for r in rows] for i in range(6))
    return {
        "numbers": np.array(numbers, int),
        "files": np.array(files, str),
        "keypoints": np.array(keypoints, np.float32).reshape(-1, len(JOINTS), 2),
        "keypoints_3d": np.array(poses, np.float32).reshape(-1, len(JOINTS), 3),
        "actions": np.array(actions, str),
        "hidden": np.array(hidden, np.float32).reshape(-1, len(JOINTS)),
        "gap_numbers": np.array(list(gaps), int),
        "gap_causes": np.array(list(gaps.values()), str),
    }


def _read_index(path: Path) -> dict[str, _Entry]:
    """The cached entries, or none if the file is absent, damaged or of another version."""
    fields = (*_ARRAYS, "gap_numbers", "gap_causes")
    try:
        with np.load(path, allow_pickle=False) as index:
            if index["version"] != INDEX_VERSION:
                return {}
            return {key: {f: index[f"{key}/{f}"] for f in fields} for key in index["keys"].tolist()}
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return {}


def _write_index(path: Path, entries: dict[str, _Entry]) -> None:
    arrays = {f"{key}/{f}": array for key, entry in entries.items() for f, array in entry.items()}
    try:
        with replacing(path) as partial:
            np.savez(partial, version=INDEX_VERSION, keys=list(entries), **arrays)
    except OSError as error:
        message = f"Cannot save the index, so the next run will build it again: {error}"
        print_log(message, "current", logging.WARNING)
