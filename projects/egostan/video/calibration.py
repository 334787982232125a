"""Reading the calibration of a user's own fisheye camera."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from egostan.ops.fisheye import EquidistantFisheye, Fisheye, PolynomialFisheye, widest_angle
from sepose.errors import MALFORMED, InputError, blaming
from sepose.motion.media.sizes import MAX_SIDE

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
