"""Foot events, jump height and knee angle against force plates and markers.

    python benchmarks/gait.py FOLDER [--noise 1] [--fps 30] [--refine] [--no-feet] [--yaw 45]

FOLDER holds one .npz a trial: `time`, `xyz` in metres with X forward and Y up, `names`, `activity`
and `contacts` (side, strike, lift-off). Each is projected to a side view from both sides, so the
keypoints are synthetic, and the motion is real. With --yaw, a camera 6 m away sees it from that
much toward the front, and toward the back. The rules were chosen on the same 13 trials.
"""

from argparse import ArgumentParser, Namespace
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.interpolate import interp1d
from scipy.spatial.transform import Rotation

from sepose.motion.analysis.angles import angles
from sepose.motion.analysis.body import Body
from sepose.motion.analysis.events import find_movement
from sepose.motion.analysis.jumps import GRAVITY
from sepose.motion.analysis.steps import LIFT_OFF, STRIKE
from sepose.motion.skeleton import SIDES, Skeleton
from sepose.motion.track import Table

PIXELS_A_METRE = 250
MATCH = 0.15  # seconds within which an event counts as found
EDGE = 0.1  # seconds at each end of a trial, in which there are too few frames to find one


def seen_from(xyz: np.ndarray, degrees: float) -> np.ndarray:
    """(T, K, 2) pixels, in perspective, of a trial that is turned about its middle."""
    turn = Rotation.from_euler("y", degrees, degrees=True).as_matrix()
    points = (xyz - np.nanmean(xyz, (0, 1)) * [1, 0, 1]) @ turn.T - [0, 1.3, 0]
    return 1000 + points[..., :2] * [1, -1] * PIXELS_A_METRE / (1 - points[..., 2:] / 6)


def filmed(
    trial: dict, direction: int, options: Namespace, random: np.random.Generator
) -> tuple[Body, Body]:
    """The trial as a camera and a model would give it, and the same with no noise."""
    start = trial["time"][0] + random.uniform(0, 1 / options.fps)
    times = np.arange(start, trial["time"][-1], 1 / options.fps)
    xyz = interp1d(trial["time"], trial["xyz"], axis=0)(times)
    clean = 1000 + xyz[..., :2] * [direction, -1] * PIXELS_A_METRE
    seen = seen_from(xyz, 90 - 90 * direction - options.yaw) if options.yaw else clean
    names = trial["names"].tolist()
    noisy = seen + random.normal(0, options.noise, clean.shape)
    noisy[random.random(clean.shape[:2]) < options.missing] = np.nan
    if options.no_feet:
        noisy[:, [name.endswith(("heel", "toe")) for name in names]] = np.nan
    if options.refine:
        from sepose.motion.refining.steps import refine_table

        frames = np.arange(len(times))
        poses = np.dstack([noisy, np.ones(clean.shape[:2])])
        table, _ = refine_table(Table(Skeleton.of(names), frames, times, frames, 0 * frames, poses))
        (track,) = table.tracks().values()
        noisy = np.full_like(noisy, np.nan)
        noisy[track.frames] = track.points
    return Body(times, names, noisy), Body(times, names, clean)


def three_point_knee(body: Body, side: str) -> np.ndarray:
    """Worked apart from the product: flexion for somebody who faces the picture's right."""
    thigh, shank = (
        body.segment(side, *ends) @ [1, 1j, 0] for ends in (("hip", "knee"), ("knee", "ankle"))
    )
    return np.angle(thigh / shank, deg=True)


def score(trial: dict, direction: int, body: Body, clean: Body, scores: dict) -> None:
    activity = str(trial["activity"]) if trial["activity"] in ("walk", "run") else "jump"
    movement, found_angles = find_movement(body), angles(body)
    events = movement.events()
    scores[activity, "activity right, %"].append(100 * (movement.activities == [activity]))
    for side, *moments in trial["contacts"]:
        for kind, true in zip((STRIKE, LIFT_OFF), moments, strict=True):
            if body.times[0] + EDGE < true < body.times[-1] - EDGE:
                gaps = [e.time - true for e in events if e[1:] == (SIDES[int(side)], kind)]
                gap = min(gaps, key=abs, default=np.inf)
                scores[activity, f"{kind} found, %"].append(100 * (abs(gap) < MATCH))
                if abs(gap) < MATCH:
                    scores[activity, f"{kind} error, ms"].append(1000 * gap)
    if trial["treadmill"]:  # only there did every step land on a plate
        listed = trial["contacts"][:, 1:]
        for event in events:
            if np.nanmin(listed) < event.time < np.nanmax(listed):
                true = listed[trial["contacts"][:, 0] == SIDES.index(event.side)]
                gap = np.nanmin(np.abs(true[:, int(event.kind == LIFT_OFF)] - event.time))
                scores[activity, "false events on a treadmill, %"].append(100 * (gap > MATCH))
    if activity == "jump":
        lift_off = np.nanmax(trial["contacts"][:, 2])
        strikes = trial["contacts"][:, 1]
        true = GRAVITY * (strikes[strikes > lift_off].min() - lift_off) ** 2 / 8
        heights = [jump.height for jump in movement.jumps if jump.level]
        scores[activity, "one height given, %"].append(100 * (len(heights) == 1))
        scores[activity, "height error, cm"] += [100 * (height - true) for height in heights]
    for side in SIDES:
        errors = found_angles.get(f"{side}_knee", np.nan) - direction * three_point_knee(
            clean, side
        )
        scores["all", "knee error, degrees"] += errors[~np.isnan(errors)].tolist()


def standing(trial: dict) -> dict:
    """A minute of the trial's first pose."""
    return trial | {"time": np.array([0, 60]), "xyz": trial["xyz"][[0, 0]]}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fps", type=float, default=30)
    parser.add_argument("--noise", type=float, default=1, help="pixels, at 250 a metre")
    parser.add_argument("--missing", type=float, default=0, help="the share of points to drop")
    parser.add_argument("--refine", action="store_true", help="refine the keypoints first")
    parser.add_argument("--no-feet", action="store_true", help="drop heels and toes")
    parser.add_argument("--yaw", type=float, default=0, help="degrees from a side view")
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    random, scores = np.random.default_rng(0), defaultdict(list)
    for path in sorted(options.folder.glob("*.npz")):
        trial = dict(np.load(path))
        for direction in (1, -1) * options.seeds:
            score(trial, direction, *filmed(trial, direction, options, random), scores)
        still, _ = filmed(standing(trial), 1, options, random)
        scores["standing", "events a minute"].append(len(find_movement(still).events()))
    print("| Activity | Measure | Mean size | Bias | Largest | Count |\n|---|---|--:|--:|--:|--:|")
    for (activity, measure), values in sorted(scores.items()):
        if values:
            sizes = np.abs(values)
            spread = f"{np.mean(values):+.1f} | {sizes.max():.1f}" if "error" in measure else " | "
            print(f"| {activity} | {measure} | {sizes.mean():.1f} | {spread} | {len(values)} |")


if __name__ == "__main__":
    main()
