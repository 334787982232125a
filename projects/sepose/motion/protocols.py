"""All that tracking knows of a pose model and of a detector."""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from sepose.motion.skeleton import Skeleton


class PoseModel(Protocol):
    """Finds the joints of one person in each box.

    Attributes:
        skeleton: its K joints.
        has_depth: whether it gives each a z.
        min_score: under this, on the model's own scale, a joint was not seen.
        framed_by_pose: whether it does best in a box that is fitted to the last pose and turned
            upright, and not in a detector's. No other model is given a turn.
    """

    skeleton: Skeleton
    has_depth: bool
    min_score: float
    framed_by_pose: bool

    def __call__(
        self, image: np.ndarray, boxes: np.ndarray, turns: np.ndarray, expected: np.ndarray
    ) -> np.ndarray:
        """(N, K, 3) x, y and score, or (N, K, 4) with z, in the pixels of a BGR `image`.

        Args:
            boxes: (N, 4) x1, y1, x2, y2, tight round each person. The model adds its own margin.
            turns: (N,) degrees by which each box is turned about its centre, clockwise on screen.
            expected: (N, K, 2) pixels, NaN if unknown. A model may use them to choose among peaks.
        """
        ...

    def describe(self) -> dict:
        """What a run's record says of the model."""
        ...


class Sighting(NamedTuple):
    """What a `FramingModel` makes of N boxes, in the image's pixels."""

    poses: np.ndarray  # (N, K, 4)
    axes: np.ndarray  # (N, 2, 2) each body's hips, and a point above its head
    presence: np.ndarray  # (N,) the chance that anybody is in the box


@runtime_checkable
class FramingModel(PoseModel, Protocol):
    """Also says whether anybody is there, and how to frame them. `box_of_axis` gives that box."""

    def sight(self, image: np.ndarray, boxes: np.ndarray, turns: np.ndarray) -> Sighting:
        """With the arguments of a call."""
        ...


class Detector(Protocol):
    """Finds people.

    Attributes:
        person_score: what a box must score to be a new person.
    """

    person_score: float

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """(N, 5) x1, y1, x2, y2 and score, in the pixels of a BGR `image` of any size."""
        ...

    def describe(self) -> dict:
        """What a run's record says of the detector."""
        ...
