"""What refining gains over raw keypoints, and over a Butterworth filter.

python benchmarks/refining.py --clips RESULTS TRUTH --ablate --gait GAIT --time

RESULTS is a batch of raw results, and TRUTH is as for motion_measures.py. GAIT holds .npz files of
markers: `time`, `xyz` in metres with X forward and Y up, `names`, `activity` and `contacts`.
"""

import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from motion_measures import TITLES, Truth, cells, errors_of_table, summarise
from scipy.interpolate import CubicSpline

from sepose.motion.jobs.footage import gather_flow
from sepose.motion.refining.filters import Smoothing
from sepose.motion.refining.settings import Settings
from sepose.motion.refining.sides import paired_joints, swap_sides
from sepose.motion.refining.steps import refine_table
from sepose.motion.results.stored import Results
from sepose.motion.skeleton import Skeleton
from sepose.motion.track import Table

PIXELS_PER_METRE = 200
RULES_OFF = {
    "Sides": {"swapped_cost": 1e9},
    "No twisted trunk, from the front": {"twist_cost": 0},
    "Weights by score": {"score_power": 0},
    "Outliers count less": {"noise": 1e3},
    "Outliers are marked, and may be dropped": {"outlier": 1e3},
    "Filling gaps": {"max_gap": 0},
    "Joining tracks": {"join_reach": 0},
    "Easing with speed": {"calm_speed": 1e3},
    "Easing with jerk": {"calm_jerk": 1e9},
    "Optical flow": {"flow_span": 0},
    "Its round trip": {"round_trip": 1e3},
    "Its agreement with the path": {"flow_noise": 1e3},
}
CUTOFFS = (*np.arange(1, 4, 0.25), 4, 4.5, 5, 6, 8, 10)
METHODS: dict[str, Callable[[Table], Table]] = {
    "Raw": lambda table: table,
    "Refined": lambda table: refine_table(table)[0],
    "Butterworth, 6 Hz": Smoothing("butterworth", 6).apply,
    "Butterworth, 3 Hz": Smoothing("butterworth", 3).apply,
}


def clips(results: Path, truths: Path, ablate: bool) -> None:
    files = sorted(truths.glob("*.npz"))
    runs, known = (
        [Results.read(results / file.stem) for file in files],
        list(map(Truth.read, files)),
    )
    start = time.process_time()
    flows = [
        gather_flow(run, file.with_suffix(".mp4")) for run, file in zip(runs, files, strict=True)
    ]
    middle = time.process_time()
    refined = [refine_table(r.table, flow=flow)[0] for r, flow in zip(runs, flows, strict=True)]
    costs = np.diff([start, middle, time.process_time()]) / sum(len(r.table.times) for r in runs)

    def score(tables: list[Table]) -> dict[str, float]:
        return summarise(map(errors_of_table, tables, known))

    rows = {
        "Raw": score([run.table for run in runs]),
        "Refined": score(refined),
        "Refined without the video": score([refine_table(run.table)[0] for run in runs]),
    }
    for rule, off in RULES_OFF.items() if ablate else ():
        pairs = zip(runs, flows, strict=True)
        tables = [refine_table(run.table, Settings(**off), flow)[0] for run, flow in pairs]
        rows[f"Off: {rule}"] = score(tables)
    filtered = {
        hertz: score([Smoothing("butterworth", hertz).apply(run.table) for run in runs])
        for hertz in CUTOFFS
    }
    speed = rows["Refined"]["speed_kept"]
    for name, hertz in {
        "the usual": 6.0,
        "best PCK": max(filtered, key=lambda hertz: filtered[hertz]["pck"]),
        "best acceleration": min(filtered, key=lambda hertz: filtered[hertz]["acceleration_mean"]),
        "equal speed": min(filtered, key=lambda hertz: abs(filtered[hertz]["speed_kept"] - speed)),
    }.items():
        rows[f"Butterworth, {hertz:g} Hz ({name})"] = filtered[hertz]
    print(f"| | {TITLES} |\n|---|{'--:|' * 5}")
    for name, row in rows.items():
        print(f"| {name} | {cells(row)} |")
    print("CPU ms a frame: {:.2f} to decode and find flow, {:.2f} to refine\n".format(*1e3 * costs))


