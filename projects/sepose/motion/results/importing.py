"""Another tool's keypoints become an ordinary folder of results, on which every command works."""

import hashlib
import math
from pathlib import Path

from sepose.errors import InputError
from sepose.motion.results import folder as files
from sepose.motion.results.claiming import claiming
from sepose.motion.results.deriving import Saved
from sepose.motion.results.foreign import is_deeplabcut, is_openpose, read_deeplabcut, read_openpose


def as_results(path: Path, fps: float | None, overwrite: bool = False) -> Path:
    """`path` if it is ours, or else NAME_sepose beside it, which is kept while it is up to date."""
    ours = (files.results_folders(path)[0] / files.KEYPOINTS).is_file()
    if ours or not (is_deeplabcut(path) or is_openpose(path)):
        if fps is not None and path.exists():
            raise InputError(
                f"{path}: --fps is only for DeepLabCut CSV, in UTF-8, and OpenPose JSON"
            )
        return path
    if fps is None or not 0 < fps < math.inf:
        raise InputError(f"{path}: its frames have no times. Give their rate with --fps")
    if path.is_dir():
        path = path if path.name not in ("", "..") else path.resolve()
        table, name = read_openpose(path, fps), path.name.removesuffix("_json")
    else:
        table, name = read_deeplabcut(path, fps), path.stem
    folder = path.with_name(f"{name}_sepose")
    arrays = (table.times, table.frame_of, table.person_of, table.poses)
    digest = hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
    record = {"source": path.name, "joints": list(table.skeleton), "imported": digest}
    if not (folder / files.KEYPOINTS).is_file() or not (
        record.items() <= files.read_record(folder).items()
    ):
        with claiming(folder):
            files.remove(folder, files.earlier_results(folder, files.ALL_RESULTS, overwrite))
            Saved(table, folder, record).write()
    return folder
