"""How the time and memory of work on a table grow when it is ten times as long, or as crowded.

    python benchmarks/table_scale.py OUTPUT

Each job is a fresh process, and its figures are less those of the same job on a few frames.
Memory is the peak, for each keypoint. It needs Linux.
"""

import shutil
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path

import numpy as np

from sepose.motion.results.stored import Results
from sepose.motion.skeleton import ATHLETE
from sepose.motion.track import Table

FPS, VISIT = 30, 12  # the frames for which each of a crowd is seen
SEPOSE = (sys.executable, "-c", "from sepose.cli import main; main()")
JOBS = {
    "read": (sys.executable, "-c", "import sys, sepose; sepose.load_results(sys.argv[1])"),
    "refine": (*SEPOSE, "refine", "--no-video"),
    "filter": (*SEPOSE, "filter", "--butterworth=6", "--export", "trc", "dlc", "--"),
    "convert": (*SEPOSE, "convert", "--export", "openpose", "coco", "--"),
}


def write_sway(folder: Path, frames: int, people: int) -> None:
    """Noisy, swaying joints, of each person in turn."""
    random, numbers = np.random.default_rng(0), np.arange(frames)
    phases = 2 * np.pi * numbers[:, None, None] / FPS + random.uniform(0, 6, (len(ATHLETE), 4))
    poses = random.uniform(100, 500, phases.shape[1:]) + 20 * np.sin(phases)
    poses += random.normal(0, 1, poses.shape)
    poses[..., 2] = 0.9
    table = Table(ATHLETE, numbers, numbers / FPS, numbers, numbers * people // frames, poses)
    Results(table, folder, {"source": "clip.mp4", "joints": list(ATHLETE)}).write()


def cost(job: tuple[str, ...], source: Path) -> np.ndarray:
    """CPU seconds and peak bytes."""
    folder = Path(shutil.copytree(source, source.with_name("work")))
    # A child's peak starts from its parent's, so a small process stands between.
    watch = "import sys, subprocess as s; s.run(sys.argv[1:], check=True, capture_output=True)"
    report = "from resource import *; u = getrusage(RUSAGE_CHILDREN); print(u[0] + u[1], u[2])"
    printed = subprocess.check_output([sys.executable, "-c", f"{watch}; {report}", *job, folder])
    shutil.rmtree(folder)
    return np.array(printed.split(), float) * (1, 1024)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--minutes", type=float, default=2, help="of the shorter clip")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    options = parser.parse_args()
    usual = round(options.minutes * 60 * FPS)
    sizes = [(VISIT, 1), (usual, 1), (10 * usual, 1), (20 * VISIT, 20), (200 * VISIT, 200)]
    for frames, people in sizes:
        write_sway(options.output / f"{frames}_{people}", frames, people)
    for name in options.jobs:
        start, *costs = (cost(JOBS[name], options.output / f"{f}_{p}") for f, p in sizes)
        print(f"{name}: starting takes {start[0]:.1f} s and {start[1] / 1e6:.0f} MB")
        for (frames, people), (seconds, peak) in zip(sizes[1:], costs - start, strict=True):
            each = peak / frames / len(ATHLETE)
            print(f"  {frames} frames, {people} people: {seconds:.1f} s, {each:.0f} bytes")
