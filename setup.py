"""The packages, every file in their folders, and the configs as a part of `sepose`."""

from pathlib import Path

from setuptools import find_packages, setup

config_folders = {".".join(file.parent.parts) for file in Path("configs").rglob("*.py")}

setup(
    packages=[*find_packages("projects"), *(f"sepose.{name}" for name in sorted(config_folders))],
    package_data={"": ["**/*"]},
    exclude_package_data={"": ["*.pyc"]},
    package_dir={"": "projects", "sepose.configs": "configs"},
)