def one_person(joints: list[str], times: np.ndarray, points: np.ndarray) -> Table:
    frames, poses = np.arange(len(times)), np.dstack([points, np.ones(points.shape[:2])])
    return Table(Skeleton.of(joints), frames, times, frames, 0 * frames, poses)


def noisy(table: Table, metres: float, random: np.random.Generator) -> Table:
    noise = random.normal(0, metres * PIXELS_PER_METRE, table.poses.shape) * [1, 1, 0]
    return replace(table, poses=table.poses + noise)


def side_on(folder: Path, fps: float, *activities: str) -> Iterator[tuple[Table, np.ndarray]]:
    """Each trial as a far camera at its side would see it, with the times of its foot strikes."""
    for file in sorted(folder.glob("*.npz")):
        trial = np.load(file)
        if trial["activity"] in activities:
            whole = ~np.isnan(trial["xyz"]).all((0, 2))
            points = trial["xyz"][:, whole, :2] * [PIXELS_PER_METRE, -PIXELS_PER_METRE]
            known = ~np.isnan(points).any((1, 2))
            times = np.arange(*trial["time"][known][[0, -1]], 1 / fps)
            points = CubicSpline(trial["time"][known], points[known])(times)
            yield one_person(trial["names"][whole].tolist(), times, points), trial["contacts"][:, 1]


def swaps(folder: Path, repeats: int = 5) -> None:
    """Legs are exchanged in a sixth or more of the frames, in spans of up to half a second."""
    print("| fps | Noise, cm | Swapped frames mended | Other frames spoilt | Clean trials spoilt |")
    print("|--:" * 5 + "|")
    random = np.random.default_rng(0)
    for fps, noise in ((30, 0.01), (30, 0.02), (30, 0.04), (60, 0.02), (240, 0.02)):
        mended, spoilt, clean = [], [], []
        for truth, _ in repeats * list(side_on(folder, fps, "walk", "run")):
            legs, count = paired_joints(truth.skeleton)["legs"], len(truth.times)
            table, swapped = noisy(truth, noise, random), spans(count, 1 / 6, fps / 2, random)
            given = replace(table, poses=swap_sides(table.poses, legs, swapped))
            clean.append(wrong_way_round(refine_table(table)[0], truth, legs).any())
            wrong = wrong_way_round(refine_table(given)[0], truth, legs)
            mended += list(~wrong[swapped])
            spoilt += list(wrong[~swapped])
        print(
            f"| {fps} | {100 * noise:g} | {np.mean(mended):.1%} | {np.mean(spoilt):.1%} "
            f"| {sum(clean)} of {len(clean)} |"
        )
    print()


def wrong_way_round(found: Table, truth: Table, legs: np.ndarray) -> np.ndarray:
    """The frames whose legs lie nearer to the other side's true ones than to their own."""
    own, other = (
        np.linalg.norm(found.poses[:, legs, :2] - truth.poses[:, pairs, :2], axis=-1).sum((1, 2))
        for pairs in (legs, legs[::-1])
    )
    return ~(own <= other)


def spans(count: int, share: float, longest: float, random: np.random.Generator) -> np.ndarray:
    chosen = np.zeros(count, bool)
    while chosen.mean() < share:
        chosen[random.integers(count) :][: random.integers(1, round(longest) + 1)] = True
    return chosen


