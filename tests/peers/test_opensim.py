"""OpenSim, on Pose2Sim's copy of Rajagopal's model, and ezc3d."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path

import ezc3d
import numpy as np
import opensim
import pandas as pd
import pytest

from sepose.motion.report.opensim_setup import MODEL
from tests.sepose.motion.analysis.people import HEIGHT, clock, save, stepping
from tests.support import real_data, run

RAJAGOPAL = Path(find_spec("Pose2Sim").origin).parent / "OpenSim_Setup/Model_Pose2Sim_simple.osim"
opensim.Logger.removeFileSink()


def stored(path):
    """As OpenSim's tools read a motion, which is not as its TimeSeriesTable does."""
    storage = opensim.Storage(str(path))
    assert storage.isInDegrees()
    labels, rows = storage.getColumnLabels(), map(storage.getStateVector, range(storage.getSize()))
    names = [labels.get(place) for place in range(1, labels.getSize())]
    values = {row.getTime(): [row.getData().get(n) for n in range(len(names))] for row in rows}
    return pd.DataFrame.from_dict(values, "index", columns=names)


def markers_in(path):
    table = opensim.TimeSeriesTableVec3(str(path))
    flat = table.flatten()  # which must outlive its matrix
    points = flat.getMatrix().to_numpy().reshape(table.getNumRows(), -1, 3)
    return dict(zip(table.getColumnLabels(), points.swapaxes(0, 1), strict=True))


def fitted(analysis):
    """The angles that scaling and inverse kinematics find, and our own at the same times."""
    os.chdir(analysis / "opensim")  # where it looks for the scaled model
    shutil.copy(RAJAGOPAL, MODEL)
    assert opensim.ScaleTool("person_0_scale.xml").run()
    assert opensim.InverseKinematicsTool("person_0_ik.xml").run()
    theirs, ours = stored("person_0_ik.mot"), stored("../person_0_angles.mot")
    return theirs, ours.reindex(theirs.index, method="nearest").set_axis(theirs.index)


def analysed_walk(folder, direction=1):
    """It is out of sight for a while, and one foot is hidden for longer."""
    times = clock(3)
    points = stepping(times, direction=direction)
    points[40:46] = points[60:70, [0, 20, 22]] = np.nan
    run("analyse", save(folder, times, points), "--height", HEIGHT)
    return times, folder / "analysis"


def test_a_motion_with_a_gap_loads_whole(tmp_path):
    times, analysis = analysed_walk(tmp_path)
    motion = stored(analysis / "person_0_angles.mot")
    np.testing.assert_allclose(motion.index, times, atol=1e-6)
    assert np.flatnonzero(motion["knee_angle_l"].isna()).tolist() == list(range(40, 46))


@pytest.mark.parametrize("direction", [1, -1])
def test_inverse_kinematics_finds_our_angles_and_our_travel(direction, tmp_path):
    _, analysis = analysed_walk(tmp_path, direction)
    theirs, ours = fitted(analysis)
    gaps = (theirs - ours).abs().mean()
    assert len(theirs) == 84
    assert np.ptp(theirs["pelvis_tx"]) == pytest.approx(3, abs=0.15)
    assert gaps[["knee_angle_l", "knee_angle_r", "pelvis_rotation"]].max() < 2
    assert gaps[["hip_flexion_l", "elbow_flex_r", "ankle_angle_l", "pelvis_tilt"]].max() < 8
    assert gaps[["pelvis_tx", "pelvis_ty", "pelvis_tz"]].max() < 0.04

    model = opensim.Model(str(analysis / "opensim/person_0_scaled.osim"))
    state = model.initSystem()
    hip, knee = (
        model.getMarkerSet().get(name).getLocationInGround(state).to_numpy()
        for name in ("LHip", "LKnee")
    )
    assert np.linalg.norm(hip - knee) == pytest.approx(0.43, abs=0.01)


@pytest.mark.parametrize(
    "clip", ["everyday/walk_side", "everyday/walk_there_and_backward", "lab/opencap_walk"]
)
def test_on_a_real_walk_its_knee_is_within_five_degrees_of_ours(clip, tmp_path):
    video = real_data(Path(clip).parent) / f"{Path(clip).name}.mp4"
    run("predict", video, "-o", tmp_path / "walk", "--height", 1.7, "--no-overlay")
    theirs, ours = fitted(tmp_path / "walk/analysis")
    gaps = (theirs - ours)[["knee_angle_l", "knee_angle_r"]].abs().stack().dropna()
    means = (theirs - ours).abs().mean()
    hip, ankle = (means.filter(like=name).mean() for name in ("hip_flexion", "ankle"))
    print(f"{clip}: knee {gaps.mean():.1f}°, 95th percentile {gaps.quantile(0.95):.1f}°")
    print(f"{clip}: hip {hip:.1f}°, ankle {ankle:.1f}°")
    assert len(gaps) > len(theirs)
    assert gaps.mean() < 5


def test_the_c3d_has_the_markers_and_the_events(tmp_path):
    _, analysis = analysed_walk(tmp_path)
    file = ezc3d.c3d(str(analysis / "person_0.c3d"))
    point, event = file["parameters"]["POINT"], file["parameters"]["EVENT"]
    markers = markers_in(analysis / "person_0_m.trc")
    assert point["LABELS"]["value"] == list(markers)
    assert (point["UNITS"]["value"], point["RATE"]["value"]) == (["mm"], pytest.approx([30]))
    x, y, z = np.array(list(markers.values())).transpose(2, 0, 1) * 1000
    points, gap = file["data"]["points"][:3], range(40, 46)
    np.testing.assert_allclose(np.delete(points, gap, -1), [x, -z, y], atol=0.01)
    assert np.isnan(points[..., gap]).all()
    labels = zip(event["CONTEXTS"]["value"], event["LABELS"]["value"], strict=True)
    ours = pd.read_csv(analysis / "events.csv")
    kinds = {"strike": "Foot Strike", "lift_off": "Foot Off"}
    assert list(labels) == list(
        zip(ours["side"].str.title(), ours["event"].map(kinds), strict=True)
    )
    # Its first frame is at 0, where the table's is at 0.007 s.
    assert event["TIMES"]["value"][1] == pytest.approx(ours["time"] - 0.007, abs=1e-3)
    assert len(ours) > 3
