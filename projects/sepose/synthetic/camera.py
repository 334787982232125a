"""Cameras. In a camera's frame, x is right, y is down and z is ahead."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np


class Lens(Protocol):
    def project(self, points: np.ndarray) -> np.ndarray:
        """(..., 3) points in the camera's frame to (..., 2) pixels."""


@dataclass(frozen=True)
class Pinhole:
    focal_length: float
    centre: tuple[float, float]

    def project(self, points: np.ndarray) -> np.ndarray:
        return self.focal_length * points[..., :2] / points[..., 2:] + self.centre


@dataclass(frozen=True)
class Camera:
    """A lens at a position. The rows of `axes` are its x, y and z, in the figure's frame."""

    lens: Lens
    position: np.ndarray
    axes: np.ndarray

    @classmethod
    def looking(
        cls, lens: Lens, position: np.ndarray, ahead: np.ndarray, up: np.ndarray
    ) -> "Camera":
        right = np.cross(ahead, up)
        axes = np.stack([right, np.cross(ahead, right), ahead])
        return cls(lens, position, axes / np.linalg.norm(axes, axis=1, keepdims=True))

    def local(self, points: np.ndarray) -> np.ndarray:
        """(..., 3) points of the figure, in the camera's frame."""
        return (points - self.position) @ self.axes.T

    def project(self, points: np.ndarray) -> np.ndarray:
        """(..., 3) points of the figure, in pixels."""
        return self.lens.project(self.local(points))
