"""The CPU time of `sepose predict --no-overlay` to start and for each frame, beside MediaPipe's.

CLIP shows one person, and is played back and forth to make a long one.
"""

import itertools
import os
import tempfile
from argparse import ArgumentParser
from pathlib import Path

from motion import PEER, SEPOSE, cpu_seconds

from sepose.motion.media.encoder import video_writer
from sepose.motion.media.footage import open_footage

FRAMES = 500


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--mediapipe", metavar="PYTHON", required=True)
    options = parser.parse_args()
    footage = open_footage(options.clip)
    images = [frame.image for frame in footage.frames]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SEPOSE_CACHE"] = f"{folder}/cache"
        short, long, out = (Path(folder, name) for name in ("short", "long", "out"))
        for videos, count in ((short, 1), (long, FRAMES + 1)):
            videos.mkdir()
            with video_writer(videos / "clip.mp4", footage.fps) as append:
                for image in itertools.islice(itertools.cycle(images + images[::-1]), count):
                    append(image)
        flags = ("-o", out, "--no-overlay", "--overwrite")
        first, start, whole = (cpu_seconds(*SEPOSE, v, *flags) for v in (short, short, long))
        peer_start, peer_whole = (
            cpu_seconds(options.mediapipe, PEER, v, out / "peer") for v in (short, long)
        )
    ours, peer = (whole - start) / FRAMES, (peer_whole - peer_start) / FRAMES
    print(f"One frame: {first:.1f} s on a first run, then {start:.1f} s ({start / first:.2f}×)")
    print(f"Each further frame: {1000 * ours:.0f} ms, {ours / peer:.2f}× MediaPipe's")


if __name__ == "__main__":
    main()
