"""The CPU time to analyse an hour at 30 frames a second, over that of only reading its table.

    python benchmarks/analysis_time.py TRIAL.npz OUTPUT

The trial is one of `gait.py`'s, on a treadmill. It is repeated for the hour, with the joints that
it lacks held beside its shoulders, so that there are as many as the default model has.
"""

import time
from argparse import ArgumentParser
from pathlib import Path

import numpy as np

from sepose.motion.jobs.workshop import Workshop
from sepose.motion.results.stored import Results
from sepose.motion.skeleton import ATHLETE_JOINTS, Skeleton
from sepose.motion.track import Table

FPS = 30


def repeated(trial: dict, minutes: float) -> Table:
    frames = np.arange(round(minutes * 60 * FPS))
    strikes = trial["contacts"][trial["contacts"][:, 0] == 0, 1]
    first, last = np.nanmin(strikes), np.nanmax(strikes)
    xyz = trial["xyz"][np.searchsorted(trial["time"], first + frames / FPS % (last - first))]
    known = dict(zip(trial["names"], xyz.swapaxes(0, 1), strict=True))
    offsets = {"elbow": (0, -0.3, 0), "wrist": (0.25, -0.3, 0)}
    points = [
        known.get(joint, known["left_shoulder"] + offsets.get(joint.split("_")[-1], (0.05, 0.2, 0)))
        for joint in ATHLETE_JOINTS
    ]
    pixels = np.stack(points, 1) * [250, -250, -250] + [500, 500, 0]
    pixels += np.random.default_rng(0).normal(0, 1, pixels.shape)
    poses = np.insert(pixels, 2, 1, -1)
    return Table(Skeleton.of(ATHLETE_JOINTS), frames, frames / FPS, frames, 0 * frames, poses)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("trial", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--minutes", type=float, default=60)
    options = parser.parse_args()
    table = repeated(dict(np.load(options.trial)), options.minutes)
    Results(
        table, options.output, {"source": options.trial.name, "joints": list(table.skeleton)}
    ).write()
    start = time.process_time()
    Results.read(options.output)
    reading = time.process_time() - start
    page = Workshop(options.output, overwrite=True).analyse(height=1.75)
    whole = time.process_time() - start - reading
    print(f"Analysing took {whole:.1f} s, which is {whole / reading:.1f} times the reading in it.")
    print(f"{page} is {page.stat().st_size / 1e6:.0f} MB.")
