"""What needs no other tool. `make test-peers` runs OpenSim itself on these files."""

import numpy as np
import pandas as pd
import pytest

from tests.sepose.motion.analysis.people import HEIGHT, clock, save, stepping
from tests.support import run


@pytest.mark.parametrize("direction", [1, -1])
def test_a_walk_either_way_goes_along_x_and_keeps_its_gap(direction, tmp_path):
    points = stepping(times := clock(3), direction=direction)
    points[40:46] = np.nan
    run("analyse", save(tmp_path, times, points), "--height", HEIGHT)
    motion = tmp_path / "analysis/person_0_angles.mot"
    assert "version=2" in motion.read_text().splitlines()
    motion = pd.read_csv(motion, sep="\t", skiprows=6)
    assert np.flatnonzero(motion["pelvis_tx"].isna()).tolist() == list(range(40, 46))
    motion = motion.dropna(subset="pelvis_tx")
    assert np.polyfit(motion["time"], motion["pelvis_tx"], 1)[0] == pytest.approx(1, abs=0.03)
    assert motion[["pelvis_tilt", "pelvis_rotation", "pelvis_tz"]].abs().max().max() < 1
    assert motion["pelvis_ty"].mean() == pytest.approx(0.85 + 0.078, abs=0.03)

    rows = np.loadtxt(tmp_path / "analysis/person_0_m.trc", skiprows=5)
    np.testing.assert_allclose(rows[:, 1], motion["time"])
    right_hip, left_hip = rows[0, 8:14].reshape(2, 3)
    assert right_hip - left_hip == pytest.approx([0, 0, 0.16])
