"""Score models on clips with motion capture, beside MediaPipe, and time each whole process.

CLIPS holds NAME.mp4 and NAME.npz for each clip, as `motion_measures.py` describes.
"""

import resource
import shlex
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path

from motion_measures import errors_of_folder, summarise

SEPOSE = (sys.executable, "-c", "from sepose.cli import main; main()", "predict")
PEER = Path(__file__).with_name("mediapipe_peer.py")


def cpu_seconds(*command: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path)
    parser.add_argument("output", type=Path, help="for each contender's results")
    parser.add_argument(
        "--model",
        action="append",
        help="a model and any flags of `sepose predict`, in one string. It can be repeated",
    )
    parser.add_argument("--mediapipe", metavar="PYTHON", help="one that has mediapipe 0.10.14")
    options = parser.parse_args()
    truths = sorted(options.clips.glob("*.npz"))

    def report(name: str, folder: Path, seconds: float | None, part: str = "") -> None:
        found = summarise(errors_of_folder(folder / clip.stem / part, clip) for clip in truths)
        time = f"{seconds:.1f}" if seconds else ""
        time += f" ({seconds / peer_seconds:.2f}×)" if seconds and peer_seconds else ""
        print(
            f"| {name} | {found['pck']:.1f} | {found['toes_pck']:.1f} | "
            f"{found['acceleration_mean']:.1f} / {found['acceleration_median']:.1f} | "
            f"{found['speed_kept']:.2f} | {time} |",
            flush=True,
        )

    print("| | PCK | Toes | Acceleration error, mm: mean / median | Speed kept | CPU seconds |")
    print("|---|--:|--:|--:|--:|--:|")
    peer_seconds = None
    if options.mediapipe:
        for name, flags in (("mediapipe", ()), ("mediapipe_filtered", ("--filtered",))):
            folder = options.output / name
            seconds = cpu_seconds(options.mediapipe, PEER, options.clips, folder, *flags)
            peer_seconds = peer_seconds or seconds
            report(name, folder, seconds)
    for number, model in enumerate(options.model or ["athlete"]):
        flags = ("--no-overlay", "--overwrite", "--model", *shlex.split(model))
        folder = options.output / f"{number}_{Path(flags[3]).stem}"
        # So that the timed run finds its converted models in the cache, as a user's second would.
        cpu_seconds(*SEPOSE, truths[0].with_suffix(".mp4"), "-o", folder / truths[0].stem, *flags)
        report(model, folder, cpu_seconds(*SEPOSE, options.clips, "-o", folder, *flags))
        if (folder / truths[0].stem / "refined").is_dir():
            report(f"{model}, refined", folder, None, "refined")


if __name__ == "__main__":
    main()
