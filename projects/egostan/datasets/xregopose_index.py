"""Pairing xR-EgoPose's images with their labels, and caching the result."""

import hashlib
import logging
import os
import zipfile
from pathlib import Path

import numpy as np
from mmengine.logging import print_log
from platformdirs import user_cache_path
from tqdm import tqdm

from egostan.datasets.folders import find_child, is_whole_image, numbered_files
from egostan.datasets.windows import FrameSequence
from egostan.datasets.xregopose_labels import JOINTS, read_label
from sepose.errors import InputError
from sepose.files import replacing

INDEX_VERSION = 2
_ARRAYS = ("numbers", "files", "keypoints", "keypoints_3d", "actions")
_Entry = dict[str, np.ndarray]


def index_split(split: Path, cache_dir: str | Path | None = None) -> list[FrameSequence]:
    """Every `<character>/<environment>/cam_down` of a split. Only changed ones are read again."""
    cameras = [find_child(place, "cam_down") for place in sorted(split.glob("*/*/"))]
    if not any(cameras):
        raise InputError(f"{split}: it has no <character>/<environment>/cam_down folder")
    name = hashlib.sha256(os.fsencode(split.resolve())).hexdigest()[:16]
    cache = Path(cache_dir or user_cache_path("sepose"), f"xregopose_{name}.npz")
    known, entries, sequences = _read_index(cache), {}, []
    for camera in tqdm(list(filter(None, cameras)), f"Indexing {split.name}", delay=3):
        images, labels = find_child(camera, "rgba"), find_child(camera, "json")
        key = _fingerprint(camera.relative_to(split), images, labels)
        entry = entries[key] = known.get(key) or _pair(images, labels)
        gaps = dict(zip(entry["gap_numbers"].tolist(), entry["gap_causes"].tolist(), strict=True))
        numbers, files, keypoints, keypoints_3d, actions = (entry[array] for array in _ARRAYS)
        sequences.append(
            FrameSequence(images or camera, numbers, files, keypoints, keypoints_3d, actions, gaps)
        )
    if entries.keys() != known.keys():
        _write_index(cache, entries)
    return sequences


def _fingerprint(name: Path, *folders: Path | None) -> str:
    """Changes whenever a file is added, removed, renamed, resized or rewritten."""
    lines = [str(name)]
    for folder in filter(None, folders):
        for file in os.scandir(folder):
            try:
                status = file.stat()
                lines.append(f"{file.name} {status.st_size} {status.st_mtime_ns}")
            except OSError:  # such as a dangling link
                lines.append(file.name)
    return hashlib.sha256(os.fsencode("\n".join(sorted(lines)))).hexdigest()


def _pair(image_folder: Path | None, label_folder: Path | None) -> _Entry:
    images = numbered_files(image_folder, "png|jpe?g")
    labels = numbered_files(label_folder, "json")
    present = images.keys() | labels.keys()
    rows, gaps = [], {}
    for number in range(min(present | {1}), max(present, default=0) + 1):
        image, label = images.get(number), labels.get(number)
        if number not in present:
            gaps[number] = "neither file"
        elif not image_folder or number not in images:
            gaps[number] = "no image"
        elif not label_folder or number not in labels:
            gaps[number] = "no label"
        elif not image or not label:
            gaps[number] = "two different files"
        elif not is_whole_image(image_folder / image):
            gaps[number] = "an unreadable image"
        elif content := read_label(label_folder / label):
            rows.append((number, image, *content))
        else:
            gaps[number] = "an unreadable label"
    numbers, files, keypoints, keypoints_3d, actions = ([row[i] for row in rows] for i in range(5))
    return {
        "numbers": np.array(numbers, int),
        "files": np.array(files, str),
        "keypoints": np.array(keypoints, np.float32).reshape(-1, len(JOINTS), 2),
        "keypoints_3d": np.array(keypoints_3d, np.float32).reshape(-1, len(JOINTS), 3),
        "actions": np.array(actions, str),
        "gap_numbers": np.array(list(gaps), int),
        "gap_causes": np.array(list(gaps.values()), str),
    }


def _read_index(path: Path) -> dict[str, _Entry]:
    """The cached entries, or none if the file is absent, damaged or of another version."""
    fields = (*_ARRAYS, "gap_numbers", "gap_causes")
    try:
        with np.load(path, allow_pickle=False) as index:
            if index["version"] != INDEX_VERSION:
                return {}
            return {key: {f: index[f"{key}/{f}"] for f in fields} for key in index["keys"].tolist()}
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return {}


def _write_index(path: Path, entries: dict[str, _Entry]) -> None:
    arrays = {f"{key}/{f}": array for key, entry in entries.items() for f, array in entry.items()}
    try:
        with replacing(path) as partial:
            np.savez(partial, version=INDEX_VERSION, keys=list(entries), **arrays)
    except OSError as error:
        message = f"Cannot save the index, so the next run will build it again: {error}"
        print_log(message, "current", logging.WARNING)
