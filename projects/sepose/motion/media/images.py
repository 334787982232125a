"""Reading and writing the images of datasets, whatever their path."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from sepose.errors import InputError, blaming

PILLOW_ERRORS = (OSError, SyntaxError, ValueError, Image.DecompressionBombError)
_FOR_OPENCV = ("JPEG", "PNG")  # which every build of it reads
_AS_SAVED = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH  # but upright, and without alpha


def read_image(path: str | Path) -> np.ndarray:
    """An upright, 8-bit BGR image, as MMPose's `LoadImage` gives."""
    with blaming(path, "cannot read the image", (OSError, cv2.error)):
        image = cv2.imdecode(np.fromfile(path, np.uint8), _AS_SAVED)
    if image is None:
        raise InputError(f"{path}: the image is damaged, or is not an image")
    return eight_bit_colour(path, image)


def eight_bit_colour(path: str | Path, image: np.ndarray) -> np.ndarray:
    if image.dtype.kind != "u" or image.itemsize > 2:
        raise InputError(f"{path}: its pixels are {image.dtype}. Save it with 8 or 16 bits")
    image = image if image.dtype == np.uint8 else (image // 256).astype(np.uint8)
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)


def write_image(path: Path, image: np.ndarray) -> None:
    """Save a BGR image in the format that its suffix names."""
    path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())


def check_image(path: str | Path) -> None:
    """Decode a whole image as cheaply as its format allows, to find damage early."""
    if not Path(path).is_file():
        raise InputError(f"{path}: no such image, although the annotations name it")
    with blaming(path, "the image is damaged", PILLOW_ERRORS), Image.open(path) as image:
        image.draft("L", (1, 1))
        image.load()
    if image.format not in _FOR_OPENCV and cv2.imdecode(np.fromfile(path, np.uint8), 0) is None:
        raise InputError(f"{path}: MMPose cannot read {image.format} images. Save it as PNG")
