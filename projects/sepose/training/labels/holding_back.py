"""Choosing the people to test on, so that nothing is learnt from their images."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sepose.errors import InputError
from sepose.files import digest
from sepose.training.labels.picture import Example

_ROBOFLOW_COPY = re.compile(r"(.*)\.rf\.\w+\.\w+")


def hold_back(people: Sequence[Example], share: float) -> tuple[list[Example], list[Example]]:
    """Those to learn from, and about `share` of them to test on. No photo has some of each."""
    photo_of = _photos({person.image for person in people})
    counts = Counter(photo_of[person.image] for person in people)
    photos = sorted(counts, key=_lot)
    if len(photos) < 2:
        raise InputError(f"{people[0].image}: it is the only labelled image. Label 50 or more")
    totals = np.cumsum([counts[name] for name in photos[:-1]])
    held = set(photos[: np.abs(totals - share * len(people)).argmin() + 1])
    learning = [person for person in people if photo_of[person.image] not in held]
    return learning, [person for person in people if photo_of[person.image] in held]


def _photos(images: set[str | Path]) -> dict[str | Path, str]:
    """One name for all the copies of a photo, be they exact or augmented by Roboflow."""
    names: dict[str, str] = {}
    photos = {}
    for image in sorted(images):
        copy = _ROBOFLOW_COPY.fullmatch(Path(image).name)
        photos[image] = names.setdefault(digest(Path(image)), copy[1] if copy else str(image))
    return photos


def _lot(photo: str) -> tuple[int, str]:
    """By name, so that labelling more images moves few of the others across."""
    return zlib.crc32(Path(photo).name.encode(errors="replace")), photo
