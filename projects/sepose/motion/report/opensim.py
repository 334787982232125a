"""Markers in metres and joint angles, as OpenSim reads them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sepose.files import replacing
from sepose.motion.analysis.clip import Analysis
from sepose.motion.analysis.findings import Findings
from sepose.motion.results.trc import trc_writer
from sepose.motion.skeleton import SIDES, marker_names

# The coordinates of Rajagopal's full-body model, each with our angle and its sign.
_COORDINATES = {
    "pelvis_tilt": ("trunk", -1),
    **{
        f"{coordinate}_{side[0]}": (f"{side}_{angle}", sign)
        for side in SIDES
        for coordinate, angle, sign in (
            *(("hip_flexion", "hip", 1), ("hip_adduction", "hip_abduction", -1)),
            *(("knee_angle", "knee", 1), ("ankle_angle", "ankle", 1)),
            *(("arm_flex", "shoulder", 1), ("arm_add", "shoulder_abduction", -1)),
            ("elbow_flex", "elbow", 1),
        )
    },
}


def write_opensim(folder: Path, analysis: Analysis) -> None:
    """The files of everybody who has a scale."""
    tracks, skeleton = analysis.results.tracks(), analysis.results.skeleton
    for person, found in analysis.people.items():
        if not np.isnan(found.metres_a_pixel) and found.angles:
            write_markers(folder / f"person_{person}_m.trc", found, skeleton, tracks[person].points)
            write_motion(folder / f"person_{person}_angles.mot", found)


def write_markers(path: Path, found: Findings, joints: Sequence[str], points: np.ndarray) -> None:
    """(T, K, 2) image points, with X to the picture's right, and Y up from the usual floor."""
    metres = points * [1, -1] * found.metres_a_pixel
    metres[..., 1] -= np.nanpercentile(np.fmin.reduce(metres[..., 1], 1), 10)
    with trc_writer(path, marker_names(joints), found.body.fps) as append:
        for time, pose in zip(
            found.body.times, np.dstack([metres, 0 * metres[..., 0]]), strict=True
        ):
            append(time, pose)


def write_motion(path: Path, found: Findings) -> None:
    series = {"time": found.body.times} | {
        coordinate: sign * found.angles[angle]
        for coordinate, (angle, sign) in _COORDINATES.items()
        if angle in found.angles
    }
    header = (
        *("Coordinates", "version=1", f"nRows={len(found.body.times)}", f"nColumns={len(series)}"),
        *("inDegrees=yes", "endheader", "\t".join(series)),
    )
    with replacing(path) as partial:
        rows = np.column_stack(list(series.values()))
        np.savetxt(partial, rows, "%.6f", "\t", header="\n".join(header), comments="")
