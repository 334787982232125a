"""The CPU time and memory of `sepose predict --no-overlay` as a clip grows, beside MediaPipe's.

CLIP shows one person, and is played back and forth to make long ones.
Both run the same size of network.
"""

import itertools
import os
import subprocess
import tempfile
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from motion import PEER, SEPOSE

from sepose.motion.media.encoder import video_writer
from sepose.motion.media.footage import open_footage


def usage(*command: object) -> tuple[float, float]:
    """Its CPU seconds, and its peak megabytes."""
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        _, status, used = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1000


def write_clips(clip: Path, folders: dict[int, Path]) -> None:
    footage = open_footage(clip)
    images = [frame.image for frame in itertools.islice(footage.frames, 100)]
    for count, folder in folders.items():
        folder.mkdir()
        with video_writer(folder / "clip.mp4", footage.fps) as append:
            for image in itertools.islice(itertools.cycle(images + images[::-1]), count):
                append(image)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--mediapipe", metavar="PYTHON", required=True)
    parser.add_argument("--frames", type=int, nargs=2, default=[100, 1100], metavar="N")
    parser.add_argument("--model", choices=("blaze", "blaze-heavy"), default="blaze-heavy")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        folders, out = (
            {count: Path(root, str(count)) for count in options.frames},
            Path(root, "out"),
        )
        # A child's peak memory starts from its parent's, so the frames are held by another.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_clips, options.clip, folders).result()
        peer = (options.mediapipe, PEER, *["--heavy"] * (options.model == "blaze-heavy"))
        flags = ["--model", options.model, "-o", out, "--no-overlay", "--overwrite"]
        used = {
            "MediaPipe": [usage(*peer, f, out / "peer") for f in folders.values()],
            "SEPose": [usage(*SEPOSE, "predict", f, *flags) for f in folders.values()],
        }
    few, many = options.frames
    for name, ((short, least), (long, most)) in used.items():
        each = (long - short) / (many - few)
        print(
            f"{name}: {short - few * each:.1f} s to start, then {1000 * each:.1f} ms a frame; "
            f"{least:.0f} MB for {few} frames and {most:.0f} MB for {many}"
        )


if __name__ == "__main__":
    main()
