"""Why a figure is absent or doubtful. No number is better than a wrong one."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from sepose.motion.analysis.angles import flexion_leaks
from sepose.motion.analysis.body import END_ON, OBLIQUE, Body
from sepose.motion.analysis.events import Movement
from sepose.motion.analysis.figures import ANGLES
from sepose.motion.analysis.signals import median_of_known
from sepose.motion.analysis.soundness import LEG_BONES, stretches_of
from sepose.motion.analysis.space import NEARER, nearing
from sepose.motion.skeleton import SIDES, Skeleton

MOST_FILLED = 0.25  # of the legs' keypoints
FEWEST_FRAMES = 6  # in a contact or a jump, of which one frame's error is then a sixth
_FEW_STRIDES = 6
_COARSE = 12  # frames a second
_SLOWEST = {"walk": 72, "run": 120}  # steps a minute
_UNSTEADY = 0.1  # the usual error in the length of a thigh or shank
_IRREGULAR = 0.25  # the spread of the middle half of the strides, over their median
_DISAGREE = 0.2
_OFTEN = 0.1  # of the frames

# Patterns of the columns of the summary and of the tables.
_DISTANCES = "(?<!mean_)(?<!peak_)speed|step_length"
_CONTACTS = "(?<!jump_)(contact|flight)_time|stance|double_support"
_GAIT = f"cadence|step_time|stride_time|{_CONTACTS}|{_DISTANCES}"
_SIDED = "(left|right)_(step|contact|stance)|_at_contact|asymmetry"
_FLEXION = "(hip|knee|ankle|shoulder|elbow|thigh|shank|trunk)_(min|max|range)"
_SLOW_MOTION = "If it is slow motion, give --capture-fps."


class View(NamedTuple):
    """From where the person is mostly seen, and how far knees and hips then err."""

    name: str  # side, oblique, front or rear
    degrees: float
    error: str  # the same, as a sentence


# The knee's and the hip's mean errors on test clips, with depth and without: docs/measurements.md.
_ERRORS = {"side": ((12, 9), (11, 9)), "oblique": ((7, 10), (12, 9))}
_ERRORS |= dict.fromkeys(("front", "rear"), ((11, 7), (12, 12)))


def view_of(body: Body) -> View:
    turn = np.median(np.abs(body.turn))
    end = "front" if np.median(body.turn) > 0 else "rear"
    name = "side" if turn < OBLIQUE else "oblique" if turn < END_ON else end
    knee, hip = _ERRORS[name][not body.deep]
    seen = "obliquely" if name == "oblique" else f"from the {name}"
    error = (
        f"Seen {seen}, the knee has erred by a mean of {knee}° against motion capture, and the hip "
        f"by {hip}°. Ankles and hidden limbs may err by more, and arms by twice as much."
    )
    if name == end and not body.deep:
        error = f"The error of angles that are seen {seen}, with no depth, has not been measured."
    return View(name, max(knee, hip), error)


class Doubt(NamedTuple):
    sentence: str = ""
    withholds: str | None = None  # a pattern of the figures that are therefore not given
    advice: str = ""  # on flags, for whoever ran the command

    @classmethod
    def of(cls, warning: str) -> "Doubt":
        """From an earlier stage's warning, whose later sentences may name a flag."""
        first, *rest = re.split(r"(?<=\.) (?=[A-Z])", warning.removesuffix(".") + ".")
        flagged = [sentence for sentence in rest if re.search(r" --\w|sepose \w", sentence)]
        plain = [sentence for sentence in rest if sentence not in flagged]
        return cls(" ".join([first, *plain]), advice=" ".join(flagged))


CAMERA_MOVES = Doubt(
    "The camera moves, so speeds and step length are not given. Events, and angles against the "
    "vertical, may be off.",
    "speed|step_length",
)


def withheld(columns: Iterable[str], found: Iterable[Doubt]) -> list[str]:
    """Those that a doubt rules out."""
    patterns = [doubt.withholds for doubt in found if doubt.withholds]
    return [name for name in columns if any(re.search(pattern, name) for pattern in patterns)]


