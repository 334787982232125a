import csv

import cv2
import numpy as np
import pytest

from sepose.cli import main
from sepose.motion.media.encoder import video_writer
from sepose.motion.track import FILLED
from tests.sepose.motion.analysis.people import HEIGHT, SCALE, clock, jumping, save, stepping
from tests.support import python, refusal, run

TIMES = clock(6)


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def summary(folder):
    return rows(folder / "analysis/summary.csv")


def film(path, frames, pan=0):
    """A textured wall, across which something always moves."""
    wall = np.random.default_rng(0).integers(0, 255, (12, 16, 3), np.uint8)
    wall = cv2.resize(wall, (128, 96), interpolation=cv2.INTER_NEAREST)
    with video_writer(path, 30) as append:
        for frame in range(frames):
            picture = np.roll(wall, round(pan * frame), 1)
            picture[20:80, frame % 100 :][:, :16] = 255
            append(picture)


def test_the_tables_of_a_walk_with_no_torch(tmp_path):
    points = stepping(TIMES)
    points[3, 4] = np.nan  # the left knee
    save(tmp_path, TIMES, points)
    code = (
        "import sys; from sepose.cli import main; main(sys.argv[1:]); print('torch' in sys.modules)"
    )
    assert python("-c", code, "analyze", tmp_path).splitlines()[-1] == "False"
    angles = rows(tmp_path / "analysis/angles.csv")
    assert list(angles[0]) == ["frame", "time", "person", "angle", "degrees"]
    assert [
        row["frame"] for row in angles if row["angle"] == "left_knee" and not row["degrees"]
    ] == ["3"]
    assert {row["degrees"] for row in angles if row["angle"] == "right_elbow"} == {"90.00"}
    events = rows(tmp_path / "analysis/events.csv")
    assert list(events[0]) == ["person", "side", "event", "time"]
    strikes = [float(e["time"]) for e in events if (e["side"], e["event"]) == ("left", "strike")]
    assert strikes == pytest.approx([1, 2, 3, 4, 5], abs=0.03)
    (row,) = summary(tmp_path)
    assert (row["activity"], row["cadence_steps_per_min"], row["speed_m_per_s"]) == (
        "walk",
        "120",
        "",
    )
    run("analyse", tmp_path, "--overwrite", "--activity", "jump")
    assert rows(tmp_path / "analysis/events.csv") == []


@pytest.mark.parametrize("scale", [("--height", HEIGHT), ("--ruler", 0, 0, 240, 320, 2)])
def test_a_scale_gives_metres_and_opensims_files(scale, tmp_path):
    run("analyse", save(tmp_path, TIMES, stepping(TIMES)), *scale)
    assert float(summary(tmp_path)[0]["speed_m_per_s"]) == pytest.approx(1, abs=0.02)
    trc = (tmp_path / "analysis/person_0_m.trc").read_text().splitlines()
    assert trc[2].split()[4] == "m"
    hip = np.loadtxt(trc[5:])[:, 2 + 3 * trc[3].split()[2:].index("LHip") :][:, :2]
    assert (hip[30, 0] - hip[0, 0], hip[:, 1].mean()) == pytest.approx((1, 0.85), abs=0.01)
    mot = (tmp_path / "analysis/person_0_angles.mot").read_text().splitlines()
    assert mot[2:6] == ["nRows=180", "nColumns=17", "inDegrees=yes", "endheader"]
    assert np.loadtxt(mot[7:])[:, mot[6].split().index("elbow_flex_r")] == pytest.approx(90)
    run("analyse", tmp_path, "--afresh")
    assert not list(tmp_path.glob("analysis/person_*"))


def test_a_height_is_only_the_main_persons(tmp_path):
    run("analyse", save(tmp_path, TIMES, stepping(TIMES) / 2, stepping(TIMES)), "--height", HEIGHT)
    assert [row["speed_m_per_s"] for row in summary(tmp_path)] == ["", "1.00"]


