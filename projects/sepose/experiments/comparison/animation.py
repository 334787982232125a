"""One person's keypoints under each model, as the box slides over a photo that stands still."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from sepose.evaluation.accuracy import labelled_joints
from sepose.evaluation.disturbances import (
    CURVE_SHIFTS,
    centre_and_size,
    crop_pixel_size,
    with_shift,
)
from sepose.experiments.shared.contenders import Contender
from sepose.motion.media.images import read_image

SIDE = 320  # of the square picture, whose pixels are the unit of everything below
_MARGIN = 1.2


@dataclass
class Frame:
    """What one model made of one shift."""

    shift: int
    crop: list[float]  # x, y, width and height
    joints: list[list[float]]
    bones: list[tuple[list[float], list[float], str]]  # two ends and a colour


@dataclass
class Animation:
    """A person's picture, and a list of frames for each model."""

    photo: str
    jpeg: bytes
    models: list[list[Frame]]


def animate_person(contenders: Sequence[Contender], index: int) -> Animation:
    """Run every model on the person at `index`, at `window` shifts of 0 to 8."""
    person = contenders[0].dataset.get_data_info(index)
    span = _MARGIN * max(
        crop_pixel_size(person, c.input_size) * c.input_size.max() for c in contenders
    )
    zoom = SIDE / span
    origin = centre_and_size(person)[0] - span / 2
    to_picture = np.column_stack([zoom * np.eye(2), -zoom * origin])
    picture = cv2.warpAffine(read_image(person["img_path"]), to_picture, (SIDE, SIDE))
    return Animation(
        Path(person["img_path"]).name,
        cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes(),
        [_frames(contender, person, origin, zoom) for contender in contenders],
    )


def _frames(contender: Contender, person: dict, origin: np.ndarray, zoom: float) -> list[Frame]:
    shifts = [0, *CURVE_SHIFTS]
    moved = [with_shift(person, (s, s), contender.input_size) for s in shifts]
    skeleton = contender.dataset.metainfo
    frames = []
    for shift, sample in zip(shifts, contender.predict(moved), strict=True):
        points = (sample["pred_instances"]["keypoints"][0, :, :2].astype(float) - origin) * zoom
        shown = labelled_joints(sample["gt_instances"]) & np.isfinite(points).all(1)
        size = sample["input_scale"] * zoom
        corner = (sample["input_center"] - origin) * zoom - size / 2
        joints = points.round(1).tolist()
        bones = [
            (joints[a], joints[b], "#{:02x}{:02x}{:02x}".format(*colour))
            for (a, b), colour in zip(
                skeleton["skeleton_links"], skeleton["skeleton_link_colors"], strict=True
            )
            if shown[a] and shown[b]
        ]
        crop = np.concatenate([corner, size]).astype(float).round(1).tolist()
        frames.append(Frame(shift, crop, points[shown].round(1).tolist(), bones))
    return frames
