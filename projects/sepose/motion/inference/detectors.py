"""Detectors that need no torch: BlazePose's small one, and a user's own function."""

from collections.abc import Callable

import cv2
import numpy as np

from sepose.errors import InputError
from sepose.motion.inference.posing import name_of
from sepose.motion.inference.runtimes import Session

BUILT_IN = ("detr", "yolox")
PERSON_SCORE = 0.5  # unless the detector's config has a `person_score`

_SIDE = 224
_ANCHORS = np.concatenate(
    [
        (np.mgrid[:cells, :cells][::-1].reshape(2, -1).T.repeat(each, 0) + 0.5) * _SIDE / cells
        for cells, each in ((28, 2), (14, 2), (7, 6))
    ]
)
_LEAST_LOGIT = -0.5
_SAME_FACE = 0.5  # of a face's side, between the middles of two anchors' boxes


class BlazeDetector:
    """BlazePose's detector, which finds faces and guesses at the body under each."""

    def __init__(self, network: Session) -> None:
        self._network = network

    def __call__(self, image: np.ndarray, square: np.ndarray) -> np.ndarray:
        """(N, 5) x and y of the hips, x and y of a point above the head, and score, best first.

        It looks only at the x1, y1, x2, y2 of `square`, which may reach past the BGR `image`.
        """
        zoom = (square[2] - square[0]) / _SIDE
        matrix = np.column_stack([zoom * np.eye(2), square[:2]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(image, matrix, (_SIDE, _SIDE), flags=flags)
        offsets, logits = (output[0] for output in self._network(crop[None]))
        left = np.flatnonzero(logits[:, 0] > _LEAST_LOGIT)
        left, people = left[np.argsort(-logits[left, 0])], []
        while len(left):
            faces = _ANCHORS[left] + offsets[left, :2]
            same = np.hypot(*(faces - faces[0]).T) <= _SAME_FACE * abs(offsets[left[0], 2])
            chances = 1 / (1 + np.exp(-logits[left[same], 0]))
            points = offsets[left[same], 4:8] + np.tile(_ANCHORS[left[same]], 2)
            mean = zoom * np.average(points, 0, chances) + np.tile(square[:2], 2)
            people.append([*mean, chances[0]])
            left = left[~same]
        return np.reshape(people, (-1, 5))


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