def test_slow_motion_uses_real_time(tmp_path):
    real = clock(2.5, 120)
    save(tmp_path / "told", real, jumping(real), fps=30, options={"capture_fps": 120})
    save(tmp_path / "untold", 4 * real, jumping(real), fps=30)
    run("analyse", tmp_path)
    assert [row["jumps"] for row in summary(tmp_path)] == ["1", ""]
    run("analyse", tmp_path, "--capture-fps", 120, "--overwrite")
    flights = [float(row["best_jump_flight_time_s"]) for row in summary(tmp_path)]
    assert flights == pytest.approx([0.5, 0.5], abs=0.02)


@pytest.mark.parametrize(("every", "cadence"), [(20, "120"), (3, "")])
def test_refined_keypoints_are_used_unless_too_many_were_filled(every, cadence, tmp_path):
    marks = np.zeros((len(TIMES), 23), np.uint8)
    marks[::every] = FILLED
    save(tmp_path, TIMES, jumping(TIMES))
    save(tmp_path / "refined", TIMES, stepping(TIMES), marks=marks)
    run("analyse", tmp_path)
    (row,) = summary(tmp_path)
    assert (row["cadence_steps_per_min"], "filled in" in row["notes"]) == (cadence, not cadence)


@pytest.mark.parametrize(("pan", "speed"), [(0, "1.00"), (0.4, "")])
def test_a_moving_camera_is_noticed(pan, speed, tmp_path):
    film(save(tmp_path, TIMES, stepping(TIMES)) / "overlay.mp4", len(TIMES), pan)
    run("analyse", tmp_path, "--ruler", 0, 0, SCALE, 0, 1)
    (row,) = summary(tmp_path)
    assert (row["speed_m_per_s"], "camera moves" in row["notes"]) == (speed, bool(pan))


def test_a_batch_goes_on_past_a_bad_clip_and_keeps_names_as_text(tmp_path):
    save(tmp_path / "=1+1", TIMES, stepping(TIMES), jumping(TIMES))
    save(tmp_path / "day 2/<b>#é", TIMES[:1], stepping(TIMES[:1]))
    (save(tmp_path / "bad", TIMES[:1], stepping(TIMES[:1])) / "keypoints.csv").write_text("x")
    assert "1 of its 3" in refusal(main, "analyse", tmp_path)
    assert [(row["clip"], row["person"], row["activity"]) for row in summary(tmp_path)] == [
        ("'=1+1", "0", "walk"),
        ("'=1+1", "1", "jump"),
        ("bad", "", ""),
        ("day 2/<b>#é", "0", "none"),
    ]
    index = (tmp_path / "analysis/index.html").read_text()
    assert '"../day%202/%3Cb%3E%23%C3%A9/analysis/report.html#0">day 2/&lt;b&gt;#é<' in index


@pytest.mark.parametrize("export", ["deeplabcut.csv", "openpose/clip_json"])
def test_another_tools_keypoints(export, tmp_path):
    run("convert", save(tmp_path, TIMES, stepping(TIMES)), "--export", "dlc", "openpose")
    run("analyse", tmp_path / export, "--fps", 30)
    (folder,) = tmp_path.rglob("*_sepose")
    assert summary(folder)[0]["cadence_steps_per_min"] == "120"


def test_a_skeleton_with_no_known_joint_says_so(tmp_path):
    run("analyse", save(tmp_path, TIMES, stepping(TIMES), joints=["snout"]), "--height", 1.7)
    assert "has no hip or knee or ankle" in summary(tmp_path)[0]["notes"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--height", 175), "in metres"),
        (("--ruler", 5, 5, 5, 5, 1), "two different points"),
        (("--capture-fps", 0), "above 0"),
        (("--person", 4), "no person 4"),
        (("--fps", 30), "only for DeepLabCut"),
    ],
)
def test_bad_settings_are_refused(flags, cause, tmp_path):
    assert cause in refusal(main, "analyse", save(tmp_path, TIMES[:2], stepping(TIMES[:2])), *flags)
