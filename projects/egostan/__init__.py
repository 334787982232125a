"""Ego-STAN: 3D pose from a head-mounted camera. Importing this registers its parts with MMPose."""

import sepose  # noqa: F401  (it must come before anything imports mmpose)

# isort: split
from egostan import datasets, deploy, engine, evaluation, models  # noqa: F401
from egostan.video.streaming import PoseStream

__all__ = ["PoseStream"]