def of_the_legs(body: Body) -> Doubt | None:
    """Why nothing about the legs can be trusted, if so."""
    chosen = body.among(("hip", "knee", "ankle"))
    known = (~np.isnan(body.points[:, chosen, 0])).sum()
    filled = 0 if body.filled is None else body.filled[:, chosen].sum() / max(known, 1)
    so = "so they are given no step, jump or angle."
    if filled > MOST_FILLED:
        return Doubt(f"{filled:.0%} of the legs' keypoints were filled in, {so}")
    # Bones keep their length from the side, and less surely in depth.
    errors = np.abs(np.subtract([stretches_of(body, *ends) for ends in LEG_BONES], 1))
    errors, shown = errors / np.where(body.side_on, 1, 2), body.side_on | body.deep
    if shown.mean() > 0.5 and (usual := median_of_known(errors[..., shown])) > _UNSTEADY:
        change = f"Thighs and shanks seem to change in length by {usual:.0%}"
        return Doubt(f"{change}. The legs are not well tracked, {so}")
    return None


def of_the_skeleton(body: Body) -> Iterator[Doubt]:
    flexions = {name: angle.parts for name, angle in ANGLES.items() if not angle.sideways}
    if lacking := [name for name, parts in flexions.items() if not all(map(body.has, parts))]:
        absent = dict.fromkeys(p for name in lacking for p in flexions[name] if not body.has(p))
        parts, names = " or ".join(absent).replace("_", " "), " or ".join(lacking)
        yield Doubt(f"The skeleton has no {parts}, so no {names} angle is given.")
    if not all(map(body.has, ANGLES["knee"].parts)):
        if unknown := Skeleton.of(body.joints).unknown:
            yield Doubt(f"These joints were not recognised: {', '.join(unknown[:30])}.")
    elif not body.has("big_toe"):
        yield Doubt(
            "Lift-offs, contact times and jumps need toes, which this skeleton lacks.",
            advice="The default model has toes.",
        )


def of_the_frames(body: Body, sound: Body) -> Iterator[Doubt]:
    """`sound` is what is left of `body` for its angles."""
    if body.fps < _COARSE and len(body.times) > 1:
        yield Doubt(f"At under {_COARSE} frames a second, steps and jumps can be missed.")
    for limb, parts in {"a leg": ("knee", "ankle"), "an arm": ("elbow", "wrist")}.items():
        chosen = body.among(parts)
        before, after = ((~np.isnan(one.points[:, chosen, 0])).sum() for one in (body, sound))
        if after < (1 - _OFTEN) * before:
            yield Doubt(
                f"For {1 - after / before:.0%} of the time {limb} is hidden, misplaced or at the "
                "picture's edge, and has no angle. Its other angles are less sure too."
            )


def of_the_view(body: Body, roll: float) -> Iterator[Doubt]:
    if roll:
        yield Doubt(
            f"The path slopes by {abs(roll):.0f}°, which is taken as the camera's roll and undone. "
            "On a true slope, angles against the vertical are off by that much."
        )
    turned = 1 - body.side_on.mean()
    if body.deep:
        if turned > _OFTEN:
            yield Doubt(
                f"For {turned:.0%} of the time the person is not seen from the side. The ankle "
                "then has no angle, and flexion rests on the model's sense of depth, by which left "
                "and right can seem 20° apart.",
                "range_asymmetry" if turned > 0.5 else None,
            )
        return
    if turned > _OFTEN:
        yield Doubt(
            f"For {turned:.0%} of the time the person is not seen from the side, and then no "
            "flexion is given, as these keypoints have no depth.",
            "mean_speed|peak_speed" if turned > 0.5 else None,
        )
    if body.face_on.mean() > _OFTEN:
        yield Doubt(
            "The person does not face the camera squarely, so flexion would read as valgus or "
            "abduction, and those are not given."
            if flexion_leaks(body)
            else "Sideways angles are those in the picture. A bent knee or hip enlarges them."
        )
    if body.side_on.mean() > _OFTEN and np.median(np.abs(body.turn[body.side_on])) > OBLIQUE:
        yield Doubt("The side view is oblique, so flexion may be off by 15° or more.")


