"""Between a user's camera and the one that a model was trained with."""

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from egostan.ops.fisheye import Fisheye, unproject, widest_angle
from sepose.errors import InputError

AHEAD = {"up": (0, -1, 0), "down": (0, 1, 0), "left": (-1, 0, 0), "right": (1, 0, 0)}
"""Where the wearer faces, in the picture of a camera that looks down."""


class TrainingView:
    """Shows the frames of `camera` as `training` would have seen them from the same place.

    Args:
        ahead, training_ahead: one of `AHEAD`'s values for each camera.

    Attributes:
        turn: the (3, 3) rotation from the training camera's axes to the user's.
    """

    def __init__(
        self, camera: Fisheye, ahead: tuple, training: Fisheye, training_ahead: tuple
    ) -> None:
        self._camera, self._training = camera, training
        self._least_depth = np.cos(widest_angle(camera))
        angle = np.arctan2(ahead[1], ahead[0]) - np.arctan2(training_ahead[1], training_ahead[0])
        self.turn = Rotation.from_euler("z", angle).as_matrix()
        pixels = np.dstack(np.meshgrid(*map(np.arange, training.size)))
        self._origins = np.nan_to_num(self._in_camera(pixels), nan=-9).astype(np.float32)

    def frame(self, image: np.ndarray, name: str) -> np.ndarray:
        """The training camera's picture. It is black where the user's camera sees nothing."""
        (height, width), size = image.shape[:2], self._camera.size
        if abs(height - width * size[1] / size[0]) > 1.5:
            raise InputError(
                f"{name}: a frame of {width}×{height} does not have the shape of the "
                f"calibration, {size[0]}×{size[1]}. Use frames that are neither cropped nor "
                "turned, or calibrate on frames like these"
            )
        filtering = cv2.INTER_AREA if width > size[0] else cv2.INTER_LINEAR
        image = cv2.resize(image, size, interpolation=filtering)
        return cv2.remap(image, self._origins[..., 0], self._origins[..., 1], cv2.INTER_LINEAR)

    def keypoints(self, pixels: np.ndarray, image: np.ndarray) -> np.ndarray:
        """The training camera's (..., 2) pixels in the user's `image`, or NaN beyond its lens."""
        return (self._in_camera(pixels) + 0.5) * image.shape[1::-1] / self._camera.size - 0.5

    def _in_camera(self, pixels: np.ndarray) -> np.ndarray:
        rays = unproject(self._training, pixels) @ self.turn.T
        return np.where(rays[..., 2:] >= self._least_depth, self._camera.project(rays), np.nan)
