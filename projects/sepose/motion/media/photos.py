"""A user's image files: photos, animations, and stacks of pages."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, ImageSequence

from sepose.errors import InputError, blaming
from sepose.motion.media.hdr import tone_map
from sepose.motion.media.images import PILLOW_ERRORS, eight_bit_colour, read_image
from sepose.motion.media.sizes import LIMIT, require_size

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
        return eight_bit_colour(path, np.array(page))
    curve = page.info.get("nclx_profile", {}).get("transfer_characteristics")
    return tone_map(np.array(page.convert("RGB"))[..., ::-1].copy(), curve)