def sharpness(folder: Path, noise: float = 0.01) -> None:
    """A landing's stop is the fall in the toes' downward speed, from the step before a strike's
    nearest thirtieth of a second to the step after it. The jab is synthetic: 0.5 m and back in
    0.3 s, by a wrist that is otherwise still.
    """
    print("| fps | | Walk, mm | Run, mm | Landing, mm | Stop kept | Jab's reach | Jab's speed |")
    print("|--:|---|" + "--:|" * 6)
    for fps in (30, 240):
        trials = {name: list(side_on(folder, fps, name)) for name in ("walk", "run", "dropjump")}
        for name, method in METHODS.items():
            random, cells, stops = np.random.default_rng(0), [], []
            for activity, group in trials.items():
                errors = []
                for truth, strikes in group:
                    found = method(noisy(truth, noise, random))
                    error = np.linalg.norm((found.poses - truth.poses)[..., :2], axis=-1)
                    if activity == "dropjump":
                        error = error[np.nanmin(abs(truth.times[:, None] - strikes), 1) < 0.1]
                        stops += [stop(found, t) / stop(truth, t) for t in strikes if t > 0]
                    errors += list(error.flat)
                cells.append(f"{1000 * np.sqrt(np.mean(np.square(errors))) / PIXELS_PER_METRE:.1f}")
            shares = (np.median(stops), *jab(method, trials["dropjump"][0][0], fps, noise))
            print(f"| {fps} | {name} |", " | ".join(cells + [f"{s:.2f}" for s in shares]), "|")
    print()


def stop(table: Table, strike: float) -> float:
    toes = [table.skeleton.index(f"{side}_big_toe") for side in ("left", "right")]
    moments = strike + np.array([-1.5, -0.5, 0.5, 1.5]) / 30
    heights = np.interp(moments, table.times, table.poses[:, toes, 1].mean(1))
    return float((heights[1] - heights[0]) - (heights[3] - heights[2]))


def jab(method: Callable[[Table], Table], body: Table, fps: int, noise: float) -> np.ndarray:
    times, random, kept = np.arange(2 * fps) / fps, np.random.default_rng(0), []
    for start in np.linspace(0.8, 0.9, 10):
        points = np.tile(body.poses[0, [*range(len(body.skeleton)), 0], :2], (len(times), 1, 1))
        reach = np.sin(np.pi * np.clip((times - start) / 0.3, 0, 1)) ** 2 * PIXELS_PER_METRE / 2
        points[:, -1, 0] += reach
        found = method(noisy(one_person([*body.skeleton, "wrist"], times, points), noise, random))
        moved, lag = found.poses[:, -1, 0] - points[0, -1, 0], fps // 30
        speeds = [np.nanmax(path[lag:] - path[:-lag]) for path in (moved, reach)]
        kept.append((moved[reach.argmax()] / reach.max(), speeds[0] / speeds[1]))
    return np.mean(kept, 0)


def timing() -> None:
    """On a synthetic walk of 24 joints at 30 fps, with no flow."""
    parts = ("hip", "knee", "ankle", "heel", "toe", "shoulder", "elbow", "wrist", *"abcd")
    joints = [f"{side}_{part}" for part in parts for side in ("left", "right")]
    print("| Frames | CPU ms a frame |\n|--:|--:|")
    for count in (1000, 10_000, 100_000):
        times, places = np.arange(count) / 30, np.arange(len(joints))
        x = 50 * np.sin(2 * np.pi * times[:, None] + np.pi * places)
        table = one_person(joints, times, np.dstack([x, 0 * x + 25 * (places // 2)]))
        table, start = noisy(table, 0.01, np.random.default_rng(0)), time.process_time()
        refine_table(table)
        print(f"| {count} | {1000 * (time.process_time() - start) / count:.3f} |")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=Path, nargs=2, metavar=("RESULTS", "TRUTH"))
    parser.add_argument("--ablate", action="store_true", help="on the clips, turn each rule off")
    parser.add_argument("--gait", type=Path)
    parser.add_argument("--time", action="store_true")
    options = parser.parse_args()
    if options.clips:
        clips(*options.clips, options.ablate)
    if options.gait:
        swaps(options.gait)
        sharpness(options.gait)
    if options.time:
        timing()
