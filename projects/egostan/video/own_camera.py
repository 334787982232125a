"""A user's own fisheye camera: its calibration, and its frames as a model's camera sees them."""

import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from egostan.ops.fisheye import (
    EquidistantFisheye,
    Fisheye,
    PolynomialFisheye,
    unproject,
    widest_angle,
)
from sepose.errors import MALFORMED, InputError, blaming
from sepose.motion.media.frames import MAX_SIDE

MAX_BYTES = 10_000_000
_MAX_SKEW = 0.005


def read_calibration(path: Path) -> Fisheye:
    """A JSON file with OpenCV's fisheye model, or with Scaramuzza's as Mo2Cap2 writes it."""
    with blaming(path, "not a fisheye calibration in JSON", MALFORMED):
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: a calibration may have {MAX_BYTES // 10**6} MB at most")
        saved = json.loads(path.read_bytes())
        if "polynomialW2C" not in saved and "camera_matrix" not in saved:
            raise ValueError("it has neither camera_matrix nor polynomialW2C")
        camera = _scaramuzza(saved) if "polynomialW2C" in saved else _opencv(saved)
        if not all(
            0 < middle < side for middle, side in zip(camera.centre, camera.size, strict=True)
        ):
            raise ValueError(f"its centre, {camera.centre}, is outside its size, {camera.size}")
        if widest_angle(camera) < np.radians(30):
            raise ValueError("its radius does not grow with the angle from the axis")
    return camera


def _opencv(saved: dict) -> EquidistantFisheye:
    (fx, skew, cx), (_, fy, cy), _ = _numbers(saved["camera_matrix"]).reshape(3, 3).tolist()
    distortion = _numbers(saved["distortion_coefficients"]).tolist()
    model = saved.get("distortion_model", "fisheye")
    if len(distortion) != 4 or model not in ("fisheye", "equidistant"):
        raise ValueError("its distortion is not the four numbers of cv2.fisheye.calibrate")
    if min(fx, fy) <= 0 or abs(skew) > _MAX_SKEW * fx:
        raise ValueError("its focal lengths must be positive, and its pixels without skew")
    size = _size([saved["image_width"], saved["image_height"]])
    return EquidistantFisheye(size, (fx, fy), (cx, cy), tuple(distortion))


def _scaramuzza(saved: dict) -> PolynomialFisheye:
    if np.abs(_numbers(saved.get("affine", (1, 0, 0))) - (1, 0, 0)).max() > _MAX_SKEW:
        raise ValueError("its affine must be near [1, 0, 0]")
    cx, cy = (float(_numbers(row)[2]) for row in saved["intrinsic"][:2])
    polynomial = tuple(_numbers(saved["polynomialW2C"]).tolist())
    return PolynomialFisheye(_size(saved["size"]), (cx, cy), polynomial)


def _numbers(entry: Any) -> np.ndarray:
    # OpenCV's FileStorage wraps a matrix's numbers with its shape.
    numbers = np.array(entry["data"] if isinstance(entry, dict) else entry, float).ravel()
    if not np.isfinite(numbers).all():
        raise ValueError("it has a number that is not finite")
    return numbers


def _size(entry: Any) -> tuple[int, int]:
    width, height = map(round, _numbers(entry))
    if not 0 < min(width, height) <= max(width, height) <= MAX_SIDE:
        raise ValueError(f"its sides must be from 1 to {MAX_SIDE} pixels")
    return width, height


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
