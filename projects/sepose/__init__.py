"""Human pose that holds still.

Importing this package registers its parts with MMPose, whichever of the two comes first. It loads
neither MMPose nor torch until something needs them.
"""

from typing import TYPE_CHECKING

import lazy_loader

from sepose.errors import InputError
from sepose.extras import needing_mmpose
from sepose.registration import prepare_for_openmmlab, register_with_mmpose

if TYPE_CHECKING:
    from sepose.deploy.predictor import Predictor
    from sepose.loading.models import load_model
    from sepose.swapping import swap

__all__ = ["InputError", "Predictor", "load_model", "swap"]

_ROOMS = ["codecs", "datasets", "engine", "evaluation", "models"]
__getattr__, __dir__, _ = lazy_loader.attach(
    __name__,
    [*_ROOMS, "ops"],
    {"loading.models": ["load_model"], "swapping": ["swap"], "deploy.predictor": ["Predictor"]},
)
__getattr__ = needing_mmpose()(__getattr__)

prepare_for_openmmlab()
register_with_mmpose(__name__, _ROOMS)
