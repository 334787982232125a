"""Finding the images that labels name, which have often moved since."""

from collections import defaultdict
from functools import cached_property
from pathlib import Path, PurePosixPath

from PIL import ExifTags, Image

from sepose.errors import InputError, blaming
from sepose.motion.media.images import PILLOW_ERRORS

_SIDEWAYS = (5, 6, 7, 8)  # EXIF's orientations


class ImageFolder:
    """Finds 'D:/lab/clip1/a.png' as 'clip1/a.png', and 'a.png' as 'images/default/a.png'."""

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise InputError(f"{root}: no such folder of images")
        self.root = root
        self._names: dict[Path, str] = {}

    def find(self, name: str) -> Path:
        path = self.root / name
        if not path.is_file():
            path = self._search(name)
        if (other := self._names.setdefault(path, name)) != name:
            raise InputError(f"{path}: it is the only match for both {other} and {name}")
        return path

    def size_of(self, name: str) -> tuple[int, int] | None:
        return upright_size(self.find(name))

    def _search(self, name: str) -> Path:
        wanted, matches = PurePosixPath(name.casefold()).parts, defaultdict(list)
        for path in self._files[wanted[-1]] if wanted else []:
            own = PurePosixPath(path.relative_to(self.root).as_posix().casefold()).parts
            shared = min(len(own), len(wanted))
            if own[-shared:] == wanted[-shared:]:
                matches[shared].append(path)
        if not matches:
            raise InputError(
                f"{self.root}: it lacks the image {name}. Name its folder with --images"
            )
        best, *rivals = sorted(matches[max(matches)])
        if rivals:
            raise InputError(f"{name}: it may be {best} or {rivals[0]}. Choose with --images")
        return best

    @cached_property
    def _files(self) -> dict[str, list[Path]]:
        files = defaultdict(list)
        for path in self.root.rglob("*.*"):
            files[path.name.casefold()].append(path)
        return files


def upright_size(path: Path) -> tuple[int, int] | None:
    """The width and height at which training will see an image, from its header."""
    if not path.is_file():
        return None
    with blaming(path, "the image is damaged", PILLOW_ERRORS), Image.open(path) as image:
        # Pillow has turned a TIFF's size already, and OpenCV turns no WebP.
        tagged = "exif" in image.info and image.format not in ("TIFF", "WEBP")
        sideways = tagged and image.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS
        return (image.height, image.width) if sideways else image.size
