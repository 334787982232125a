"""Finding the images that labels name, which may have been moved, resized or turned since."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path, PurePosixPath

from PIL import ExifTags, Image
from tqdm import tqdm

from sepose.errors import InputError, blaming
from sepose.motion.media.images import PILLOW_ERRORS
from sepose.training.labels.label_file import Labels

_TURNED, _SIDEWAYS = range(2, 9), range(5, 9)  # EXIF's orientations


def find_images(labels: Labels, images: Mapping, poses: Mapping) -> set:
    """Give each image that has `poses` its true name and size. Both are by the file's own ids.

    Returns the ids of those that only repeat another, as when its path has both kinds of slash.
    """
    images = {key: image for key, image in images.items() if key in poses}
    _tell_namesakes_apart(labels, list(images.values()))
    folder, repeats, namesakes = _Folder(labels.images), set(), []
    firsts: dict[str, tuple] = {}
    for key, image in images.items():
        given = image["file_name"]
        labels.put(image, file_name=folder.find(given.replace("\\", "/")))
        first, name = firsts.setdefault(os.path.normpath(image["file_name"]), (key, given))
        if name != given and str(poses[first]) != str(poses[key]):
            raise InputError(
                f"{labels.source}: {labels.images / image['file_name']} is the only match for both "
                f"{name} and {given}, whose labels differ"
            )
        if name != given:
            repeats.add(key)
        elif first != key:
            namesakes.append(given)
    if namesakes:
        labels.warn(
            f"it lists {len(set(namesakes))} of its images more than once, such as {namesakes[0]}. "
            "If those are different pictures, put their folders in their names"
        )
    _measure(labels, list(images.values()))
    return repeats


def _tell_namesakes_apart(labels: Labels, images: list[dict]) -> None:
    """COCO Annotator and SLEAP name an image without its folder. The first also gives a `path`."""
    has_namesakes = len({image["file_name"] for image in images}) < len(images)
    if has_namesakes and all(image.get("path") for image in images):
        top = posixpath.commonpath([posixpath.dirname(image["path"]) for image in images])
        for image in images:
            labels.put(image, file_name=image["path"].removeprefix(top).lstrip("/"))


def _measure(labels: Labels, images: list[dict]) -> None:
    """Note each image's true size, to which MMPose clips the boxes."""
    resized, doubtful = [], []
    for image in tqdm(images, "Measuring images", mininterval=2, delay=2):
        path = labels.images / image["file_name"]
        stated = tuple(round(float(image.get(side) or 0)) for side in ("width", "height"))
        if not path.is_file() and min(stated) <= 0:
            raise InputError(f"{path}: no such image, although {labels.source} names it")
        # One that is absent is refused later, and only if the run uses it.
        size, orientation = size_and_orientation(path) if path.is_file() else (stated, 1)
        if min(stated) > 0 and size != stated:
            resized.append("{} is {}×{}, but was labelled at {}×{}".format(path, *size, *stated))
        size_shows_it = orientation in _SIDEWAYS and size == stated != stated[::-1]
        if orientation in _TURNED and not size_shows_it:
            doubtful.append(image["file_name"])
        labels.put(image, width=size[0], height=size[1])
    if resized:
        raise InputError(
            f"{labels.source}: {resized[0]}. {len(resized)} of the images may have been resized or "
            "turned since. If the labels do fit them, delete each image's `width` and `height`"
        )
    if doubtful:
        labels.warn(
            f"an EXIF tag turns or mirrors {len(doubtful)} of its images, such as {doubtful[0]}. "
            "Labels are read as on the upright picture, so they miss if your tool ignored the tag, "
            "as COCO Annotator does. In that case, delete the tag from those images"
        )


def size_and_orientation(path: Path) -> tuple[tuple[int, int], int]:
    """The width and height at which training will see an image, and the EXIF tag that it obeys."""
    with blaming(path, "the image is damaged", PILLOW_ERRORS), Image.open(path) as image:
        # Pillow has turned a TIFF's size already, and OpenCV turns no WebP.
        tagged = "exif" in image.info and image.format not in ("TIFF", "WEBP")
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1) if tagged else 1
        return image.size[::-1] if orientation in _SIDEWAYS else image.size, orientation


class _Folder:
    """Finds 'D:/lab/clip1/a.png' as 'clip1/a.png', and 'a.png' as 'images/default/a.png'."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def find(self, name: str) -> str:
        """Its path from the root, or `name` itself if nothing matches."""
        if (self.root / name).is_file():
            return name
        wanted, matches = PurePosixPath(name.casefold()).parts, defaultdict(list)
        for found in self._files[wanted[-1]] if wanted else []:
            own = PurePosixPath(found.casefold()).parts
            shared = min(len(own), len(wanted))
            if own[-shared:] == wanted[-shared:]:
                matches[shared].append(found)
        best, *rivals = sorted(matches[max(matches)]) if matches else [name]
        if rivals:
            raise InputError(
                f"{self.root}: the image {name} may be its {best} or its {rivals[0]}. "
                "Name the folder that holds the right one"
            )
        return best

    @cached_property
    def _files(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for path in self.root.rglob("*.*"):
            files[path.name.casefold()].append(path.relative_to(self.root).as_posix())
        return files
