"""Which clips a folder holds, and where the results of each go."""

import os
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sepose.errors import InputError
from sepose.motion.media.footage import frame_numbers, natural_order
from sepose.motion.media.images import is_image, is_still
from sepose.motion.results import folder as files
from sepose.motion.results.migration import open_provenance

VIDEO_SUFFIXES = (
    *(".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mts", ".m2ts", ".ts"),
    *(".mpg", ".mpeg", ".wmv", ".flv", ".3gp", ".mxf", ".ogv", ".gif"),
)
_NO_CLIPS = (
    *(files.RECORD, files.PROVENANCE, files.CORRECTIONS, files.EARLIER),
    *(files.OVERLAY_VIDEO, files.OVERLAY_IMAGE, files.PLOTS),
)
_FEWEST_FRAMES = 3  # numbered images that look like a clip


def inputs_in(source: Path, output: Path, as_frames: bool = False) -> dict[Path, Path]:
    """Each video and image at any depth in the folder `source`, and the folder for its results.

    With `as_frames`, each folder's still images are one clip, which that folder stands for.
    """
    clips, others = [], []
    for folder, paths in _walk(source):
        images = [path for path in paths if is_image(path)]
        videos = [path for path in paths if path.suffix.lower() in VIDEO_SUFFIXES]
        others += sorted(set(paths) - {*images, *videos})
        if as_frames and _are_stills(images):
            images = [folder]
        elif len(images) >= _FEWEST_FRAMES and frame_numbers(images) and _are_stills(images):
            warnings.warn(
                f"{folder}: its numbered images are taken as separate photos. If they are the "
                "frames of one clip, give their rate with --fps",
                stacklevel=1,
            )
        clips += sorted(images + videos, key=natural_order)
    if not clips:
        raise InputError(f"{source}: it holds no video and no image")
    if (ours := output.resolve()) != source.resolve() and ours.is_relative_to(source.resolve()):
        others = [path for path in others if not path.resolve().is_relative_to(ours)]
    if others:
        warnings.warn(
            f"{source}: skipping {len(others)} that are not named as videos or images, "
            f"such as {others[0].relative_to(source)}",
            stacklevel=1,
        )
    if clips == [source]:
        return {source: output}
    return {clip: output / place for clip, place in _places(source, clips).items()}


def _walk(source: Path) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder once, with its files, less hidden ones and earlier results."""
    seen, results = set(), set()

    def unreadable(error: OSError) -> None:
        warnings.warn(f"{error.filename}: skipping it ({error.strerror})", stacklevel=1)

    for place, subfolders, names in os.walk(source, onerror=unreadable, followlinks=True):
        folder = Path(place)
        if folder.resolve() in seen:
            subfolders.clear()
            continue
        seen.add(folder.resolve())
        visible = (name for name in subfolders if not name.startswith("."))
        subfolders[:] = sorted(visible, key=lambda name: natural_order(Path(name)))
        if {files.RECORD, files.PROVENANCE} & {*names}:
            results |= {folder / name for name in (*open_provenance(folder).written(), *_NO_CLIPS)}
            subfolders[:] = [name for name in subfolders if name not in _NO_CLIPS]
        paths = {folder / name for name in names if not name.startswith(".")}
        yield folder, sorted(sorted(paths - results), key=natural_order)


def _are_stills(images: list[Path]) -> bool:
    with suppress(InputError):  # running it reports that
        return len(images) > 1 and is_still(images[0])
    return True


def _places(source: Path, clips: list[Path]) -> dict[Path, Path]:
    """Each clip's own path without its suffix, unless that is another's or holds another's."""
    paths = {clip: clip.relative_to(source) for clip in clips}
    holders = {parent for path in paths.values() for parent in path.parents}
    options = {}
    for clip, path in paths.items():
        if not clip.is_dir():
            name = path.stem + "_" + path.suffix[1:]
            options[clip] = [path.with_name(path.stem), path.with_name(name), path]
        else:
            inside = path / (clip.resolve().name if clip == source else path.name)
            options[clip] = [inside if path in holders else path, *[path / "frames"] * 2]
    places = {clip: choices[0] for clip, choices in options.items()}
    for choice in (1, 2):
        taken = Counter(str(path).casefold() for path in (*places.values(), *holders))
        clashing = [clip for clip, path in places.items() if taken[str(path).casefold()] > 1]
        places |= {clip: options[clip][choice] for clip in clashing}
    return places
