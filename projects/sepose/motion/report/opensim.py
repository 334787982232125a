"""Markers in metres and joint angles, as OpenSim and gait labs' software read them.

OpenSim's models stand at the origin and face +X, with Y up and Z to their right. Some cannot turn
by more than a quarter, so each person's markers are turned and moved to suit.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.spatial.transform import Rotation

from sepose.files import replacing
from sepose.motion.analysis.clip import Analysis
from sepose.motion.analysis.findings import Findings
from sepose.motion.media.clock import frame_rate
from sepose.motion.report.c3d_file import write_c3d
from sepose.motion.report.opensim_setup import HALF_WIDTHS, TRUNK_MARKER, write_markers
from sepose.motion.skeleton import SIDES, Skeleton, marker_names, plain_name

# The coordinates of Rajagopal's full-body model, each with our angle and its sign.
_COORDINATES = {
    f"{coordinate}_{side[0]}": (f"{side}_{angle}", sign)
    for side in SIDES
    for coordinate, angle, sign in (
        *(("hip_flexion", "hip", 1), ("hip_adduction", "hip_abduction", -1)),
        *(("knee_angle", "knee", 1), ("ankle_angle", "ankle", 1)),
        *(("arm_flex", "shoulder", 1), ("arm_add", "shoulder_abduction", -1)),
        ("elbow_flex", "elbow", 1),
    )
}
_PELVIS = (0.056, 0.078, 0)  # that model's origin, from between its hips
_STEADY = 0.5  # seconds over which the way that a person faces is judged


def write_opensim(folder: Path, analysis: Analysis) -> None:
    """The files of everybody who has a scale."""
    skeleton, deep = analysis.results.skeleton, analysis.results.table.has_depth
    for person, found in analysis.people.items():
        if found.metres is None or not found.angles or np.isnan(found.metres).all():
            continue
        name, times = f"person_{person}", found.times
        fps = frame_rate(times) if len(times) > 1 else 1
        points = found.metres if deep else _with_width(found, skeleton, fps)
        points, heading = _facing_forward(points, skeleton)
        markers = dict(zip(marker_names(skeleton), points.swapaxes(0, 1), strict=True))
        markers.setdefault(TRUNK_MARKER, np.mean(_sides(points, skeleton, "shoulder"), 0))
        write_markers(folder, name, times, fps, markers)
        hips = _sides(points, skeleton, "hip")  # of which one may stand for both
        pelvis = _pelvis(found, (np.fmin(*hips) + np.fmax(*hips)) / 2, heading)
        _write_motion(folder / f"{name}_angles.mot", found, pelvis)
        write_c3d(folder / f"{name}.c3d", times, fps, markers, found.events)


def _joint(points: np.ndarray, skeleton: Skeleton, name: str) -> np.ndarray:
    place = skeleton.place(name)
    return np.full(points[:, 0].shape, np.nan) if place is None else points[:, place]


def _sides(points: np.ndarray, skeleton: Skeleton, part: str) -> list[np.ndarray]:
    return [_joint(points, skeleton, f"{side}_{part}") for side in SIDES]


def _with_width(found: Findings, skeleton: Skeleton, fps: float) -> np.ndarray:
    """Flat points of somebody who is seen from the side, with left and right a usual way apart."""
    assert found.metres is not None
    points, votes = found.metres.copy(), np.zeros(len(found.times))
    for side in SIDES:
        for angle, start, end in (("thigh", "hip", "knee"), ("shank", "ankle", "knee")):
            ends = [_joint(points, skeleton, f"{side}_{part}")[:, 0] for part in (start, end)]
            forward = np.sin(np.radians(found.angles.get(f"{side}_{angle}", np.nan)))
            votes += np.nan_to_num(forward * (ends[1] - ends[0]))
    facing = np.sign(uniform_filter1d(votes, max(round(_STEADY * fps), 1)).round(9))
    for place, joint in enumerate(skeleton):
        side, _, part = plain_name(joint).partition("_")
        if side in SIDES:
            points[:, place, 2] += facing * HALF_WIDTHS.get(part, 0) * (-1) ** (side == "left")
    return points


def _facing_forward(points: np.ndarray, skeleton: Skeleton) -> tuple[np.ndarray, np.ndarray]:
    """The points, about the middle of their path, and the (T,) radians that the person turns left.

    Turns by quarters keep the camera's axes apart, of which depth is far the least sure.
    """
    rightward = np.zeros_like(points[:, 0])
    for part, weight in (("hip", 1), ("shoulder", 0.01)):  # which turn against the hips
        left, right = _sides(points, skeleton, part)
        lone = np.nan_to_num(right) - np.nan_to_num(left)  # one side shows only by its width
        rightward += weight * np.where(np.isnan(right - left), lone * [0, 0, 1e-3], right - left)
    heading = np.arctan2(rightward[:, 0], rightward[:, 2])
    known = rightward[:, ::2].any(1)
    quarters = np.bincount(np.round(heading[known] / (np.pi / 2)).astype(int) % 4, minlength=1)
    turn = quarters.argmax() * np.pi / 2
    points = points @ Rotation.from_euler("Y", turn).as_matrix().round()
    bounds = [bound.reduce(points.reshape(-1, 3)) for bound in (np.fmin, np.fmax)]
    return points - np.mean(bounds, 0) * [1, 0, 1], np.where(known, heading - turn, np.nan)


def _pelvis(found: Findings, hips: np.ndarray, heading: np.ndarray) -> dict[str, np.ndarray]:
    """Its travel and its turns. The trunk's lean stands in for its own, which no keypoints show."""
    leans = [found.angles.get(name, heading * np.nan) for name in ("trunk", "trunk_side_lean")]
    own = np.column_stack([np.degrees(heading), -leans[0], -leans[1]])
    pose = Rotation.from_euler("YZX", np.nan_to_num(own), degrees=True)
    # Somebody who walks back must not flicker between 180 and -180.
    turns = (pose.as_euler("ZXY", degrees=True) + 135) % 360 - 135
    turns[np.isnan(heading) | np.isnan(leans).all(0)] = np.nan
    names = (f"pelvis_{name}" for name in ("tilt", "list", "rotation", "tx", "ty", "tz"))
    series = zip(names, np.hstack([turns, hips + pose.apply(_PELVIS)]).T, strict=True)
    return {name: values for name, values in series if not np.isnan(values).all()}


def _write_motion(path: Path, found: Findings, pelvis: Mapping[str, np.ndarray]) -> None:
    series = {"time": found.times, **pelvis} | {
        coordinate: sign * found.angles[angle]
        for coordinate, (angle, sign) in _COORDINATES.items()
        if angle in found.angles
    }
    header = (
        # Under version 1, OpenSim stops reading at the first NaN.
        *("Coordinates", "version=2", f"nRows={len(found.times)}", f"nColumns={len(series)}"),
        *("inDegrees=yes", "endheader", "\t".join(series)),
    )
    with replacing(path) as partial:
        rows = np.column_stack(list(series.values()))
        np.savetxt(partial, rows, "%.6f", "\t", header="\n".join(header), comments="")
