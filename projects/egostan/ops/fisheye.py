"""The two datasets' cameras. Points are (..., 3) with x right, y down and z ahead, in any unit."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.polynomial import polyval


def _bearing_and_angle(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The unit direction in the image, and the angle from the axis, beside and behind it too."""
    radius = np.linalg.norm(points[..., :2], axis=-1, keepdims=True)
    return points[..., :2] / np.maximum(radius, 1e-12), np.arctan2(radius, points[..., 2:])


@dataclass(frozen=True)
class EquidistantFisheye:
    """OpenCV's fisheye model."""

    size: tuple[int, int]
    focal_length: tuple[float, float]
    centre: tuple[float, float]
    distortion: tuple[float, ...]

    def project(self, points: np.ndarray) -> np.ndarray:
        bearing, angle = _bearing_and_angle(points)
        radius = angle * polyval(angle**2, (1, *self.distortion))
        return self.centre + radius * bearing * self.focal_length


@dataclass(frozen=True)
class PolynomialFisheye:
    """Scaramuzza's model: the radius is a polynomial in the angle from the lens's plane."""

    size: tuple[int, int]
    centre: tuple[float, float]
    polynomial: tuple[float, ...]

    def project(self, points: np.ndarray) -> np.ndarray:
        bearing, angle = _bearing_and_angle(points)
        return self.centre + polyval(angle - np.pi / 2, self.polynomial) * bearing


XREGOPOSE_CAMERA = EquidistantFisheye(
    size=(1280, 800),
    focal_length=(352.59619801644876, 352.70276325061578),
    centre=(654.6810228318458, 400.952228031277),
    distortion=(
        -0.05631891929412012,
        -0.0038333424842925286,
        -0.00024681888617308917,
        -0.00012153386798050158,
    ),
)
MO2CAP2_CAMERA = PolynomialFisheye(
    size=(1280, 1024),
    centre=(659.7087109684564, 530.0556618148025),
    polynomial=(
        478.5893205484341,
        350.3715828980770,
        79.00065565120241,
        62.28794005673283,
        32.64466851189552,
        15.68380500967838,
        7.766879336977007,
        2.190791369989537,
        -0.1084229689289942,
        -0.1903842667463734,
        -0.02776267870029922,
    ),
)
