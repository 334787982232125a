"""What each angle and figure is called, and what it means."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from sepose.motion.skeleton import SIDES


class Angle(NamedTuple):
    """Each is zero for somebody standing upright. `parts` are the joints that it needs."""

    label: str
    definition: str
    parts: tuple[str, ...]
    sideways: bool = False


_LEG, _HIP, _ARM = (
    ("hip", "knee", "ankle"),
    ("shoulder", "hip", "knee"),
    ("hip", "shoulder", "elbow"),
)
ANGLES = {
    "knee": Angle("Knee flexion", "How far the shank is bent back from the thigh's line.", _LEG),
    "hip": Angle("Hip flexion", "How far the thigh is forward of the trunk's line.", _HIP),
    "ankle": Angle(
        "Ankle dorsiflexion",
        "How far the sole is raised from a right angle with the shank.",
        ("knee", "ankle", "heel", "big_toe"),
    ),
    "shoulder": Angle(
        "Shoulder flexion", "How far the arm is raised forward from the trunk.", _ARM
    ),
    "elbow": Angle(
        "Elbow flexion",
        "How far the forearm is bent from the upper arm's line.",
        ("shoulder", "elbow", "wrist"),
    ),
    "thigh": Angle("Thigh angle", "How far the knee is forward of straight down.", _LEG[:2]),
    "shank": Angle("Shank angle", "How far the shank leans forward of upright.", _LEG[1:]),
    "trunk": Angle("Trunk lean", "How far the trunk leans forward of upright.", _HIP[:2]),
    "knee_valgus": Angle(
        "Knee valgus", "How far the knee is bent inward, seen from the front.", _LEG, True
    ),
    "hip_abduction": Angle(
        "Hip abduction", "How far the thigh points out to the side of the trunk.", _HIP, True
    ),
    "shoulder_abduction": Angle(
        "Shoulder abduction", "How far the arm is raised out to the side.", _ARM, True
    ),
    "trunk_side_lean": Angle(
        "Trunk side lean", "How far the trunk leans to the person's left.", _HIP[:2], True
    ),
}
CONTACT_ANGLES = ("hip", "knee", "ankle", "shank")


def sides_of(angle: str) -> list[str]:
    """Its names in the table of angles."""
    return [angle] if angle.startswith("trunk") else [f"{side}_{angle}" for side in SIDES]


class Figure(NamedTuple):
    """One line of a summary. A sided one has a column for each side, and may have an asymmetry."""

    group: str  # gait, jumps, repetitions or ranges
    name: str
    label: str
    unit: str  # as it is printed
    digits: int
    definition: str
    sided: bool = False
    compared: bool = False

    def column(self, side: str = "") -> str:
        unit = {"°": "degrees", "%": "percent"}.get(self.unit, self.unit.replace("/", "_per_"))
        return "_".join(filter(None, (side, self.name, unit)))

    @property
    def columns(self) -> list[str]:
        return [self.column(side) for side in (SIDES if self.sided else [""])]

    @property
    def asymmetry(self) -> str:
        """The column of left less right, as a percentage of their mean."""
        return f"{self.name}_asymmetry_percent"


def _ranges() -> Iterator[Figure]:
    typical = "in a typical stride or repetition, or in the whole clip if it has none."
    for name, angle in ANGLES.items():
        sided = len(sides_of(name)) > 1
        for end, word in (("min", "least"), ("max", "greatest"), ("range", "range")):
            meaning = "The greatest less the least" if end == "range" else f"The {word} angle"
            label, compared = f"{angle.label}, {word}", sided and end == "range"
            yield Figure(
                "ranges", f"{name}_{end}", label, "°", 1, f"{meaning} {typical}", sided, compared
            )


_gait, _jumps, _repetitions = (partial(Figure, group) for group in ("gait", "jumps", "repetitions"))
_BOTH = {"sided": True, "compared": True}
_FIRST = (
    _gait("steps", "Steps", "", 0, "The foot strikes that were found, with turns left out."),
    _gait("cadence", "Cadence", "steps/min", 0, "Steps a minute, from the time of two in a row."),
    _gait("speed", "Speed", "m/s", 2, "How fast the hips move over the ground or the belt."),
    _gait("step_time", "Step time", "s", 3, "From the other foot's strike to this one's.", **_BOTH),
    _gait("contact_time", "Contact time", "s", 3, "From a foot's strike to its lift-off.", **_BOTH),
    _gait("flight_time", "Flight time", "s", 3, "From one foot's lift-off to the other's strike."),
    _gait("step_length", "Step length", "m", 2, "How far a foot lands beyond the other.", **_BOTH),
    _jumps("jumps", "Jumps", "", 0, "Flights whose take-off and landing were both seen."),
    _jumps("best_jump_height", "Best jump", "m", 2, "The greatest g × flight time² / 8."),
    _jumps("mean_jump_height", "Mean jump", "m", 2, "The mean of the jumps that land level."),
    _jumps(
        "best_jump_flight_time",
        "Best jump's flight time",
        "s",
        3,
        "The best jump's time in the air.",
    ),
    _jumps(
        "best_jump_contact_time",
        "Best jump's contact time",
        "s",
        3,
        "The time on the ground since the landing before it.",
    ),
)
_LATER = (
    _gait(
        "stance", "Stance", "%", 0, "The share of a stride for which the foot is down.", sided=True
    ),
    _gait(
        "double_support",
        "Double support",
        "%",
        0,
        "The share of a stride for which both feet are down.",
    ),
    *(
        _gait(
            f"{name}_at_contact",
            f"{ANGLES[name].label} at contact",
            "°",
            1,
            "The angle as that foot strikes.",
            sided=True,
        )
        for name in CONTACT_ANGLES
    ),
    _repetitions(
        "repetitions", "Repetitions", "", 0, "How often the movement that repeats was made."
    ),
    _repetitions(
        "repetitions_total_time",
        "Total time",
        "s",
        2,
        "From the first one's start to the last one's end.",
    ),
    _repetitions(
        "repetition_range", "Range", "°", 0, "How far the leading joint moves in a repetition."
    ),
    _repetitions(
        "repetition_down_time", "Time down", "s", 2, "How long the part that moves most is lowered."
    ),
    _repetitions(
        "repetition_up_time", "Time up", "s", 2, "How long the part that moves most is raised."
    ),
    _repetitions(
        "repetition_mean_speed", "Mean speed up", "m/s", 2, "That part's rise, over the time up."
    ),
    _repetitions("repetition_peak_speed", "Peak speed up", "m/s", 2, "That part's fastest rise."),
)
FIGURES = (*_FIRST, *_ranges(), *_LATER)


def interval_of(column: str) -> str:
    """The column that holds the half-width of that one's interval."""
    return f"{column}_interval"


def _digits(figures: Iterable[Figure]) -> dict[str, int]:
    digits: dict[str, int] = {}
    for figure in figures:
        digits |= dict.fromkeys(figure.columns, figure.digits)
        digits |= {figure.asymmetry: 1} if figure.compared else {}
    return digits


def _range_columns() -> Iterator[str]:
    for angle in ANGLES:
        for name in sides_of(angle):
            yield from (f"{name}_{end}_degrees" for end in ("min", "max", "range"))
        if len(sides_of(angle)) > 1:
            yield f"{angle}_range_asymmetry_percent"


# Programs may read the summary's columns by their places, so new ones go at the end.
_EARLY = _digits(_FIRST) | dict.fromkeys(_range_columns(), 1)
_COUNTS = ("steps", "jumps", "repetitions")
DIGITS = _EARLY | _digits(_LATER)
DIGITS |= {interval_of(name): max(n, 1) for name, n in DIGITS.items() if name not in _COUNTS}
SUMMARY_COLUMNS = (
    *("person", "activity", "start", "end", *_EARLY, "notes", "view", "sides_differ"),
    *(name for name in DIGITS if name not in _EARLY),
)
