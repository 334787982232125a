"""Whether the figures that a user reads are right, on clips as people really film them.

python benchmarks/everyday_measures.py RESULTS

RESULTS is an analysed batch. The references are model-labelled, but for `run_treadmill`'s, which
its author measured. Side-on cadences were read from the pixels at ankle height.
"""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import pandas as pd

from sepose.motion.results.stored import Results
from sepose.motion.track import Table

CADENCE, REPETITIONS, JUMPS = "cadence_steps_per_min", "repetitions", "jumps"
# Each clip's figure, its reference, and the share of that by which a right one may differ.
REFERENCES = {
    "walk_side": (CADENCE, 88, 0.03),
    "walk_there_and_backward": (CADENCE, 114.5, 0.03),
    "jog": (CADENCE, 185, 0.06),
    "run_treadmill": (CADENCE, 168.9, 0.03),
    "walk_rear": (CADENCE, 117, 0.05),
    "walk_front": (CADENCE, 100, 0.05),
    "squat_barbell": (REPETITIONS, 3, 0),
    "curl": (REPETITIONS, 5, 0),
    "deadlift": (REPETITIONS, 2, 0),
    "squat_front": (REPETITIONS, 5, 0),
    "jumps": (JUMPS, 6, 0),
    "cycling": (CADENCE, None, 0),
    "golf": (CADENCE, None, 0),
}
BREAK = 0.35  # of the length from hip to ankle


def subject_of(table: Table) -> int | None:
    """The person who is largest for longest."""
    sizes = np.fmax.reduce(table.poses[..., :2], 1) - np.fmin.reduce(table.poses[..., :2], 1)
    people = {person: np.nansum(sizes[rows]) for person, rows in table.people().items()}
    return max(people, key=people.__getitem__, default=None)


def leg_breaks(table: Table) -> int:
    """The frames in which the second difference of the ankles' gap along x passes `BREAK`."""
    if (subject := subject_of(table)) is None:
        return 0
    track = table.tracks()[subject]
    every = max(1, round(1 / 30 / np.median(np.diff(table.times))))  # as at 30 fps
    hips, ankles = (
        track.points[::every, [table.skeleton.index(f"{s}_{part}") for s in ("left", "right")]]
        for part in ("hip", "ankle")
    )
    leg = np.nanmedian(np.linalg.norm(hips - ankles, axis=-1))
    return int((np.abs(np.diff(ankles[:, 0, 0] - ankles[:, 1, 0], 2)) > BREAK * leg).sum())


def verdict(folder: Path) -> str:
    """The clip's figure, and whether it is right, wrong or withheld."""
    column, reference, slack = REFERENCES[folder.name]
    summary = pd.read_csv(folder / "analysis" / "summary.csv").set_index("person")
    refined = folder / "refined"
    subject = subject_of(Results.read(refined if refined.is_dir() else folder).table)
    figure = summary[column].get(subject, np.nan) if column in summary else np.nan
    if not figure > 0:
        return "withheld" if reference else "none, right"
    right = reference and abs(figure - reference) <= slack * reference
    return f"{figure:.0f}, {'right' if right else 'WRONG'}"


def print_table(batches: dict[str, Path]) -> None:
    """A row for each clip, and two columns for each named batch."""
    titles = (f"{name} | Raw leg breaks" for name in batches)
    print(f"| Clip | Reference | {' | '.join(titles)} |\n|---|--:|{'---|--:|' * len(batches)}")
    for clip, (_, reference, _) in REFERENCES.items():
        if all((batch / clip).is_dir() for batch in batches.values()):
            folders = (batch / clip for batch in batches.values())
            cells = (f"{verdict(f)} | {leg_breaks(Results.read(f).table)}" for f in folders)
            print(f"| {clip} | {reference or 'none'} | {' | '.join(cells)} |")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+")
    print_table({batch: Path(batch) for batch in parser.parse_args().results})
