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
    from sepose.motion.analysis.clip import analyse
    from sepose.motion.jobs.refinement import refine
    from sepose.motion.results.importing import load_results
    from sepose.swapping import swap

__all__ = ["InputError", "Predictor", "analyse", "load_model", "load_results", "refine", "swap"]

_ROOMS = ["codecs", "datasets", "engine", "evaluation", "models"]
__getattr__, __dir__, _ = lazy_loader.attach(
    __name__,
    [*_ROOMS, "nn", "ops"],
    {
        "loading.models": ["load_model"],
        "swapping": ["swap"],
        "deploy.predictor": ["Predictor"],
        "motion.analysis.clip": ["analyse"],
        "motion.jobs.refinement": ["refine"],
        "motion.results.importing": ["load_results"],
    },
)
__getattr__ = needing_mmpose()(__getattr__)

prepare_for_openmmlab()
register_with_mmpose(__name__, _ROOMS)
