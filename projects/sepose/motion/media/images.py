"""Image files, whatever their path: those of datasets, and users' photos, animations and stacks."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import Image, ImageOps, ImageSequence

from sepose.errors import InputError, blaming
from sepose.motion.media.display import tone_map
from sepose.motion.media.frames import LIMIT, require_size

PILLOW_ERRORS = (OSError, SyntaxError, ValueError, Image.DecompressionBombError)
_FOR_OPENCV = ("JPEG", "PNG")  # which every build of it reads
_AS_SAVED = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH  # but upright, and without alpha
IMAGE_SUFFIXES = (
    *(".png", ".apng", ".jpg", ".jpeg", ".jfif", ".bmp", ".webp", ".tif", ".tiff"),
    *(".heic", ".heif", ".hif", ".avif"),
)
_AS_IN_DATASETS = ("JPEG", "MPO", "PNG", "BMP", "TIFF")
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "GIF", "AVIF", "HEIF")
# What Pillow's plugins raise for a damaged page, after a sound first one.
_PAGE_ERRORS = (*PILLOW_ERRORS, EOFError, RuntimeError, TypeError, LookupError)
_SUBFILE_TYPE, _PREVIEW_OR_MASK = 254, 0b101  # a TIFF tag, and its bits

pillow_heif.register_heif_opener()


def read_image(path: str | Path) -> np.ndarray:
    """An upright, 8-bit BGR image, as MMPose's `LoadImage` gives."""
    with blaming(path, "cannot read the image", (OSError, cv2.error)):
        image = cv2.imdecode(np.fromfile(path, np.uint8), _AS_SAVED)
    if image is None:
        raise InputError(f"{path}: the image is damaged, or is not an image")
    return _eight_bit_colour(path, image)


def _eight_bit_colour(path: str | Path, image: np.ndarray) -> np.ndarray:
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


def is_image(path: Path) -> bool:
    """Whether `path` is named as an image, be it still or not."""
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.is_dir()


def is_still(path: Path) -> bool:
    """Whether an image file holds one picture."""
    with _opened(path) as photo:
        return _is_still(photo)


def read_photo(path: Path) -> np.ndarray:
    """An upright, 8-bit BGR image. One that is too large is refused from its header."""
    with _opened(path) as photo:
        if not _is_still(photo):
            raise InputError(f"{path}: it holds several frames, where one is expected")
        return read_image(path) if photo.format in _AS_IN_DATASETS else _upright(path, photo)


def read_pages(path: Path) -> Iterator[tuple[np.ndarray, float]]:
    """Each picture of an animation or a stack, and the seconds for which it shows, or else 0."""
    with _opened(path) as photo:
        for page in _pages(photo):
            require_size(path, *page.size)
            yield _upright(path, page), page.info.get("duration", 0) / 1000


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    with blaming(path, "the image is damaged, or is not an image", _PAGE_ERRORS):
        try:
            with warnings.catch_warnings():  # Pillow warns below our limit, and refuses above it
                warnings.simplefilter("ignore", Image.DecompressionBombWarning)
                photo = Image.open(path, formats=_FORMATS)
        except Image.DecompressionBombError as error:
            raise InputError(f"{path}: it is too large, as {LIMIT}") from error
        with photo:
            require_size(path, *photo.size)
            yield photo


def _is_still(photo: Image.Image) -> bool:
    if photo.format == "TIFF":
        return sum(1 for _ in zip(range(2), _pages(photo), strict=False)) < 2
    # A JPEG's other pictures are previews, gain maps or the other eye's view.
    return photo.format == "MPO" or not getattr(photo, "is_animated", False)


def _pages(photo: Image.Image) -> Iterator[Image.Image]:
    for index, page in enumerate(ImageSequence.Iterator(photo)):
        cover = index == 0 and page.info.get("default_image")  # for viewers that cannot animate
        if not cover and not getattr(page, "tag_v2", {}).get(_SUBFILE_TYPE, 0) & _PREVIEW_OR_MASK:
            yield page


def _upright(path: Path, page: Image.Image) -> np.ndarray:
    page = ImageOps.exif_transpose(page)
    if page.mode.startswith(("I", "F")):  # grey of over 8 bits, which Pillow would clip
        return _eight_bit_colour(path, np.array(page))
    curve = page.info.get("nclx_profile", {}).get("transfer_characteristics")
    return tone_map(np.array(page.convert("RGB"))[..., ::-1].copy(), curve)
