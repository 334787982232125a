"""The report of how far refined results can be trusted."""

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, get_type_hints

from sepose.errors import MALFORMED, InputError, blaming
from sepose.files import replacing
from sepose.motion.results.folder import TRUST

VERSION = 2  # the first had no kinds of moment, and one list of warnings for everybody
MENDED, DOUBTFUL, CORRECTED = "mended", "doubtful", "corrected"


@dataclass(frozen=True)
class Moment:
    """A span of the table's seconds that was mended, is doubtful, or that the user corrected."""

    start: float
    end: float
    reason: str
    kind: str = DOUBTFUL


@dataclass(frozen=True)
class PersonTrust:
    """The four shares are of a person's joints from `start` to `end`, and add up to 1."""

    person: int
    start: float
    end: float
    seen: float
    repaired: float
    filled: float
    missing: float
    moments: list[Moment]
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Trust:
    """Everybody's shares, and sentences that say what is doubtful about the whole."""

    people: list[PersonTrust]
    used_video: bool
    warnings: list[str]


def write_trust(folder: Path, trust: Trust) -> None:
    with replacing(folder / TRUST) as partial:
        partial.write_text(json.dumps({"version": VERSION, **asdict(trust)}, indent=2))


def read_trust(folder: Path) -> Trust | None:
    """The report in a refined folder, or None for any other."""
    path = folder / TRUST
    if not path.is_file():
        return None
    with blaming(path, "it is not a report of `sepose refine`", MALFORMED):
        facts = json.loads(path.read_bytes())
        if facts["version"] not in range(1, VERSION + 1):
            raise InputError(f"{path}: its version, {facts['version']}, needs a later SEPose")
        people = [
            _typed(PersonTrust, person | {"moments": list(map(_moment, person["moments"]))})
            for person in facts["people"]
        ]
        return Trust(people, bool(facts["used_video"]), list(facts["warnings"]))


def _moment(entries: dict) -> Moment:
    """The first version tells by its reason alone that a moment was mended."""
    mended = re.search("were exchanged$|^joined with", entries["reason"])
    return _typed(Moment, {"kind": MENDED if mended else DOUBTFUL} | entries)


def _typed(kind: Any, entries: dict) -> Any:
    hints = get_type_hints(kind)
    return kind(**{name: hints[name](entries[name]) for name in hints if name in entries})
