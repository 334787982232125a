"""Human pose that holds still. Importing this package registers its parts with MMPose."""

from sepose import compat

compat.apply()  # before anything imports mmpose

from sepose import codecs, datasets, engine, evaluation, models  # noqa: E402, F401
from sepose.errors import InputError  # noqa: E402
from sepose.loading.models import load_model  # noqa: E402
from sepose.swapping import swap  # noqa: E402
from sepose.video.predictor import Predictor  # noqa: E402

__all__ = ["InputError", "Predictor", "load_model", "swap"]
