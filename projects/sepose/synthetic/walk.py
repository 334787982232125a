"""A side view of the figure as it walks across a room."""

from pathlib import Path

import cv2
import numpy as np

from sepose.files import replacing
from sepose.motion.media.encoder import video_writer
from sepose.synthetic.camera import Camera, Pinhole
from sepose.synthetic.figure import Pose, walking
from sepose.synthetic.render import draw_figure

HEIGHT = 1.72  # metres
FIRST_BOX = (35, 85, 195, 390)
SIZE, FPS, FRAMES = (960, 432), 30, 105
CAMERA = Camera.looking(
    Pinhole(1400, (SIZE[0] / 2, SIZE[1] / 2)),
    position=np.array([-8, 1.5, 2.2]),
    ahead=np.array([8, -0.55, 0]),
    up=np.array([0, 1.0, 0]),
)
_OUTFIT = {
    **{"shirt": (90, 90, 230), "sleeves": (70, 70, 190), "shorts": (150, 190, 235)},
    **{"skin": (150, 190, 250), "gloves": (150, 190, 250), "lips": (95, 115, 165)},
    **{"shoes": (140, 90, 60), "eyes": (0, 0, 0)},
}


def render_walk(seconds: float) -> tuple[np.ndarray, Pose]:
    """The BGR frame at that time, and the pose in it."""
    image, pose = np.full((*SIZE[::-1], 3), (225, 228, 230), np.uint8), walking(seconds)
    cv2.rectangle(image, (0, round(0.72 * SIZE[1])), SIZE, (150, 170, 160), -1)
    outfit = {material: np.array(colour, float) for material, colour in _OUTFIT.items()}
    draw_figure(image, pose, CAMERA, outfit, shade=0.6)
    return image, pose


def write_walk(path: Path) -> None:
    with replacing(path) as partial, video_writer(partial, FPS) as append:
        for number in range(FRAMES):
            append(render_walk(number / FPS)[0])
