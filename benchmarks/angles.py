"""Knee and hip flexion, from video to angle, against motion capture in 3D.

    python benchmarks/angles.py TRUTH_FOLDER NAME=BATCH [NAME=BATCH ...] [--flat]

The truth is a .npz for each clip, with `names`, `valid`, pixels `xy` and metres `xyz`. Each batch
has a folder of results for each clip, named as the clip is, from any model. Refined keypoints are
used where there are some. The person scored is the one who is most often near the truth.

The true angle is that of the same three points: hip, knee and ankle, or shoulder, hip and knee. It
has no sign, so ours is compared without its own. It also holds any sideways bend, which flexion
leaves out, and that counts against us. So the hip is also compared, with its sign, with the
markers' flexion in their own plane. Each frame is put under the view that we take it to have.
"""

from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from sepose.motion.analysis.body import END_ON, OBLIQUE, Body
from sepose.motion.analysis.clip import body_of
from sepose.motion.analysis.findings import examine
from sepose.motion.analysis.signals import dot, length, unit
from sepose.motion.results.folder import KEYPOINTS, REFINED
from sepose.motion.results.stored import Results
from sepose.motion.skeleton import SIDES, plain_name

POINTS = {"knee": ("hip", "knee", "ankle"), "hip": ("shoulder", "hip", "knee")}
MEASURES = (*POINTS, "hip in its plane")


def true_angle(clip: dict, side: str, joint: str) -> np.ndarray:
    xyz = np.where(clip["valid"].reshape(len(clip["xyz"]), -1, 1), clip["xyz"], np.nan)
    named = dict(zip(map(plain_name, clip["names"]), xyz.swapaxes(0, 1), strict=True))
    if joint not in POINTS:
        up = sum(named[f"{one}_shoulder"] - named[f"{one}_hip"] for one in SIDES)
        ahead = np.cross(named["left_hip"] - named["right_hip"], up)
        thigh = named[f"{side}_knee"] - named[f"{side}_hip"]
        return np.degrees(np.arctan2(dot(thigh, unit(ahead)), -dot(thigh, unit(up))))
    upper, lower = np.diff([named[f"{side}_{part}"] for part in POINTS[joint]], axis=0)
    return np.degrees(np.arctan2(length(np.cross(upper, lower)), dot(upper, lower)))


def found_body(results: Results, clip: dict, flat: bool) -> tuple[Body, np.ndarray] | None:
    """With the numbers of its frames."""
    truth, people = Body(np.arange(len(clip["xy"])), clip["names"].tolist(), clip["xy"]), []
    for track in results.tracks().values():
        track = replace(track, poses=track.poses[..., :3]) if flat else track
        body = body_of(results, track, track.times, np.ones(len(track.times), bool))
        people.append((body, results.table.numbers[track.frames]))

    def near(person: tuple[Body, np.ndarray]) -> int:
        body, frames = person[0], person[1].clip(max=len(truth.times) - 1)
        gaps = [(body.middle(part) - truth.middle(part)[frames])[:, :2] for part in POINTS["knee"]]
        return int((length(np.array(gaps)) < truth.leg[frames] / 4).sum())

    return max(people, key=near, default=None)


def scored(results: Results, clip: dict, flat: bool = False) -> pd.DataFrame:
    """The `joint`, `view` and `error` of each true angle. The error is NaN where none is given."""
    found = pd.DataFrame({"turn": np.nan}, index=range(len(clip["xy"])))
    if person := found_body(results, clip, flat):
        body, frames = person
        found = pd.DataFrame(examine(body).angles | {"turn": body.turn}, frames).reindex(
            found.index
        )
    turn = found["turn"].abs().ffill().bfill().fillna(0)
    view = np.select([turn < OBLIQUE, turn < END_ON], ["side", "oblique"], "front or rear")
    tables = []
    for joint in MEASURES:
        for side in SIDES:
            true = true_angle(clip, side, joint)
            ours = found.get(f"{side}_{joint.split()[0]}", np.nan)
            errors = (np.abs(ours) if joint in POINTS else ours) - true
            columns = {"joint": joint, "view": view, "error": errors}
            tables.append(pd.DataFrame(columns)[~np.isnan(true)])
    return pd.concat(tables)


def errors_of_angles(folder: Path, truth: Path) -> dict[str, np.ndarray]:
    """Degrees by joint, for the table in one folder of results. NaN is withheld."""
    table = scored(Results.read(folder), dict(np.load(truth)))
    return {joint: table["error"][table["joint"] == joint].to_numpy() for joint in POINTS}


def row(name: str, table: pd.DataFrame) -> str:
    cells = [name]
    for joint in MEASURES:
        errors = table["error"][table["joint"] == joint]
        sizes = f"{errors.abs().mean():.1f} / {errors.abs().median():.1f}"
        cells += [sizes, f"{errors.median():+.1f}", f"{errors.notna().mean():.0%} of {len(errors)}"]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("truth", type=Path)
    parser.add_argument("batches", nargs="+", metavar="NAME=BATCH")
    parser.add_argument("--flat", action="store_true", help="leave out the model's depth")
    options = parser.parse_args()
    titles = (f"{joint.capitalize()}, mean / median ° | Bias | Given" for joint in MEASURES)
    print(f"| Keypoints | {' | '.join(titles)} |\n|---|{'--:|' * 9}")
    for name, _, batch in (pair.partition("=") for pair in options.batches):
        tables = {}
        for path in sorted(options.truth.glob("*.npz")):
            folders = [Path(batch, path.stem, within) for within in (REFINED, ".")]
            if folder := next((one for one in folders if (one / KEYPOINTS).is_file()), None):
                tables[path.stem] = scored(Results.read(folder), dict(np.load(path)), options.flat)
        if not tables:
            parser.error(f"{batch} has no results for these clips")
        whole = pd.concat(tables.values())
        for part, table in [("all", whole), *whole.groupby("view"), *tables.items()]:
            print(row(f"{name}, {part}", table))


if __name__ == "__main__":
    main()