def of_the_gait(
    body: Body, movement: Movement, steps: pd.DataFrame, figures: Mapping[str, float], cycle: str
) -> Iterator[Doubt]:
    """`steps` are the rows of the main passes, and `cycle` is what the ranges are taken over."""
    if not (main := movement.main):
        return
    if others := sum(len(walk.strikes) for walk in movement.passes) - len(steps):
        kind = f"{'backward' if main[0].backward else 'forward'} {main[0].activity}"
        rest = f"{others} other step{'s' * (others > 1)}"
        yield Doubt(f"Times, lengths and angles are of the {kind}, and leave out {rest}.")
    elif main[0].backward:
        yield Doubt("The person goes backward.")
    if any(walk.end_on for walk in main):
        yield Doubt(
            "From the front or the back, a strike is timed only to about 0.1 s. Such steps give a "
            "count and a cadence, but no contact time, distance or difference between the sides."
        )
    if cycle == "stride" and all(walk.end_on for walk in main):
        yield Doubt("A stride's flexion seems too small from there, so it has no range.", _FLEXION)
    if across := [walk for walk in main if not walk.end_on]:
        if np.median([walk.turn for walk in across]) > OBLIQUE or nearing(body) > NEARER:
            yield Doubt(
                "The path is oblique, or leads toward or away from the camera, so speed and step "
                "length are not given.",
                _DISTANCES,
            )
        if (count := int(steps["stride_time_s"].count())) < _FEW_STRIDES:
            strides = f"{count or 'no'} whole stride{'s' * (count > 1)}"
            yield Doubt(
                f"With {strides}, the figures may be those of starting or stopping, and a "
                "difference between left and right may be chance."
            )
    if not all(walk.sided for walk in main):
        yield Doubt(
            "Left and right are often confused, so no step's figure is given by side.", _SIDED
        )
    strides = steps["stride_time_s"].dropna()
    if strides.empty and not all(walk.sided for walk in main):
        yield Doubt("These few steps may be a shuffle, so their figures are not given.", _GAIT)
    if len(strides) and np.ptp(np.percentile(strides, [25, 75])) > _IRREGULAR * strides.median():
        yield Doubt(
            "The strides are very uneven, so their figures are not given. Check the events "
            "against the video.",
            _GAIT,
        )
    if figures["cadence_steps_per_min"] < _SLOWEST[main[0].activity]:
        if main[0].activity == "run":
            slow = "This is too slow for running, so its figures are not given."
            yield Doubt(slow, _GAIT, f"{_SLOW_MOTION} For a walk, give --activity walk.")
        else:
            slow = "This walk is very slow. If the clip is in slow motion, its times are too long."
            yield Doubt(slow, advice=_SLOW_MOTION)
    if _both(figures, "contact_time_s") * body.fps < FEWEST_FRAMES:
        yield _too_brief("contact", body.fps, _CONTACTS)


def _both(figures: Mapping[str, float], column: str) -> float:
    return median_of_known([figures.get(f"{side}_{column}", np.nan) for side in SIDES])


def contradictions(activity: str, figures: Mapping[str, float]) -> Iterator[Doubt]:
    """Between the figures of a walk or a run."""
    step = 60 / figures["cadence_steps_per_min"]
    speed = figures["speed_m_per_s"]
    if abs(_both(figures, "step_length_m") / step - speed) > _DISAGREE * abs(speed):
        yield Doubt("Speed and step length contradict each other, so neither is given.", _DISTANCES)
    if abs(_both(figures, "step_time_s") - step) > _DISAGREE * step:
        yield Doubt("Step times contradict the cadence, so they are not given.", "step_time")
    overlap = _both(figures, "contact_time_s") / step - 1
    told = np.fmax(figures["double_support_percent"] / 100, -figures["flight_time_s"] / step)
    if overlap * (1 if activity == "walk" else -1) < 0 or abs(overlap - told) > _DISAGREE / 2:
        yield Doubt(
            f"Contact times contradict the other figures of a {activity}, so they are not given.",
            _CONTACTS,
        )


def of_the_jumps(jumps: pd.DataFrame, figures: Mapping[str, float], fps: float) -> Iterator[Doubt]:
    if figures.get("best_jump_flight_time_s", np.nan) * fps < FEWEST_FRAMES:
        yield _too_brief("jump", fps, "_jump_")
    if figures.get("best_jump_contact_time_s", np.nan) * fps < FEWEST_FRAMES:
        yield _too_brief("rebound", fps, "jump_contact")
    if jumps["height_m"].isna().any():
        yield Doubt("A jump that lands higher or lower than it took off is given no height.")


def _too_brief(what: str, fps: float, pattern: str) -> Doubt:
    return Doubt(
        f"At {fps:.0f} frames a second, a {what} lasts under {FEWEST_FRAMES} frames, which is too "
        "few to time it. Film at a higher rate.",
        pattern,
    )


def of_nothing_found(body: Body) -> Doubt:
    known = all(map(body.has, ANGLES["knee"].parts))
    return Doubt("No step, whole jump or repetition was found.", advice=_SLOW_MOTION * known)
