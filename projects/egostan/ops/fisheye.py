"""The two datasets' cameras. Points are (..., 3) with x right, y down and z ahead, in any unit."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.polynomial import polyval

_ANGLES = np.radians(np.linspace(0, 100, 1001))  # from the axis: neither dataset's lens sees more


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


Fisheye = EquidistantFisheye | PolynomialFisheye


def widest_angle(camera: Fisheye) -> float:
    """From the axis. Beyond it, a fitted lens folds back over its own picture."""
    return float(_ANGLES[len(_radii(camera)) - 1])


def unproject(camera: Fisheye, pixels: np.ndarray) -> np.ndarray:
    """The unit rays through (..., 2) pixels, or NaN beyond the lens."""
    radii = _radii(camera)
    across, down = (camera.project(np.array([[1, 0, 1], [0, 1, 1]])) - camera.centre).diagonal()
    offset = (pixels - camera.centre) * (1, across / down)
    radius = np.linalg.norm(offset, axis=-1, keepdims=True)
    angle = np.interp(radius, radii, _ANGLES[: len(radii)], right=np.nan)
    return np.concatenate([np.sin(angle) * offset / np.maximum(radius, 1e-12), np.cos(angle)], -1)


def _radii(camera: Fisheye) -> np.ndarray:
    """The pixels from the centre, along x, at each of `_ANGLES` for as long as they grow."""
    rays = np.column_stack([np.sin(_ANGLES), 0 * _ANGLES, np.cos(_ANGLES)])
    radii = camera.project(rays)[:, 0] - camera.centre[0]
    # A fitted polynomial can miss 0 at the axis by more than one step.
    growing = np.append(np.diff(radii[1:]) > 0, False)
    return radii[: growing.argmin() + 2]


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
