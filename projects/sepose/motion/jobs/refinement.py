"""From a folder of results to its refined one, and the pictures that show it."""

import warnings
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from sepose.motion.refining.corrections import offer_template, read_corrections
from sepose.motion.refining.settings import Settings
from sepose.motion.refining.steps import refine_table
from sepose.motion.results import folder as files
from sepose.motion.results.deriving import Saved
from sepose.motion.results.plots import plot_trajectories
from sepose.motion.results.trust import Trust, write_trust

_LISTED_PEOPLE, _LISTED_MOMENTS = 8, 3


def refine_folder(
    saved: Saved,
    flow: np.ndarray | None = None,
    overlay_on: Path | None = None,
    formats: Sequence[str] = (),
    settings: Settings | None = None,
) -> tuple[Saved, Trust]:
    """Replace the folder's `refined` one, and draw its own plots again from the result.

    Args:
        flow: from `FlowGatherer.of` or `gather_flow`.
        overlay_on: the video, if the overlay is to be drawn too.
        formats: to export in the refined folder.
    """
    settings, corrections = settings or Settings(), read_corrections(saved.folder)
    cuts = saved.record.get("cuts", ())
    table, trust = refine_table(saved.table, settings, flow, corrections, cuts)
    how = {"settings": asdict(settings), "corrections": [line.text for line in corrections]}
    record = saved.record | {"people": len(trust.people), "refined": how}
    refined = Saved(table, saved.folder / files.REFINED, record)

    files.remove(saved.folder, files.earlier_results(refined.folder, files.TABLE_RESULTS, True))
    refined.write(formats)
    offer_template(saved.folder)
    files.remove(saved.folder, files.earlier_results(saved.folder, (files.PLOT_FILES,), True))
    plot_trajectories(table, saved.folder)
    if overlay_on:
        from sepose.motion.jobs.footage import draw_overlay  # OpenCV is slow to import

        draw_overlay(refined, overlay_on, saved.folder / files.OVERLAY_VIDEO)
    write_trust(refined.folder, trust)  # last, so that it shows the rest to be whole
    for warning in trust.warnings:
        warnings.warn(f"{saved.folder}: {warning}", stacklevel=1)
    return refined, trust


def describe(refined: Saved, trust: Trust) -> str:
    """A few lines for the terminal, on those who are in view the longest."""
    times, numbers = refined.table.times, refined.table.numbers
    longest = sorted(trust.people, key=lambda person: person.start - person.end)[:_LISTED_PEOPLE]
    lines, shown = [], 0
    if corrections := refined.record["refined"]["corrections"]:
        path = refined.folder.with_name(files.CORRECTIONS)
        lines.append(f"  Corrections applied from {path}: {len(corrections)}")
    for person in sorted(longest, key=lambda person: person.person):
        lines.append(
            f"  Person {person.person}, {person.start:.2f} to {person.end:.2f} s: "
            f"{person.seen:.0%} seen, {person.repaired:.0%} repaired, {person.filled:.0%} filled, "
            f"{person.missing:.0%} missing"
        )
        worst = sorted(person.moments, key=lambda span: span.start - span.end)[:_LISTED_MOMENTS]
        for moment in sorted(worst, key=lambda span: span.start):
            first, last = numbers[np.searchsorted(times, [moment.start, moment.end])]
            frames = f"frame {first}" if first == last else f"frames {first}-{last}"
            lines.append(f"    Look at {frames} ({moment.start:.2f} s): {moment.reason}")
        shown += 1 + len(worst)
    if shown < sum(1 + len(person.moments) for person in trust.people):
        lines.append(f"  The rest is in {refined.folder / files.TRUST}")
    return "\n".join(lines)
