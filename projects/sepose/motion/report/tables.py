"""The angles, events and summary as CSV."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from sepose.files import replacing
from sepose.motion.analysis.clip import Analysis
from sepose.motion.analysis.findings import Findings
from sepose.motion.analysis.summary import columns
from sepose.motion.results.table import as_text, cell

SUMMARY_COLUMNS = ("person", "activity", "start", "end", *columns(), "notes")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence]) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)


def write_tables(folder: Path, analysis: Analysis) -> None:
    table, people = analysis.results.table, dict(sorted(analysis.people.items()))
    numbers = {person: table.numbers[track.frames] for person, track in table.tracks().items()}
    write_angles(folder / "angles.csv", people, numbers)
    write_events(folder / "events.csv", people)
    write_summary(folder / "summary.csv", people)


def write_angles(
    path: Path, people: Mapping[int, Findings], numbers: Mapping[int, np.ndarray]
) -> None:
    """`numbers` are those of each person's frames."""

    def rows() -> Iterator[tuple]:
        for person, found in people.items():
            degrees = np.transpose(list(found.angles.values())).round(2) + 0.0  # no "-0.00"
            frames = zip(numbers[person].tolist(), found.body.times, degrees, strict=False)
            for number, time, values in tqdm(frames, "Angles", len(degrees), delay=2):
                when = cell(time, 6)
                for name, value in zip(found.angles, values.tolist(), strict=True):
                    yield number, when, person, name, cell(value, 2)

    write_csv(path, ("frame", "time", "person", "angle", "degrees"), rows())


def write_events(path: Path, people: Mapping[int, Findings]) -> None:
    rows = (
        (person, event.side, event.kind, cell(event.time))
        for person, found in people.items()
        for event in found.movement.events()
    )
    write_csv(path, ("person", "side", "event", "time"), rows)


def write_summary(path: Path, people: Mapping[int, Findings]) -> None:
    rows = (
        (
            *(person, found.movement.activity, *map(cell, found.body.times[[0, -1]])),
            *(cell(found.figures.get(name, np.nan), digits) for name, digits in columns().items()),
            as_text(" ".join(found.notes)),
        )
        for person, found in people.items()
    )
    write_csv(path, SUMMARY_COLUMNS, rows)
