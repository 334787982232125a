"""A rendered dataset in COCO's layout."""

import json
from pathlib import Path

import numpy as np
from tqdm import trange

from sepose.files import replacing
from sepose.motion.media.images import write_image
from sepose.motion.skeleton import COCO_JOINTS
from sepose.synthetic.camera import Camera, Pinhole
from sepose.synthetic.figure import Motion
from sepose.synthetic.render import draw_figure, random_backdrop, random_outfit

PHOTO_SIDE = 192


def render_photo(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A BGR photo of a figure that faces roughly toward the camera, and its (17, 2) joints."""
    pose = Motion(random).at(0)
    bearing, distance = random.uniform(-0.6, 0.6), random.uniform(3.6, 4.6)
    position = np.array([np.sin(bearing), random.uniform(0.15, 0.45), np.cos(bearing)]) * distance
    target = pose.joints["pelvis"] + random.uniform(-0.12, 0.12, 3)
    lens = Pinhole(1.35 * PHOTO_SIDE, (PHOTO_SIDE / 2, PHOTO_SIDE / 2))
    up = np.array([random.uniform(-0.2, 0.2), 1, 0])
    camera = Camera.looking(lens, position, target - position, up)
    image = random_backdrop(random, (PHOTO_SIDE, PHOTO_SIDE))
    draw_figure(image, pose, camera, random_outfit(random))
    return image, camera.project(pose.points(COCO_JOINTS))


def write_coco(root: Path, train: int, val: int, seed: int = 0) -> None:
    """Render `train` and `val` photos, of one figure each, under `root`."""
    for index, (split, count) in enumerate((("train2017", train), ("val2017", val))):
        random = np.random.default_rng([seed, index])
        (root / split).mkdir(parents=True, exist_ok=True)
        images, people = [], []
        for number in trange(1, count + 1, desc=f"Rendering {split}", delay=1):
            image, joints = render_photo(random)
            name = f"{number:012d}.jpg"
            write_image(root / split / name, image)
            images.append(
                {"id": number, "file_name": name, "width": PHOTO_SIDE, "height": PHOTO_SIDE}
            )
            people.append(_annotation(number, joints))
        category = {"id": 1, "name": "person", "keypoints": COCO_JOINTS}
        with replacing(root / "annotations" / f"person_keypoints_{split}.json") as partial:
            partial.write_text(
                json.dumps({"images": images, "annotations": people, "categories": [category]})
            )


def _annotation(number: int, joints: np.ndarray) -> dict:
    margin = 0.05 * np.ptp(joints, axis=0).max()  # for the flesh around the joints
    corner, size = joints.min(0) - margin, np.ptp(joints, axis=0) + 2 * margin
    return {
        "id": number,
        "image_id": number,
        "category_id": 1,
        "iscrowd": 0,
        "bbox": [*corner, *size],
        "area": 0.5 * size.prod(),
        "num_keypoints": len(joints),
        "keypoints": [value for x, y in joints.round(3) for value in (x, y, 2)],
    }
