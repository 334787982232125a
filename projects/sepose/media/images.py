"""Reading and writing images, whatever their path."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from sepose.errors import InputError, blaming

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".webp", ".tif", ".tiff")
_AS_SAVED = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH  # but upright, and without alpha
_PILLOW_ERRORS = (OSError, SyntaxError, ValueError, Image.DecompressionBombError)


def read_image(path: str | Path) -> np.ndarray:
    """An upright, 8-bit BGR image, as MMPose's `LoadImage` gives."""
    with blaming(path, "cannot read the image", (OSError, cv2.error)):
        image = cv2.imdecode(np.fromfile(path, np.uint8), _AS_SAVED)
    if image is None:
        raise InputError(f"{path}: the image is damaged, or is not an image")
    if image.dtype not in (np.uint8, np.uint16):
        raise InputError(f"{path}: its pixels are {image.dtype}. Save it with 8 or 16 bits")
    image = image if image.dtype == np.uint8 else (image // 256).astype(np.uint8)
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)


def read_photo(path: Path) -> np.ndarray:
    """`read_image`, for a photo outside any dataset: it also turns a WebP, as OpenCV does not."""
    if path.suffix.lower() != ".webp":
        return read_image(path)
    with blaming(path, "cannot read the image", _PILLOW_ERRORS), Image.open(path) as photo:
        return np.array(ImageOps.exif_transpose(photo).convert("RGB"))[..., ::-1].copy()


def write_image(path: Path, image: np.ndarray) -> None:
    """Save a BGR image in the format that its suffix names."""
    path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())


def check_image(path: str | Path) -> None:
    """Decode a whole image as cheaply as its format allows, to find damage early."""
    if not Path(path).is_file():
        raise InputError(f"{path}: no such image, although the annotations name it")
    with blaming(path, "the image is damaged", _PILLOW_ERRORS), Image.open(path) as image:
        image.draft("L", (1, 1))
        image.load()
