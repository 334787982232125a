"""The predictor that users make, from the names of its models."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from sepose.deploy.opening import open_detector, open_pose_model
from sepose.errors import InputError
from sepose.motion.predictor import BasePredictor
from sepose.shipped import DEFAULT_MODEL


class Predictor(BasePredictor):
    """A pose model and a person detector, loaded once, for any number of videos.

    Args:
        model: 'blaze', 'blaze-heavy', 'athlete', 'starter', a top-down config, one of MMPose's
            aliases such as 'body26', an exported ONNX file, or a function from a BGR image and
            (N, 4) boxes to (N, K, 3) x, y and score.
        checkpoint: by default, a shipped model's own, or that which MMPose has published.
        joints, links: a function's K names, and the pairs of their numbers that a drawing joins.
        detector: 'blaze', 'detr', an mmdet config, or a function from a BGR image to (N, 5) boxes
            and scores. 'auto' is 'blaze', and 'detr' while several people are in view. It is
            loaded only when first needed.
        device: by default, the GPU if there is one.
        runtime: 'torch', 'onnxruntime', 'openvino' or 'openvino-bfloat16'. By default, the
            fastest of the first three that is installed.
        steady: if false, each frame is detected, cropped and decoded afresh, as MMPose would.
        detect_every: the most frames from one detection to the next. By default 15, or no
            limit for a model such as 'blaze', whose crop follows its own pose.
        min_score: a joint that scores less counts as not seen. By default, the model's own.
        person_score: what a box must score to be a new person.
    """

    def __init__(
        self,
        model: str | Path | Callable = DEFAULT_MODEL,
        checkpoint: str | Path | None = None,
        *,
        joints: Sequence[str] | None = None,
        links: Sequence[tuple[int, int]] | None = None,
        detector: str | Path | Callable = "auto",
        detector_checkpoint: str | Path | None = None,
        device: str | None = None,
        runtime: str = "auto",
        steady: bool = True,
        detect_every: int | None = None,
        min_score: float | None = None,
        person_score: float | None = None,
    ) -> None:
        if detect_every is not None and detect_every < 1:
            raise InputError(f"--detect-every must be 1 or more, not {detect_every}")
        if not math.isfinite(min_score or 0) or not 0 <= (person_score or 0) <= 1:
            raise InputError("--min-score must be a number, and --person-score from 0 to 1")
        opened = open_pose_model(
            model, checkpoint, device, runtime, steady=steady, joints=joints, links=links
        )
        detecting = partial(open_detector, detector, detector_checkpoint, device, runtime, opened)
        super().__init__(opened, detecting, steady, detect_every, min_score, person_score)
