"""Tables 4 to 6 and 11 from finished runs, with how joints were hidden and how training went."""

import json
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from egostan.datasets.windows import FrameSequence, window_ends
from egostan.experiments.paper import published
from egostan.experiments.report import write_report
from sepose.errors import MALFORMED, blaming
from sepose.experiments.shared.reports import markdown_table

_MOST_COLUMNS = 6


def comparison(runs: Mapping[str, Sequence[Path]], folder: Path) -> str:
    """Each variant's errors above the paper's. Their chart is saved in `folder`."""
    names = published.NAMES
    files = {names[row]: [run / "metrics.json" for run in each] for row, each in runs.items()}
    theirs = {f"{names[row]} (paper)": published.METRICS.get(row) for row in runs}
    return write_report(files, folder, {name: row for name, row in theirs.items() if row})


def progress(runs: Mapping[str, Sequence[Path]]) -> str:
    """Validation error as training went on, which shows whether the order has settled."""
    curves = {
        published.NAMES[row]: [read_entry(run / "progress.json", "validation") for run in each]
        for row, each in runs.items()
    }
    steps = sorted(set.intersection(*(set(c) for each in curves.values() for c in each)), key=int)
    steps = steps[:: -int(np.ceil(len(steps) / _MOST_COLUMNS))][::-1]
    errors = np.array([[np.mean([c[s] for c in each]) for s in steps] for each in curves.values()])
    ranks = errors.argsort(0).argsort(0) + 1
    rows = [
        [name, *map("{:.1f} ({})".format, values, places)]
        for name, values, places in zip(curves, errors, ranks, strict=True)
    ]
    title = "## Validation MPJPE (mm) and rank, after each number of steps"
    return f"{title}\n\n{markdown_table([['Model', *steps], *rows])}"


def grid(runs: Mapping[tuple[int, int], Path]) -> str:
    """Table 11, from a run for each (length, skip)."""
    rows = [["Frames skipped", *(f"Length {length}" for length in published.LENGTHS)]]
    for skip, theirs in published.GRID.items():
        ours = (read_entry(runs[n, skip] / "metrics.json", "MPJPE") for n in published.LENGTHS)
        rows.append([str(skip), *map("{:.1f} ({})".format, ours, theirs)])
    title = "## Table 11: FMT's MPJPE (mm) with the first seed, and the paper's in brackets"
    return f"{title}\n\nSkips are counted at 30 frames a second.\n\n{markdown_table(rows)}"


def hiding(sequences: Sequence[FrameSequence], length: int, skip: int) -> str:
    """Whether joints hide often enough to score, and briefly enough for a window to help."""
    windows, spans, back = [], [], np.arange(length) * (skip + 1)
    for sequence in sequences:
        hidden = np.asarray(sequence.hidden)
        windows.append(hidden[window_ends(sequence.numbers, back[-1]) - back[:, None]])
        spans += [len([*run]) for joint in hidden.T for flag, run in groupby(joint) if flag == 1]
    now, *earlier = np.concatenate(windows, 1)
    if not (now == 1).any():
        return "The test set's labels mark no joint as hidden."
    glimpsed = (np.array(earlier) == 0).any(0)[now == 1].mean()
    return (
        f"Of the test set's joints that are marked hidden or seen, {np.nanmean(now):.0%} are "
        f"hidden, for a median of {np.median(spans):g} frames at a time. A window spans "
        f"{back[-1] + 1} frames, and {glimpsed:.0%} of hidden joints are seen earlier in theirs."
    )


def read_entry(path: Path, key: str) -> Any:
    """One entry of a run's JSON file."""
    with blaming(path, "cannot read it", MALFORMED):
        return json.loads(path.read_bytes())[key]
