"""Score models on real clips, beside MediaPipe in the same run, and time each whole process.

A folder of CLIPS has motion capture beside each video, as `motion_measures.py` describes, or else
holds the clips of `everyday_measures.py`. MediaPipe's points go through our analysis too.
"""

import resource
import shlex
import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path

import everyday_measures
import numpy as np
import pandas as pd
from angles import errors_of_angles
from motion_measures import TITLES, cells, errors_of_folder, summarise

from sepose.shipped import DEFAULT_MODEL

SEPOSE = (sys.executable, "-c", "from sepose.cli import main; main()")
PEER = Path(__file__).with_name("mediapipe_peer.py")
PEER_FLAGS = {"full": (), "filtered": ("--filtered",), "heavy": ("--heavy",)}


def cpu_seconds(*command: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def runs(
    clips: Path, output: Path, models: list[str], python: str | None, peers: list[str]
) -> Iterator[tuple[str, Path, float]]:
    """Each contender's name, results and CPU time."""
    for peer in peers if python else ():
        folder = output / f"mediapipe_{peer}"
        yield (
            f"MediaPipe, {peer}",
            folder,
            cpu_seconds(python, PEER, clips, folder, *PEER_FLAGS[peer]),
        )
    for number, model in enumerate(models):
        flags = ("--no-overlay", "--overwrite", "--model", *shlex.split(model))
        folder = output / f"{number}_{Path(flags[3]).stem}"
        # So that the timed run finds what it converts in the cache, as a user's second would.
        first = min(clips.glob("*.mp4"))
        cpu_seconds(*SEPOSE, "predict", first, "-o", folder / first.stem, "--end", 0.1, *flags)
        yield model, folder, cpu_seconds(*SEPOSE, "predict", clips, "-o", folder, *flags)


def scores(batch: Path, part: str, truths: list[Path]) -> str:
    folders = [(batch / truth.stem / part, truth) for truth in truths]
    found = summarise(errors_of_folder(*pair) for pair in folders)
    angles = [errors_of_angles(*pair) for pair in folders]
    errors = [pd.Series(np.concatenate([clip[j] for clip in angles])) for j in ("knee", "hip")]
    (knee, hip), given = (own.abs().mean() for own in errors), pd.concat(errors).notna().mean()
    return f"{cells(found)} | {knee:.1f} / {hip:.1f} ({given:.0%})"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("clips", type=Path, nargs="+", metavar="CLIPS")
    add("-o", "--output", type=Path, required=True, help="for each contender's results")
    add("--model", action="append", help="with any flags of `sepose predict`; it can be repeated")
    add("--mediapipe", metavar="PYTHON", help="one that has mediapipe 0.10.14")
    add("--peers", nargs="+", choices=PEER_FLAGS, default=["heavy"], help="MediaPipe's settings")
    options = parser.parse_args()
    for clips in options.clips:
        models, truths = options.model or [DEFAULT_MODEL], sorted(clips.glob("*.npz"))
        done = list(
            runs(clips, options.output / clips.name, models, options.mediapipe, options.peers)
        )
        print(f"\n{clips}")
        for name, _, seconds in done:
            print(f"{name}: {seconds:.1f} CPU seconds, {seconds / done[0][2]:.2f}× the first")
        if not truths:
            for _, batch, _ in done:
                cpu_seconds(*SEPOSE, "analyse", batch, "--overwrite")
            everyday_measures.print_table({name: batch for name, batch, _ in done})
            continue
        print(f"| | {TITLES} | Knee / hip error in 3D, ° (given) |\n|---|{'--:|' * 6}")
        for name, batch, _ in done:
            print(f"| {name} | {scores(batch, '', truths)} |")
            if (batch / truths[0].stem / "refined").is_dir():
                print(f"| {name}, refined | {scores(batch, 'refined', truths)} |", flush=True)


if __name__ == "__main__":
    main()
