"""A camera worn by the rendered figure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from egostan.ops.fisheye import Fisheye
from sepose.synthetic.camera import Camera
from sepose.synthetic.figure import FREE, Motion, Style
from sepose.synthetic.render import covered, draw_figure, random_backdrop, random_outfit

FPS = 10  # low, so that few frames hold many poses
_FROM_HEAD = np.array([0, 0.04, 0.16])


class Shot(NamedTuple):
    image: np.ndarray  # BGR
    pose: np.ndarray  # (J, 3) metres from the camera
    hidden: np.ndarray  # (J,) whether each joint is behind the body or out of the picture


@dataclass(frozen=True)
class Headset:
    """A fisheye lens ahead of the face, looking down, whose picture is shrunk by `zoom`."""

    lens: Fisheye
    zoom: float
    ahead_is_up: bool  # in the picture
    fps: float = FPS

    def project(self, points: np.ndarray) -> np.ndarray:
        return self.lens.project(points) * self.zoom

    def film(
        self, random: np.random.Generator, joints: Sequence[str], frames: int, style: Style = FREE
    ) -> Iterator[Shot]:
        """Each frame of a new figure."""
        motion, outfit = Motion(random, style), random_outfit(random)
        size = (round(self.lens.size[0] * self.zoom), round(self.lens.size[1] * self.zoom))
        backdrop = random_backdrop(random, size)
        centre, rim = self.project(np.array([[0.0, 0, 1], [1, 0, 0]])).round().astype(int).tolist()
        lit = cv2.circle(np.zeros_like(backdrop), centre, rim[0] - centre[0], (1, 1, 1), -1)
        for frame in range(frames):
            pose = motion.at(frame / self.fps)
            position = pose.joints["head"] + pose.head_rotation @ _FROM_HEAD
            _, up, ahead = pose.head_rotation.T
            camera = Camera.looking(self, position, -up, ahead if self.ahead_is_up else -ahead)
            image = backdrop.copy()
            draw_figure(image, pose, camera, outfit, with_head=False)
            points = camera.local(pose.points(joints))
            pixels = self.project(points)
            outside = (points[:, 2] < 0) | ((pixels < 0) | (pixels >= size)).any(1)
            yield Shot(image * lit, points, outside | covered(pose, camera, joints))
