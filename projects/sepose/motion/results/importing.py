"""Another tool's keypoints become an ordinary folder of results, on which every command works."""

import hashlib
import math
from pathlib import Path

from sepose.errors import InputError
from sepose.motion.results import folder as names
from sepose.motion.results.foreign import is_deeplabcut, is_openpose, read_deeplabcut, read_openpose
from sepose.motion.results.migration import open_provenance
from sepose.motion.results.provenance import Stage, noting
from sepose.motion.results.stored import Results


def load_results(path: str | Path, *, refined: bool = False, fps: float | None = None) -> Results:
    """Read a folder of results, a keypoints.csv, a DeepLabCut CSV or a folder of OpenPose JSON.

    Nothing is written. A table that is stale is read with a warning.

    Args:
        refined: read the refined keypoints of a folder, and not its raw ones.
        fps: the frame rate of another tool's keypoints.

    Example, after `sepose demo --video`:
        results = sepose.load_results("work_dirs/demo/walk")
        results.tracks()[0].points  # (frames, joints, 2) pixels of person 0
        results.to_frame().query("keypoint == 'left_knee'")
    """
    path = Path(path)
    return _read_foreign(path, fps) or Results.read(
        path / names.REFINED / names.KEYPOINTS if refined else path
    )


def as_results(path: Path, fps: float | None, overwrite: bool = False) -> Path:
    """`path` if it is ours, or else NAME_sepose beside it, which follows its source."""
    if (results := _read_foreign(path, fps)) is None:
        return path
    folder = results.folder
    if not (folder / names.KEYPOINTS).is_file() or not (
        results.record.items() <= names.read_record(folder).items()
    ):
        stage = Stage("keypoints", settings={"fps": fps}, warnings=results.warnings)
        with (
            names.claiming(folder),
            open_provenance(folder).making("keypoints", stage, overwrite) as staging,
        ):
            results.write(staging)
    return folder


def _read_foreign(path: Path, fps: float | None) -> Results | None:
    ours = (names.results_folders(path)[0] / names.KEYPOINTS).is_file()
    if ours or not (is_deeplabcut(path) or is_openpose(path)):
        if fps is not None and path.exists():
            raise InputError(
                f"{path}: --fps is only for DeepLabCut CSV, in UTF-8, and OpenPose JSON"
            )
        return None
    if fps is None or not 0 < fps < math.inf:
        raise InputError(f"{path}: its frames have no times. Give their rate with --fps")
    with noting(path.parent) as said:
        if path.is_dir():
            path = path if path.name not in ("", "..") else path.resolve()
            table, name = read_openpose(path, fps), path.name.removesuffix("_json")
        else:
            table, name = read_deeplabcut(path, fps), path.stem
    arrays = (table.times, table.frame_of, table.person_of, table.poses)
    digest = hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
    record = {"source": path.name, "joints": list(table.skeleton), "imported": digest}
    return Results(table, path.with_name(f"{name}_sepose"), record, warnings=said)
