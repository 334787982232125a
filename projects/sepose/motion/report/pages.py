"""The page for one clip, and the index of a batch. Each opens from disk with no network."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

import jinja2
import numpy as np
from plotly.offline import get_plotlyjs

from sepose.files import replacing
from sepose.motion.analysis import summary
from sepose.motion.analysis.clip import Analysis
from sepose.motion.analysis.findings import Findings
from sepose.motion.skeleton import SIDES

MOST_LISTED = 20  # jumps, or moments to look at
_INDEXED = (
    *("activity", "cadence_steps_per_min", "speed_m_per_s"),
    *("left_contact_time_s", "right_contact_time_s", "best_jump_height_m"),
    *("left_knee_max_degrees", "right_knee_max_degrees"),
)


def write_page(path: Path, **values: object) -> None:
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    pages.filters["number"] = _number
    with replacing(path) as partial:
        page = pages.get_template("report.html").render(values)
        partial.write_text(page, "utf-8", "replace")  # a file's name need not be valid UTF-8


def write_report(path: Path, analysis: Analysis, home: Path) -> None:
    """`home` is the folder in which the page will lie, from which its links lead."""
    results, people = analysis.results, analysis.people
    start = float(results.table.times[0] * analysis.pace) if people else 0
    write_page(
        path,
        title=Path(results.record["source"]).name,
        settings=analysis.options,
        overlay=results.overlay and link(results.overlay, home),
        clock={"start": start, "slowness": analysis.slowness},
        trust={person.person: person for person in results.trust.people} if results.trust else {},
        pace=analysis.pace,
        warnings=analysis.warnings,
        people=people,
        plotted={person: _plotted(found) for person, found in people.items()},
        jumps={person: _jumps(found) for person, found in people.items()},
        summary=summary,
        most_listed=MOST_LISTED,
        plotly=get_plotlyjs(),
    )


def write_index(path: Path, rows: Sequence[Mapping[str, str]], title: str) -> None:
    """`rows` are those of a batch's summary. One with no `page` is of a clip with no report."""
    shown = [name for name in _INDEXED if any(row.get(name) for row in rows)]
    write_page(path, title=title, rows=rows, shown=shown)


def _number(value: float | jinja2.Undefined, digits: int = 0, sign: str = "") -> str:
    if isinstance(value, jinja2.Undefined) or np.isnan(value):
        return "·"
    rounded = round(value, digits) + 0.0  # no "-0"
    return f"{rounded:{sign if rounded else ''}.{digits}f}".replace("-", "−")


def _jumps(found: Findings) -> list[tuple[float, ...]]:
    """Each whole jump's take-off, flight, height and rebound."""
    if "best_jump_flight_time_s" not in found.figures:
        return []
    jumps = found.movement.jumps
    timed = "best_jump_contact_time_s" in found.figures
    return [
        (np.fmax(*jump.lift_offs), jump.flight, jump.height, rebound if timed else np.nan)
        for jump, rebound in zip(jumps, summary.rebound_times(jumps), strict=True)
        if not np.isnan(jump.flight)
    ]


def _plotted(found: Findings) -> dict:
    times, bouts = found.body.times, summary.gait_bouts(found.movement)
    cycles: dict[str, dict] = {}
    for angle in summary.CYCLE_ANGLES if "cadence_steps_per_min" in found.figures else ():
        for index, side in enumerate(SIDES):
            degrees = found.angles.get(f"{side}_{angle}", np.nan * times)
            if len(strides := summary.cycles(times, degrees, bouts, index)):
                mean, spread = (_listed(values, 1) for values in (strides.mean(0), strides.std(0)))
                cycle = {"mean": mean, "spread": spread, "count": len(strides)}
                cycles.setdefault(angle, {})[side] = cycle
    return {
        "times": _listed(times, 4),
        "angles": {name: _listed(degrees, 1) for name, degrees in found.angles.items()},
        "events": [[round(time, 3), side, kind] for time, side, kind in found.movement.events()],
        "cycles": cycles,
    }


def _listed(values: np.ndarray, digits: int) -> list[float | None]:
    return np.where(np.isnan(values), np.array(None), values.round(digits)).tolist()


def link(target: Path, folder: Path) -> str:
    """How a page in `folder` refers to `target`."""
    relative = Path(os.path.relpath(target.resolve(), folder.resolve()))
    return quote(os.fsencode(relative.as_posix()))
