"""Detections kept on disk, under the content of the detector and of each image."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from sepose.deploy.detector import PersonDetector
from sepose.files import digest, replacing
from sepose.motion.media.images import read_image

VERSION = 1


class DetectionCache:
    """Runs `detector` on an image file, unless it has seen that image before."""

    def __init__(self, detector: PersonDetector, folder: Path | None = None) -> None:
        settings = repr((detector.cfg.model, detector.steps, detector.label))
        key = hashlib.sha256((settings + digest(detector.checkpoint)).encode()).hexdigest()
        self.folder = (folder or user_cache_path("sepose") / "detections") / key[:32]
        self.detector = detector

    def __call__(self, image: str | Path) -> np.ndarray:
        entry = self.folder / f"{digest(Path(image))[:32]}.json"
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError):  # then detect again
            stored = json.loads(entry.read_bytes())
            if stored["version"] == VERSION:
                return np.array(stored["boxes"], np.float32).reshape(-1, 5)
        boxes = self.detector(read_image(image))
        with replacing(entry) as partial:
            partial.write_text(json.dumps({"version": VERSION, "boxes": boxes.tolist()}))
        return boxes
