"""The user's corrections: reading their file, and applying them to a table."""

import codecs
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sepose.errors import InputError, blaming
from sepose.files import replacing
from sepose.motion.refining.sides import paired_joints
from sepose.motion.results.folder import CORRECTIONS
from sepose.motion.skeleton import plain_name
from sepose.motion.track import Table

MAX_BYTES = 1 << 16
SWAP, BLANK = 1, 2  # bits that say what the user asked for a point

TEMPLATE = """\
# Corrections to the refined keypoints. Add a line for each, then run `sepose refine` on this
# folder. They apply in order, and no command replaces this file.
#
# People and frames are numbered as in overlay.mp4. A span includes both of its ends, and either
# may be left out. "seconds 1.5-2" goes by the table's times. No span means the whole clip.
#
# swap legs 0 frames 120-135        # exchange left and right: legs, arms, face or sides (all)
# blank 0 left_wrist frames 40-55   # remove one or more joints, and do not fill them in
# swap people 0 1 frames 300-       # exchange two people's numbers
# merge 0 3                         # person 3 is person 0, whose keypoints win where both are seen
# split 0 frames 300-               # this is somebody else, who gets the next free number
# drop 2                            # remove a person
"""

_NUMBER = r"\d{1,9}(?:[.,]\d+)?"
_LINE = re.compile(
    r"(?:(?P<one>swap (?:legs|arms|face|sides)|split|drop|blank)|(?P<two>swap people|merge))"
    r" (?P<people>\d{1,9}(?(two),? \d{1,9}))(?P<joints>(?: \S+)*?)"
    rf"(?: (?P<unit>frame|second)s? (?=.*\d)(?P<start>{_NUMBER})?"
    rf"(?P<dash> ?(?:-|\N{{EN DASH}}|to) ?)?(?(dash)(?P<end>{_NUMBER})?))?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Correction:
    """One line of the file. Its span is in frames' numbers, unless it is `in_seconds`."""

    place: str
    text: str
    action: str
    people: list[int]
    joints: list[str]
    in_seconds: bool
    start: float
    end: float


def offer_template(folder: Path) -> None:
    """Leave a file of examples to edit, unless there is one."""
    if not (folder / CORRECTIONS).exists():
        with replacing(folder / CORRECTIONS) as partial:
            partial.write_text(TEMPLATE)


def read_corrections(folder: Path) -> list[Correction]:
    path = folder / CORRECTIONS
    if not path.exists():
        return []
    with blaming(path, "cannot read it as text", (OSError, UnicodeError)):
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: it is over the limit of {MAX_BYTES >> 10} KiB")
        data = path.read_bytes()
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        # An old editor's accents in a comment do no harm, and elsewhere they match nothing.
        lines = data.decode("utf-16" if wide else "utf-8-sig", "replace")
    return parse_corrections(lines, path)


def parse_corrections(lines: str, source: object = "corrections") -> list[Correction]:
    texts = (" ".join(line.partition("#")[0].split()) for line in lines.splitlines())
    return [_parse(f"{source}, line {line}", text) for line, text in enumerate(texts, 1) if text]


def _parse(place: str, text: str) -> Correction:
    match = _LINE.fullmatch(text)
    joints = match["joints"].replace(",", " ").split() if match else []
    if not match or bool(joints) != text.lower().startswith("blank"):
        raise InputError(
            f"{place}: cannot understand {text[:80]!r}. Write a line such as 'swap legs 0 frames "
            "120-135', 'blank 0 left_wrist', 'swap people 0 1', 'merge 0 3', 'split 0 frames 300-' "
            "or 'drop 2'"
        )
    last = match["end"] if match["dash"] else match["start"]
    start = float(match["start"].replace(",", ".")) if match["start"] else -math.inf
    end = float(last.replace(",", ".")) if last else math.inf
    if start > end:
        raise InputError(f"{place}: its span ends before it starts")
    action, unit = (match["one"] or match["two"]).lower(), (match["unit"] or "").lower()
    if unit == "frame" and re.search("[.,]", f"{match['start']}{last}"):
        raise InputError(f"{place}: frames are whole numbers. For times, write 'seconds'")
    people = list(map(int, re.findall(r"\d+", match["people"])))
    return Correction(place, text, action, people, joints, unit == "second", start, end)


def apply_corrections(
    table: Table, corrections: Sequence[Correction], pieces: Mapping[int, tuple[int, slice]]
) -> Table:
    """The table with its people corrected, and with SWAP and BLANK as its marks.

    Sides are swapped later, since the user is correcting what the automatic repair showed them.
    `pieces` gives the person and frames of each number that was joined to another.
    """
    people, asked = table.person_of.copy(), np.zeros(table.poses.shape[:2], np.uint8)
    yielding = np.zeros(len(people), bool)  # rows that lose if their person has another
    free = max([people.max(initial=-1), *pieces]) + 1
    for correction in corrections:
        action, span = correction.action, _rows_in_span(table, correction)
        numbers, rows = [], []
        for person in correction.people:
            number, frames = pieces.get(person, (person, slice(0, len(table.times))))
            if not (people == number).any():
                raise InputError(f"{correction.place}: there is no person {person}")
            within = (frames.start <= table.frame_of) & (table.frame_of < frames.stop)
            numbers.append(number)
            rows.append((people == number) & within & span)
        if not (rows[-1].any() or (action == "swap people" and rows[0].any())):
            raise InputError(f"{correction.place}: person {person} is in no frame of that span")
        if action == "merge":
            people[rows[1]], yielding[rows[1]] = numbers[0], True
        elif action == "swap people":
            people[rows[0]], people[rows[1]] = numbers[::-1]
        elif action == "split":
            people[rows[0]], free = free, free + 1
        elif action.startswith("swap"):
            asked[np.ix_(rows[0], _paired(table, correction))] ^= SWAP
        else:
            asked[np.ix_(rows[0], _named(table, correction))] |= BLANK
    empty = (np.isnan(table.poses[..., 0]) | (asked & BLANK > 0)).all(1)
    order = np.lexsort((yielding, empty, people, table.frame_of))
    keys = np.column_stack([table.frame_of, people])[order]
    first = np.diff(keys, axis=0, prepend=-1).any(1)
    return replace(table, person_of=people, marks=asked).rows(order[first])


def _rows_in_span(table: Table, correction: Correction) -> np.ndarray:
    start, end = correction.start, correction.end
    if correction.in_seconds:  # a time that was typed is near a frame's, not equal to it
        slack = np.median(np.diff(table.times)) / 2
        inside = (start - slack <= table.times) & (table.times < end + slack)
    else:
        inside = (start <= table.numbers) & (table.numbers <= end)
    return inside[table.frame_of]


def _paired(table: Table, correction: Correction) -> list[int]:
    wanted, groups = correction.action.split()[1], paired_joints(table.skeleton)
    places = [p for limb, pairs in groups.items() if wanted in (limb, "sides") for p in pairs.flat]
    if not places:
        raise InputError(f"{correction.place}: this skeleton has no left and right {wanted}")
    return places


def _named(table: Table, correction: Correction) -> list[int]:
    places = {plain_name(joint): place for place, joint in enumerate(table.skeleton)}
    if unknown := [joint for joint in correction.joints if plain_name(joint) not in places]:
        raise InputError(
            f"{correction.place}: there is no joint {unknown[0]!r}. "
            f"Use one of {', '.join(map(plain_name, table.skeleton))}"
        )
    named = [places[plain_name(joint)] for joint in correction.joints]
    return named or list(range(len(table.skeleton)))
