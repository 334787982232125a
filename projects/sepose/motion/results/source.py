"""The video from which a folder of results was made."""

import math
import warnings
from pathlib import Path, PureWindowsPath

from sepose.errors import InputError
from sepose.motion.media.footage import images_in, open_footage
from sepose.motion.media.frames import Footage
from sepose.motion.results.folder import FLOW, run_folder
from sepose.motion.results.provenance import Provenance

_NEARBY = 3  # the folder, a batch's folder, and the one that holds that


def describe_source(source: Path) -> dict:
    """What a run's record holds, so that its source can be found and recognised."""
    return {
        "source": str(source if source.name not in ("", "..") else source.resolve()),
        "source_path": str(source.resolve()),
        "source_bytes": _bytes_in(source),
        "source_is_folder": source.is_dir(),
    }


def _bytes_in(source: Path) -> int:
    if not source.is_dir():
        return source.stat().st_size
    return sum(path.stat().st_size for path in images_in(source))


def find_video(folder: Path, record: dict) -> Path | None:
    """The source that `record` names: where it was, where `refine --video` said, or nearby."""
    if not record.get("size"):  # another tool's keypoints
        return None
    source, folder = Path(record["source"]), run_folder(folder.resolve())
    above = [folder, *folder.parents]
    # A relative path began where `predict` ran, which is usually somewhere above its results.
    places = [base / source for base in above] + [source]
    parts = PureWindowsPath(record["source"]).parts  # either kind of slash
    places += [base.joinpath(*parts[-depth:]) for depth in (2, 1) for base in above[:_NEARBY]]
    flow = Provenance(folder).stages.get(FLOW)
    known = (flow and flow.settings.get("video"), record.get("source_path"))
    for place in [*(Path(str(path)) for path in known if path), *places]:
        fits = place.is_dir() if record.get("source_is_folder") else place.is_file()
        if fits and record.get("source_bytes") in (None, _bytes_in(place)):
            return place
    return None


def require_source(video: Path, record: dict) -> None:
    """Refuse a video that the user names as a run's source, if it is another."""
    if not video.exists():
        raise InputError(f"{video}: no such video")
    if "source_bytes" not in record:
        warnings.warn(f"{video}: the results do not say whether this is their video", stacklevel=1)
    elif _bytes_in(video) != record["source_bytes"]:
        raise InputError(
            f"{video}: it is not the video of these results, which was {record['source_bytes']:,} "
            "bytes long. Give that one, or --no-video"
        )


def open_video(video: Path, record: dict) -> Footage:
    """The frames that the run read. Their numbers are the table's, but times are as it plays."""
    options = record.get("options", {})
    start, end = options.get("start") or 0, options.get("end") or math.inf
    return open_footage(video, record.get("fps"), start, end, options.get("capture_fps"))
