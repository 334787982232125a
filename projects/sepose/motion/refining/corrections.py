"""The user's corrections: their file, and what each line of it says."""

import codecs
import math
import re
from dataclasses import dataclass
from pathlib import Path

from sepose.errors import InputError, blaming
from sepose.files import replacing
from sepose.motion.results.folder import CORRECTIONS

MAX_BYTES = 1 << 18
OF_THE_ANALYSIS = ("trim", "add event", "move event", "delete event")

TEMPLATE = """\
# Corrections. `sepose review` on this folder adds a line for each edit. Or type your own, and then
# run `sepose refine`. They apply in order, and no command replaces this file.
#
# People and frames are numbered as in overlay.mp4. A span includes both of its ends, and either
# may be left out. "seconds 1.5-2" goes by the table's times. No span means the whole clip.
#
# swap legs 0 frames 120-135             # exchange left and right: legs, arms, face or sides (all)
# blank 0 left wrist frames 40-55        # remove one or more joints, and do not fill them in
# move 0 left knee frame 40 to 312 208   # the joint is at this x and y
# swap people 0 1 frames 300-            # exchange two people's numbers
# merge 0 3                              # person 3 is person 0, who wins where both are seen
# split 0 frames 300-                    # this is somebody else, who gets the next free number
# drop 2                                 # remove a person
# trim 0 frames 30-200                   # analyse only this; it replaces a trim that it overlaps
# add 0 left strike frame 52             # an event is a left or right strike or lift-off
# move 0 left strike frame 80 to 82
# delete 0 right lift-off frame 95
"""

_NUMBER = r"\d{1,9}(?:[.,]\d+)?"
_WHO = r"(?:of |for )?(?:person |people )?"
_UNIT = r"(?:(?:from|in|at) )?(?:(?P<unit>frame|second)s? )?"
_TO = r" ?(?:-|\N{EN DASH}|to) ?"
# With no unit, a lone number could as well be a second person.
_SPAN = (
    rf"(?: {_UNIT}(?=.*\d)(?P<start>{_NUMBER})?(?P<seconds> ?s)?(?P<dash>{_TO})?"
    rf"(?(dash)(?:(?P<end>{_NUMBER})(?P<suffix> ?s)?)?|(?(unit)|(?(seconds)|(?!)))))?"
)
_MOMENT = rf" {_UNIT}(?P<start>{_NUMBER})(?P<seconds> ?s)?"
_ONE = rf" {_WHO}(?P<people>\d{{1,9}})"
_EVENT = rf"{_ONE} (?P<event>(?:left|right)[ _](?:strike|(?:lift|toe)[ _-]?off)){_MOMENT}"
_JOINTS = r"(?P<joints>(?: \S+)+?)"
_LINES = [
    (action, re.compile(pattern, re.IGNORECASE))
    for action, pattern in (
        *((word, word + _ONE + _SPAN) for word in ("split", "drop")),
        *((f"swap {p}", f"swap {p}{_ONE}{_SPAN}") for p in ("legs", "arms", "face", "sides")),
        *(
            (words, rf"{words} {_WHO}(?P<people>\d{{1,9}}(?:,| and)? \d{{1,9}}){_SPAN}")
            for words in ("swap people", "merge")
        ),
        ("blank", f"blank{_ONE}{_JOINTS}{_SPAN}"),
        # It needs no person, but "trim 1 -200" is person 1's, as on every other line.
        ("trim", rf"trim(?:(?! \d+ -\d)|{_ONE})(?= ){_SPAN}"),
        ("add event", f"add{_EVENT}"),
        ("delete event", f"delete{_EVENT}"),
        ("move event", rf"move{_EVENT} to (?:(?P=unit)s? )?(?P<to>{_NUMBER})(?(seconds)(?: ?s)?)"),
        ("move", rf"move{_ONE}{_JOINTS}{_MOMENT} to (?P<to>-?{_NUMBER},? -?{_NUMBER})"),
    )
]


@dataclass(frozen=True)
class Correction:
    """One line of the file. Its span is in frames' numbers, unless it is `in_seconds`.

    Attributes:
        words: those that name its joints, or an event's side and kind.
        to: where a joint is moved, as x and y, or when an event is moved to.
    """

    place: str
    line: int
    text: str
    action: str
    people: list[int]
    words: list[str]
    in_seconds: bool
    start: float
    end: float
    to: list[float]


def offer_template(folder: Path) -> None:
    """Leave a file of examples to edit, unless there is one."""
    if not (folder / CORRECTIONS).exists():
        with replacing(folder / CORRECTIONS) as partial:
            partial.write_text(TEMPLATE)


def read_text(folder: Path) -> tuple[str, str]:
    """The file's text, and the encoding in which `write_text` gives the same bytes back."""
    path = folder / CORRECTIONS
    if not path.exists():
        return "", "utf-8"
    with blaming(path, "cannot read it as text", (OSError, UnicodeError)):
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: it is over the limit of {MAX_BYTES >> 10} KiB")
        data = path.read_bytes()
        wide = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
        encoding = wide.get(data[:2], "utf-8")
        # An old editor's accents in a comment do no harm, and elsewhere they match nothing.
        return data.decode(encoding, "surrogateescape"), encoding


def write_text(folder: Path, text: str, encoding: str) -> None:
    with replacing(folder / CORRECTIONS) as partial:
        partial.write_bytes(text.encode(encoding, "surrogateescape"))


def read_corrections(folder: Path) -> list[Correction]:
    return parse_corrections(read_text(folder)[0], folder / CORRECTIONS)


def parse_corrections(lines: str, source: object = "corrections") -> list[Correction]:
    lines = lines.removeprefix("\N{BYTE ORDER MARK}")
    texts = (" ".join(line.partition("#")[0].split()) for line in lines.splitlines())
    return [_parse(source, line, text) for line, text in enumerate(texts, 1) if text]


def _parse(source: object, line: int, text: str) -> Correction:
    place = f"{source}, line {line}"
    matches = ((action, pattern.fullmatch(text)) for action, pattern in _LINES)
    action, said = next(((a, m.groupdict("")) for a, m in matches if m), ("", {}))
    words = said.get("joints", "").replace(",", " ").split()
    if not action or ("joints" in said and not words):
        raise InputError(
            f"{place}: cannot understand {text[:80]!r}. Write a line such as 'swap legs 0 frames "
            "120-135', 'blank 0 left wrist', 'move 0 left knee frame 40 to 312 208', 'merge 0 3', "
            "'drop 2', 'trim 0 frames 30-200' or 'add 0 left strike frame 52'"
        )
    if event := said.get("event", "").lower():
        words = [re.split("[ _]", event)[0], "strike" if "strike" in event else "lift_off"]
    last = said["end"] if said.get("dash") else said["start"]
    (start,), (end,) = _numbers(said["start"]) or [-math.inf], _numbers(last) or [math.inf]
    if start > end:
        raise InputError(f"{place}: its span ends before it starts")
    unit = said["unit"].lower() or ("second" if said["seconds"] or said.get("suffix") else "frame")
    times = said["start"] + last + (said["to"] if action == "move event" else "")
    if unit == "frame" and (re.search("[.,]", times) or said["seconds"] or said.get("suffix")):
        raise InputError(f"{place}: frames are whole numbers. For times, write 'seconds'")
    people, to = list(map(int, re.findall(r"\d+", said["people"]))), _numbers(said.get("to", ""))
    return Correction(place, line, text, action, people, words, unit == "second", start, end, to)


def _numbers(text: str) -> list[float]:
    return [float(number.replace(",", ".")) for number in re.findall(f"-?{_NUMBER}", text)]
