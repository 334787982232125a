"""Pose models that need no torch: a network of crops, and a user's own function."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from sepose.errors import InputError, require_choice
from sepose.motion.framing import rotation
from sepose.motion.inference.runtimes import Session
from sepose.motion.media.warp import smooth_warp
from sepose.motion.protocols import Sighting
from sepose.motion.skeleton import Skeleton

MIN_SCORE = 0.2  # of a heatmap's peak
PADDING = 1.25
BATCH_SIZE = 16
OUTPUTS = ("keypoints", "scores")
BODY_OUTPUTS = ("depths", "axis", "presence")
KERNELS = {"lanczos": cv2.INTER_LANCZOS4, "linear": cv2.INTER_LINEAR}


@dataclass(frozen=True)
class PoseFacts:
    """What one must know to use a network of crops. An ONNX file holds these as its metadata.

    Attributes:
        input_size: the crop's (width, height).
        padding: the crop's extent over the box's, before it is widened to the crop's shape.
        use_udp: whether that extent spans W − 1 pixels of the crop, and not W.
        crop_kernel: one of `KERNELS`. The first is sharper, and far slower.
        subject: 'person', or else what the boxes must hold, such as 'hand' or 'animal'.
        sees_body: whether the network gives `BODY_OUTPUTS` after its keypoints and scores.
    """

    joints: list[str]
    links: list[tuple[int, int]]
    input_size: tuple[int, int]
    padding: float = PADDING
    use_udp: bool = False
    min_score: float = MIN_SCORE
    framed_by_pose: bool = False
    crop_kernel: str = "lanczos"
    subject: str = "person"
    sees_body: bool = False

    def __post_init__(self) -> None:
        require_choice("crop_kernel", self.crop_kernel, KERNELS)

    @property
    def skeleton(self) -> Skeleton:
        return Skeleton.of(self.joints, self.links)

    @property
    def outputs(self) -> tuple[str, ...]:
        return OUTPUTS + BODY_OUTPUTS * self.sees_body


class NetworkModel:
    """The part of a `PoseModel` that follows from a network's facts and its run's `record`."""

    def __init__(self, facts: PoseFacts, record: dict) -> None:
        self.skeleton, self.has_depth = facts.skeleton, facts.sees_body
        self.min_score, self.framed_by_pose = facts.min_score, facts.framed_by_pose
        self._facts, self._record = facts, record

    def describe(self) -> dict:
        return {**self._record, "subject": self._facts.subject}


class CropModel(NetworkModel):
    """Crops each box for a `KeypointGraph` in any runtime, and takes its keypoints to the image."""

    def __init__(self, network: Session, facts: PoseFacts, record: dict) -> None:
        super().__init__(facts, record)
        self._network = network
        self._size = np.array(facts.input_size)
        self._span = self._size - facts.use_udp

    def __call__(
        self, image: np.ndarray, boxes: np.ndarray, turns: np.ndarray, expected: np.ndarray
    ) -> np.ndarray:
        if not len(boxes):
            return np.empty((0, len(self.skeleton), 3))
        return np.dstack(self._outputs(image, boxes, turns, expected))

    def _outputs(self, image: np.ndarray, *people: np.ndarray) -> list[np.ndarray]:
        """The network's outputs for boxes, turns and expected joints, in the image's pixels."""
        batches = (
            self._batch(image, *(own[start : start + BATCH_SIZE] for own in people))
            for start in range(0, len(people[0]), BATCH_SIZE)
        )
        return [np.concatenate(parts, dtype=float) for parts in zip(*batches, strict=True)]

    def _batch(
        self, image: np.ndarray, boxes: np.ndarray, turns: np.ndarray, expected: np.ndarray
    ) -> list[np.ndarray]:
        centres = (boxes[:, None, :2] + boxes[:, None, 2:]) / 2
        axes = np.array([rotation(turn).T for turn in turns])  # as rows
        sides = np.maximum(boxes[:, None, 2:] - boxes[:, None, :2], 1)
        extents = self._facts.padding * (sides / self._size).max(-1, keepdims=True) * self._size

        def in_image(points: np.ndarray) -> np.ndarray:
            return centres + ((points / self._span - 0.5) * extents) @ axes

        crops = [self._crop(image, *box) for box in zip(centres, extents, axes, strict=True)]
        shares = (expected - centres) @ axes.transpose(0, 2, 1) / extents + 0.5
        keypoints, scores, *body = self._network(np.stack(crops), shares.astype(np.float32))
        if body:
            depths, axis, presence = body
            body = [depths * extents[..., 0] / self._span[0], in_image(axis), presence]
        return [in_image(keypoints), scores, *body]

    def _crop(
        self, image: np.ndarray, centre: np.ndarray, extent: np.ndarray, axes: np.ndarray
    ) -> np.ndarray:
        linear, (width, height) = (self._span / extent).T * axes, self._facts.input_size
        matrix = np.column_stack([linear, self._span / 2 - linear @ centre[0]])
        kernel = KERNELS[self._facts.crop_kernel]
        return smooth_warp(image, matrix, (width, height), centre[0], extent[0], kernel)


class BodyModel(CropModel):
    """A `FramingModel`, from a network that `sees_body`."""

    def __call__(
        self, image: np.ndarray, boxes: np.ndarray, turns: np.ndarray, expected: np.ndarray
    ) -> np.ndarray:
        return self.sight(image, boxes, turns).poses

    def sight(self, image: np.ndarray, boxes: np.ndarray, turns: np.ndarray) -> Sighting:
        if not len(boxes):
            return Sighting(np.empty((0, len(self.skeleton), 4)), np.empty((0, 2, 2)), np.empty(0))
        unknown = np.full((len(boxes), len(self.skeleton), 2), np.nan)
        points, scores, depths, axes, presence = self._outputs(image, boxes, turns, unknown)
        # The network sees only the crop, and can follow a limb on past the frame's edge.
        inside = ((points > -1) & (points < image.shape[1::-1])).all(-1)
        return Sighting(np.dstack([points, scores * inside, depths]), axes, presence)


def crop_model(network: Session, facts: PoseFacts, record: dict) -> CropModel:
    """The kind of `CropModel` that suits the network."""
    return (BodyModel if facts.sees_body else CropModel)(network, facts, record)


class FunctionModel:
    """A user's `function(image, boxes)`, which gives (N, K, 3) x, y and score."""

    min_score, framed_by_pose, has_depth = MIN_SCORE, False, False

    def __init__(
        self,
        function: Callable,
        joints: Sequence[str] | None,
        links: Sequence[tuple[int, int]] | None,
    ) -> None:
        if joints is None or isinstance(joints, str) or not 0 < len(set(joints)) == len(joints):
            raise InputError("a function as the model needs `joints`: a list of different names")
        self.skeleton = Skeleton.of(joints, links)
        if any(end not in range(len(joints)) for link in self.skeleton.links for end in link):
            raise InputError(f"`links` are pairs of joints' numbers, from 0 to {len(joints) - 1}")
        self._function = function

    def __call__(
        self, image: np.ndarray, boxes: np.ndarray, turns: np.ndarray, expected: np.ndarray
    ) -> np.ndarray:
        shape = (len(boxes), len(self.skeleton), 3)
        if not len(boxes):
            return np.empty(shape)
        # Copies, so that the function may change its boxes and use its result's array again.
        poses = np.array(self._function(image, np.array(boxes, float)), float)
        if poses.shape != shape:
            raise InputError(
                f"{name_of(self._function)}: it gave an array of shape {poses.shape}, not {shape}: "
                "x, y and score for each box and joint"
            )
        return poses

    def describe(self) -> dict:
        return {"model": name_of(self._function), "checkpoint": None}


def name_of(function: Callable) -> str:
    return getattr(function, "__qualname__", type(function).__qualname__)
