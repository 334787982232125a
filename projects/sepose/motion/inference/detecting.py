"""Detectors that need no torch: DETR as one graph, and a user's own function."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from sepose.errors import InputError
from sepose.motion.inference.posing import name_of
from sepose.motion.inference.runtimes import Session

BUILT_IN = ("detr", "yolox")
PERSON_SCORE = 0.5  # unless the detector's config has a `person_score`
# A small image is enlarged only to the area of a square this wide. Under it, DETR misses people.
LEAST_SIDE = 320
STRIDE = 32


@dataclass(frozen=True)
class DetectorFacts:
    """`scale` holds the most pixels along an image's longer and shorter side."""

    scale: tuple[int, int]
    person_score: float


class GraphDetector:
    """Resizes an image for a `DetrGraph`, in any runtime, and takes its boxes back."""

    def __init__(self, network: Session, facts: DetectorFacts, record: dict) -> None:
        self.person_score = facts.person_score
        self._network, self._scale, self._record = network, np.sort(facts.scale), record

    def __call__(self, image: np.ndarray) -> np.ndarray:
        size = np.array(image.shape[1::-1])
        zoom = min((self._scale / np.sort(size)).min(), max(1, LEAST_SIDE / np.sqrt(size.prod())))
        # Whole cells, so that there are few shapes: a runtime prepares afresh for each.
        resized = STRIDE * np.maximum(np.round(zoom * size / STRIDE), 1).astype(int)
        (found,) = self._network(cv2.resize(image, tuple(resized))[None])
        found = found[found[:, 4] > 0]
        middle, half = found[:, :2], found[:, 2:4] / 2
        corners = np.hstack([middle - half, middle + half]).clip(0, 1) * np.tile(size, 2)
        return np.column_stack([corners, found[:, 4]])[np.argsort(-found[:, 4])]

    def describe(self) -> dict:
        return self._record


class FunctionDetector:
    """A user's `function(image)`, which gives (N, 5) boxes and scores."""

    person_score = PERSON_SCORE

    def __init__(self, function: Callable) -> None:
        self._function = function

    def __call__(self, image: np.ndarray) -> np.ndarray:
        found = np.array(self._function(image), float)
        if found.size and found.shape[-1:] != (5,):
            raise InputError(
                f"{name_of(self._function)}: it gave an array of shape {found.shape}, not (N, 5): "
                "x1, y1, x2, y2 and score for each box"
            )
        return found.reshape(-1, 5)

    def describe(self) -> dict:
        return {"detector": name_of(self._function), "detector_checkpoint": None}
