"""Ego-STAN: 3D pose from a head-mounted camera. Importing this registers its parts with MMPose."""

from pathlib import Path
from typing import TYPE_CHECKING

import lazy_loader

from sepose.extras import needing_mmpose
from sepose.registration import register_with_mmpose

if TYPE_CHECKING:
    from egostan.video.streaming import PoseStream

__all__ = ["THIN_WEIGHTS", "PoseStream"]

THIN_WEIGHTS = Path(__file__).with_name("thin.safetensors")
"""For the config `egostan_thin`. Trained on rendered data, and of no use on real footage."""

_ROOMS = ["datasets", "deploy", "engine", "evaluation", "models"]
__getattr__, __dir__, _ = lazy_loader.attach(__name__, _ROOMS, {"video.streaming": ["PoseStream"]})
__getattr__ = needing_mmpose()(__getattr__)

register_with_mmpose(__name__, _ROOMS)
