"""Reading and writing images, whatever their path."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from sepose.errors import InputError, blaming

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".webp", ".tif", ".tiff")


def read_image(path: str | Path) -> np.ndarray:
    """An upright, 8-bit BGR image, as MMPose's `LoadImage` gives."""
    with blaming(path, "cannot read the image"):
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    if image is None:
        raise InputError(f"{path}: the image is damaged, or is not an image")
    return image


def write_image(path: Path, image: np.ndarray) -> None:
    """Save a BGR image in the format that its suffix names."""
    path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())


def check_image(path: str | Path) -> None:
    """Decode a whole image as cheaply as its format allows, to find damage early."""
    if not Path(path).is_file():
        raise InputError(f"{path}: no such image, although the annotations name it")
    with blaming(path, "the image is damaged"), Image.open(path) as image:
        image.draft("L", (1, 1))
        image.load()
