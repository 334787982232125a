"""How true a track is to motion capture that has been projected into its clip.

python benchmarks/motion_measures.py RESULTS TRUTH

RESULTS is a batch's folder, and TRUTH holds a NAME.npz for each clip, with `xy` (frames, joints, 2)
in pixels, `xyz` in metres, `valid` and `names`. Y is the vertical where it has the camera's `K`,
and otherwise Z.
"""

from argparse import ArgumentParser
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sepose.motion.results.stored import Results
from sepose.motion.skeleton import plain_name
from sepose.motion.track import Table

BODY = 1.7  # metres
PCK_REACH = 0.1  # of that
FASTEST = 0.05
_SIDES = ("left", "right")
_PARTS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
LIMBS = [f"{side}_{part}" for side in _SIDES for part in _PARTS]
TOES = [f"{side}_big_toe" for side in _SIDES]
TITLES = "PCK | at half the reach | Toes | Acceleration error, mm: mean / median | Speed kept"


@dataclass(frozen=True)
class Truth:
    """(frames, 14, 2) pixels of the limb joints and then the toes, NaN where unknown."""

    points: np.ndarray
    pixels_per_metre: float

    @classmethod
    def read(cls, path: Path) -> "Truth":
        with np.load(path) as saved:
            xy, xyz, valid, names = (saved[key] for key in ("xy", "xyz", "valid", "names"))
            vertical = 1 if "K" in saved else 2
        whole = valid.all(1)
        ratios = np.ptp(xy[whole, :, 1], axis=1) / np.ptp(xyz[whole, :, vertical], axis=1)
        known = np.where(valid[..., None], xy, np.nan).swapaxes(0, 1)
        joints = dict(zip(map(plain_name, names), known, strict=True))
        points = [joints.get(name, known[0] * np.nan) for name in LIMBS + TOES]
        return cls(np.stack(points, 1), float(np.median(ratios)))


@dataclass(frozen=True)
class Errors:
    """One clip's samples of each measure."""

    right: np.ndarray  # whether each known limb joint was found near enough
    close: np.ndarray  # and within half of that
    toes_right: np.ndarray
    accelerations: np.ndarray  # mm a frame², wherever three frames in a row were found
    speed_ratios: np.ndarray  # found over true, on the fastest steps that were found


def errors_of_points(found: np.ndarray, truth: Truth) -> Errors:
    """`found` is laid out as `truth.points` is."""
    limbs, known = len(LIMBS), ~np.isnan(truth.points[..., 0])
    error = (found - truth.points) / truth.pixels_per_metre
    right, close = (np.linalg.norm(error, axis=-1) <= PCK_REACH * BODY / n for n in (1, 2))
    accelerations = 1000 * np.linalg.norm(np.diff(error[:, :limbs], 2, axis=0), axis=-1)
    speed, true_speed = (
        np.linalg.norm(np.diff(points[:, :limbs], axis=0), axis=-1)
        for points in (found, truth.points)
    )
    fastest = true_speed >= np.nanquantile(true_speed, 1 - FASTEST)
    ratios = speed[fastest] / true_speed[fastest]
    return Errors(
        right[:, :limbs][known[:, :limbs]],
        close[:, :limbs][known[:, :limbs]],
        right[:, limbs:][known[:, limbs:]],
        accelerations[~np.isnan(accelerations)],
        ratios[~np.isnan(ratios)],
    )


def errors_of_table(table: Table, truth: Truth) -> Errors:
    """Those of the one identity that is right most often."""
    tracks = []
    for rows in table.people().values():
        rows = rows[table.numbers[table.frame_of[rows]] < len(truth.points)]
        frames, found = table.numbers[table.frame_of[rows]], np.full_like(truth.points, np.nan)
        for place, joint in enumerate(LIMBS + TOES):
            if joint in table.skeleton:
                found[frames, place] = table.poses[rows, table.skeleton.index(joint), :2]
        tracks.append(found)
    candidates = (errors_of_points(found, truth) for found in tracks or [truth.points * np.nan])
    return max(candidates, key=lambda errors: errors.right.sum())


def errors_of_folder(folder: Path, truth: Path) -> Errors:
    return errors_of_table(Results.read(folder).table, Truth.read(truth))


def summarise(clips: Iterable[Errors]) -> dict[str, float]:
    """The measures, with the samples of all clips pooled."""
    columns = zip(*(vars(errors).values() for errors in clips), strict=True)
    right, close, toes_right, accelerations, ratios = map(np.concatenate, columns)
    return {
        "pck": 100 * float(right.mean()),
        "close_pck": 100 * float(close.mean()),
        "toes_pck": 100 * float(toes_right.mean()),
        "acceleration_mean": float(accelerations.mean()),
        "acceleration_median": float(np.median(accelerations)),
        "speed_kept": float(np.median(ratios)),
    }


def cells(measures: dict[str, float]) -> str:
    """A row of Markdown, under `TITLES`."""
    return (
        "{pck:.1f} | {close_pck:.1f} | {toes_pck:.1f} | "
        "{acceleration_mean:.1f} / {acceleration_median:.1f} | {speed_kept:.2f}"
    ).format(**measures)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("truth", type=Path)
    args = parser.parse_args()
    results, truths = args.results, args.truth
    clips = sorted(truths.glob("*.npz"))
    for name, value in summarise(errors_of_folder(results / c.stem, c) for c in clips).items():
        print(f"{name}: {value:.2f}")
