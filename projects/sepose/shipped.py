"""Where the package keeps its configs and weights."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel holds the configs inside the package; a checkout, at its top.
SHIPPED = PACKAGE / "configs" if (PACKAGE / "configs").is_dir() else PACKAGE.parents[1] / "configs"
OUR_BASE = "sepose::"  # how a config's `_base_` names that folder

DEFAULT_MODEL = "blaze-heavy"
# These run with no torch. A graph holds no weights of its own.
SHIPPED_GRAPHS = {name: PACKAGE / f"{name}.onnx" for name in ("blaze", "blaze-heavy")}
RESEARCH_ONLY = ("athlete", "starter")  # they learnt from photos that come with no licence
SHIPPED_WEIGHTS = {
    name: PACKAGE / f"{name}.safetensors" for name in (*SHIPPED_GRAPHS, *RESEARCH_ONLY)
}
PERSON_DETECTOR = PACKAGE / "person_detector.onnx"
