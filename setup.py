"""Package layout, and a Python check whose message says what to do."""

import sys
from pathlib import Path

from setuptools import find_packages, setup

if sys.version_info[:2] not in ((3, 10), (3, 11)):
    sys.exit(
        "SEPose needs Python 3.10 or 3.11, because MMPose's xtcocotools installs on no later one. "
        "Install Python 3.11 and make the environment with it: python3.11 -m venv .venv"
    )

config_folders = {".".join(file.parent.parts) for file in Path("configs").rglob("*.py")}

setup(
    packages=[*find_packages("projects"), *(f"sepose.{name}" for name in sorted(config_folders))],
    package_data={
        "sepose": ["*.safetensors", "NOTICE"],
        "sepose.motion.report": ["*.html"],
        "sepose.experiments.comparison": ["*.html"],
    },
    package_dir={"": "projects", "sepose.configs": "configs"},
)
