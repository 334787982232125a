"""Knee and hip angle error, from video to angle, against motion capture.

    python benchmarks/angles.py PARKOUR_FOLDER NAME=BATCH [NAME=BATCH ...]

Each batch has a folder of results for each clip, named as the clip is, from any model. A batch
that has been refined gets two rows. The person scored is the one who is most often near the truth.
The truth is the same angle from the markers as the camera saw them, and the markers' angle in 3D
shows what one camera loses. The cameras were fitted to MediaPipe's points, which favours it.
"""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np

from sepose.motion.analysis.angles import angles
from sepose.motion.analysis.body import Body, length
from sepose.motion.results.folder import KEYPOINTS, REFINED
from sepose.motion.results.stored import Results
from sepose.motion.skeleton import SIDES, plain_name

JOINTS = ("knee", "hip")


def true_body(clip: dict) -> Body:
    seen = clip["valid"].reshape(len(clip["xy"]), -1, 1)
    points = np.where(seen, clip["xy"], np.nan)
    return Body(np.arange(len(points)) / 25, clip["names"].tolist(), points)


def found_body(folder: Path, truth: Body) -> Body | None:
    if not (folder / KEYPOINTS).is_file():
        return None
    table, bodies = Results.read(folder).table, []
    for track in table.tracks().values():
        points = np.full((len(truth.times), len(table.skeleton), 2), np.nan)
        numbers = table.numbers[track.frames]
        points[numbers[numbers < len(points)]] = track.points[numbers < len(points)]
        bodies.append(Body(truth.times, table.skeleton, points))

    def near(body: Body) -> int:
        gaps = [length(body.middle(part) - truth.middle(part)) for part in ("hip", "knee", "ankle")]
        return int((np.array(gaps) < truth.leg / 4).sum())

    return max(bodies, key=near, default=None)


def knees_in_3d(clip: dict) -> dict[str, np.ndarray]:
    xyz = dict(zip(map(plain_name, clip["names"]), clip["xyz"].swapaxes(0, 1), strict=True))
    knees = {}
    for side in SIDES:
        thigh, shank = np.diff([xyz[f"{side}_{part}"] for part in ("hip", "knee", "ankle")], axis=0)
        sine = np.linalg.norm(np.cross(thigh, shank), axis=1)
        knees[f"{side}_knee"] = np.degrees(np.arctan2(sine, (thigh * shank).sum(1)))
    return knees


def row(name: str, found: list[dict], true: list[dict]) -> str:
    cells = [name]
    for joint in JOINTS:
        errors = np.concatenate(
            [
                (ours.get(key, np.nan) - theirs[key])[~np.isnan(theirs[key])]
                for ours, theirs in zip(found, true, strict=True)
                for key in (f"{side}_{joint}" for side in SIDES)
                if key in theirs
            ]
        )
        given = np.abs(errors[~np.isnan(errors)])
        if len(given) == 0:
            cells += ["", "", ""]
            continue
        cells += [f"{given.mean():.1f} / {np.median(given):.1f}", f"{np.nanmedian(errors):+.1f}"]
        cells.append(f"{len(given) / len(errors):.0%}")
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("parkour", type=Path)
    parser.add_argument("batches", nargs="+", metavar="NAME=BATCH")
    options = parser.parse_args()
    clips = {path.stem: dict(np.load(path)) for path in sorted(options.parkour.glob("*.npz"))}
    truths = {name: true_body(clip) for name, clip in clips.items()}
    true = list(map(angles, truths.values()))
    titles = (f"{joint.title()} error, mean / median ° | Bias | Given" for joint in JOINTS)
    print(f"| Keypoints | {' | '.join(titles)} |\n|---|{'--:|' * 6}")
    for name, _, batch in (pair.partition("=") for pair in options.batches):
        for title, within in ((name, "."), (f"{name}, refined", REFINED)):
            bodies = [found_body(Path(batch, clip, within), truths[clip]) for clip in clips]
            if any(bodies):
                print(row(title, [angles(body) if body else {} for body in bodies], true))
            elif within == ".":
                parser.error(f"{batch} has no results for these clips")
    print(row("The markers' angle in 3D", list(map(knees_in_3d, clips.values())), true))


if __name__ == "__main__":
    main()
