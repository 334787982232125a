"""Another tool's keypoints become an ordinary folder of results, on which every command works."""

import hashlib
import math
import warnings
from dataclasses import replace
from pathlib import Path

from sepose.errors import InputError
from sepose.motion.results import folder as names
from sepose.motion.results.foreign import is_deeplabcut, is_openpose, read_deeplabcut, read_openpose
from sepose.motion.results.migration import open_provenance
from sepose.motion.results.provenance import Provenance, Stage, noting
from sepose.motion.results.stored import Results
from sepose.motion.skeleton import SIDES, Skeleton, marker_name

_NO_TIMES = "its frames have no times. Give their rate with --fps"
_LISTED = 12  # names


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
    if foreign := _read_foreign(path, fps):
        if refined:
            raise InputError(
                f"{path}: another tool's keypoints are raw. Give them to sepose.refine"
            )
        return foreign
    results = Results.read(path / names.REFINED / names.KEYPOINTS if refined else path)
    source = _source_of(path)
    if source and (now := _read_foreign(source, None)) and not _is_imported(now):
        stale = f"these results are stale, since {source.name} has changed"
        warnings.warn(f"{path}: {stale}", stacklevel=2)
        return replace(results, warnings=[*results.warnings, stale])
    return results


def as_results(path: Path, fps: float | None, overwrite: bool = False) -> Path:
    """`path` if it is ours, or else NAME_sepose beside it, which follows its source."""
    if (results := _read_foreign(path, fps)) is None:
        return path
    folder = results.folder
    if not _is_imported(results):
        settings = {"fps": fps or _last_fps(folder)}
        stage = Stage("keypoints", settings=settings, warnings=results.warnings)
        with (
            names.claiming(folder),
            open_provenance(folder).making("keypoints", stage, overwrite) as staging,
        ):
            results.write(staging)
    return folder


def follow_source(path: Path, overwrite: bool = False) -> None:
    """Import a folder's keypoints again, if they are another tool's and have changed."""
    if source := _source_of(path):
        as_results(source, None, overwrite)


def _source_of(path: Path) -> Path | None:
    folder = names.run_folder(names.table_in(path).parent.resolve())
    if not _last_fps(folder):
        return None
    source = folder.parent / Path(names.read_record(folder).get("source", "")).name
    return source if _folder_for(source) == folder and _is_foreign(source) else None


def _last_fps(folder: Path) -> float | None:
    stage = Provenance(folder).stages.get("keypoints")
    return stage.settings.get("fps") if stage else None


def _is_imported(results: Results) -> bool:
    there = (results.folder / names.KEYPOINTS).is_file()
    return there and results.record.items() <= names.read_record(results.folder).items()


def sources_in(batch: Path, fps: float | None) -> dict[Path, Path]:
    """Other tools' keypoints at any depth in a folder, each by the folder for its results.

    There are none without `fps`, so a batch then has only those that were imported before.
    """
    sources: dict[Path, Path] = {}
    for source in _sources(batch):
        if (other := sources.setdefault(_folder_for(source), source)) != source:
            raise InputError(
                f"{source}: its results would replace those of {other.name}. Rename it"
            )
    if fps is not None:
        return sources
    if new := [source for folder, source in sources.items() if not folder.exists()]:
        if names.results_folders(batch) == [batch]:
            raise InputError(f"{new[0]}: {_NO_TIMES}")
        warnings.warn(
            f"{batch}: skipping {len(new)}, such as {new[0].name}, as {_NO_TIMES}", stacklevel=1
        )
    return {}


def _sources(folder: Path) -> list[Path]:
    if not folder.is_dir() or (folder / names.KEYPOINTS).is_file():
        return []
    found = []
    for child in sorted(folder.glob("[!.]*")):
        if child.suffix.lower() in (".csv", ".tsv", ".txt") and is_deeplabcut(child):
            found.append(child)
        elif child.is_dir() and not child.is_symlink():
            found += _sources(child) or [child] * _is_foreign(child)
    return found


def _is_foreign(path: Path) -> bool:
    ours = (names.results_folders(path)[0] / names.KEYPOINTS).is_file()
    return not ours and (is_deeplabcut(path) or is_openpose(path))


def _folder_for(source: Path) -> Path:
    name = source.name.removesuffix("_json") if source.is_dir() else source.stem
    return source.with_name(f"{name}_sepose")


def _read_foreign(path: Path, fps: float | None) -> Results | None:
    if not _is_foreign(path):
        if fps is not None and path.exists():
            raise InputError(
                f"{path}: --fps is only for DeepLabCut CSV, in UTF-8, and OpenPose JSON"
            )
        return None
    path = path if path.name not in ("", "..") else path.resolve()
    fps = _last_fps(_folder_for(path)) if fps is None else fps
    if fps is None or not 0 < fps < math.inf:
        raise InputError(f"{path}: {_NO_TIMES}")
    with noting(path.parent) as said:
        table = (read_openpose if path.is_dir() else read_deeplabcut)(path, fps)
        _warn_of_names(path, table.skeleton)
    arrays = (table.times, table.frame_of, table.person_of, table.poses)
    digest = hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
    record = {"source": path.name, "joints": list(table.skeleton), "imported": digest}
    return Results(table, _folder_for(path), record, warnings=said)


def _warn_of_names(path: Path, skeleton: Skeleton) -> None:
    """Other points do no harm, unless they may be the parts that it lacks."""
    parts = ("shoulder", "hip", "knee", "ankle", "heel", "big_toe")
    lacking = [p for p in parts if all(skeleton.place(f"{s}_{p}") is None for s in SIDES)]
    if lacking and (unknown := skeleton.unknown):
        listed = ", ".join(unknown[:_LISTED]) + " and others" * (len(unknown) > _LISTED)
        warnings.warn(
            f"{path}: these names are not known: {listed}. To be analysed, a joint needs its side "
            f"and its part, as in left_{lacking[0]} or {marker_name(f'right_{lacking[0]}')}",
            stacklevel=1,
        )
