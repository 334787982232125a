"""From raw results to refined ones, and what to tell the user of them."""

import warnings
from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from sepose.errors import InputError
from sepose.motion.jobs.footage import flow_if_possible, kept_flow
from sepose.motion.refining.corrections import Correction, parse_corrections, read_corrections
from sepose.motion.refining.settings import Settings
from sepose.motion.refining.steps import refine_table
from sepose.motion.results import folder as names
from sepose.motion.results.provenance import Provenance
from sepose.motion.results.source import find_video
from sepose.motion.results.stored import Results
from sepose.motion.results.table import as_stored
from sepose.motion.results.trust import DOUBTFUL

_LISTED_PEOPLE, _LISTED_MOMENTS = 8, 3


def refine(
    results: Results,
    *,
    smoothing: float = Settings.smoothing,
    max_gap: float = Settings.max_gap,
    corrections: str | None = None,
    video: bool = True,
) -> Results:
    """Mend the sides, outliers and gaps of raw results, and smooth them. Nothing is written.

    Args:
        smoothing: seconds, for a joint at rest. Less keeps more detail.
        max_gap: the longest gap to fill, in seconds.
        corrections: lines as in corrections.txt. By default, those of the results' folder.
        video: whether to use the optical flow of the source, if it can be found.

    Example, after `sepose demo --video`:
        refined = sepose.refine(sepose.load_results("work_dirs/demo/walk"), max_gap=0.2)
        refined.to_frame()["mark"].value_counts()
    """
    require_raw(results)
    flow, problem = None, ""
    if video:
        flow, problem = flow_if_possible(results, find_video(results.folder, results.record))
    if (
        problem
        and (flow := kept_flow(Provenance(results.folder), names.KEYPOINTS, results)) is None
    ):
        warnings.warn(f"{results.folder}: {problem}", stacklevel=2)
        results = replace(results, warnings=[*results.warnings, problem])
    typed = corrections is not None
    lines = parse_corrections(corrections or "") if typed else read_corrections(results.folder)
    return refine_with(results, flow, lines, smoothing=smoothing, max_gap=max_gap)


def require_raw(results: Results) -> None:
    if results.table.marks is not None or "refined" in results.record:
        raise InputError(f"{results.folder}: it is refined already. Name the raw results")


def refine_with(
    raw: Results, flow: np.ndarray | None, corrections: Sequence[Correction], **tuned: float
) -> Results:
    """`flow` is from a `FlowGatherer`, and `tuned` are fields of `Settings`."""
    settings = Settings(**tuned)
    table, trust = refine_table(raw.table, settings, flow, corrections, raw.record.get("cuts", ()))
    how = {"settings": asdict(settings), "corrections": [line.text for line in corrections]}
    record = raw.record | {"people": len(trust.people), "refined": how}
    said = [*raw.warnings, *trust.warnings]
    return Results(as_stored(table), raw.folder / names.REFINED, record, trust, said)


def describe(refined: Results) -> list[str]:
    """A few lines for the terminal, on those who are in view the longest."""
    assert refined.trust, "only refined results have a report"
    times, numbers, people = refined.table.times, refined.table.numbers, refined.trust.people
    longest = sorted(people, key=lambda person: person.start - person.end)[:_LISTED_PEOPLE]
    lines, shown = [f"  {warning}" for warning in refined.trust.warnings], 0
    if corrections := refined.record["refined"]["corrections"]:
        path = refined.folder.with_name(names.CORRECTIONS)
        lines.append(f"  Corrections applied from {path}: {len(corrections)}")
    for person in sorted(longest, key=lambda person: person.person):
        lines.append(
            f"  Person {person.person}, {person.start:.2f} to {person.end:.2f} s: "
            f"{person.seen:.0%} seen, {person.repaired:.0%} repaired, {person.filled:.0%} filled, "
            f"{person.missing:.0%} missing"
        )
        lines += [f"    {warning}" for warning in person.warnings]
        worst = sorted(person.moments, key=lambda m: (m.kind != DOUBTFUL, m.start - m.end))
        for moment in sorted(worst[:_LISTED_MOMENTS], key=lambda span: span.start):
            first, last = numbers[np.searchsorted(times, [moment.start, moment.end])]
            frames = f"frame {first}" if first == last else f"frames {first}-{last}"
            verb = "Look at" if moment.kind == DOUBTFUL else moment.kind.capitalize()
            lines.append(f"    {verb} {frames} ({moment.start:.2f} s): {moment.reason}")
        shown += 1 + len(worst[:_LISTED_MOMENTS])
    if shown < sum(1 + len(person.moments) for person in people):
        lines.append(f"  The rest is in {refined.folder / names.TRUST}")
    return lines
