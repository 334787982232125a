import csv

import av
import cv2
import numpy as np
import pandas as pd
import pytest

import sepose
from sepose.cli import main
from sepose.motion.analysis.edits import EventEdit, Trim
from sepose.motion.analysis.options import Options
from sepose.motion.media.encoder import video_writer
from sepose.motion.track import FILLED
from tests.sepose.motion.analysis.people import (
    HEIGHT,
    SCALE,
    clock,
    jumping,
    save,
    squatting,
    stepping,
)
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


def test_a_very_short_clip_is_not_said_to_lack_its_video(tmp_path):
    run("analyse", save(tmp_path, TIMES[:6], stepping(TIMES[:6])))
    assert "no video" in summary(tmp_path)[0]["notes"]
    film(tmp_path / "overlay.mp4", 6)
    assert "no video" not in sepose.analyse(sepose.load_results(tmp_path)).summary["notes"][0]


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
    notes = summary(tmp_path)[0]["notes"]
    assert "has no hip or knee or ankle" in notes
    assert "not recognised: snout" in notes
    assert "slow motion" not in notes


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--height", 175), "in metres"),
        (("--height", "tall"), "such as 1.75"),
        (("--ruler", 0, 0, SCALE, 0, 100), "175 m tall"),
        (("--ruler", "a", 0, SCALE, 0, 1), "two points"),
        (("--ruler", 5, 5, 5, 5, 1), "two different points"),
        (("--capture-fps", 0), "above 0"),
        (("--person", 4), "no person 4"),
        (("--fps", 30), "only for DeepLabCut"),
    ],
)
def test_bad_settings_are_refused(flags, cause, tmp_path):
    assert cause in refusal(main, "analyse", save(tmp_path, TIMES[:2], stepping(TIMES[:2])), *flags)


@pytest.mark.parametrize(
    ("text", "metres"),
    [
        *((text, 1.75) for text in ("1,75", "175cm", "175 CM", "1.75 m", "1m75", "1750mm")),
        *(
            (text, 1.7526)
            for text in ("5'9\"", "5' 9", "5ft9", "5 ft 9 in", "5\u20199\u201d", "69in")
        ),
        ("6'", 1.8288),
    ],
)
def test_lengths_as_people_type_them(text, metres):
    options = Options.of(height=text, ruler=["0", 0, 100, 0, text])
    assert (options.height, options.ruler[4]) == pytest.approx((metres, metres))


def test_one_height_for_a_batch_is_noted_on_each_clip_until_it_has_its_own(tmp_path):
    for name in "ab":
        save(tmp_path / name, TIMES[:90], stepping(TIMES[:90]))
    run("analyse", tmp_path, "--height", "175cm")
    run("analyse", tmp_path / "a")
    run("analyse", tmp_path / "b", "--height", "1,22")
    noted = [("whole batch" in row["notes"], row["speed_m_per_s"]) for row in summary(tmp_path)]
    assert noted == [(True, "1.00"), (False, "0.70")]


def test_the_dataframes_are_the_files_and_old_columns_keep_their_places(tmp_path):
    save(tmp_path, TIMES, stepping(TIMES), squatting(np.sin(np.pi * TIMES / 2) ** 2) + 400)
    run("analyse", tmp_path, "--ruler", 0, 0, SCALE, 0, "100cm")
    analysis = sepose.analyse(sepose.load_results(tmp_path), ruler=(0, 0, SCALE, 0, 1))
    for name in ("angles", "events", "steps", "repetitions", "summary"):
        table = getattr(analysis, name)
        written = pd.read_csv(tmp_path / f"analysis/{name}.csv")
        assert list(written) == list(table)
        assert len(table)
        numbers = table.select_dtypes("number")
        np.testing.assert_allclose(written[numbers.columns], numbers, atol=0.51)
    columns = list(analysis.summary)
    assert columns[:6] == ["person", "activity", "start", "end", "steps", "cadence_steps_per_min"]
    assert columns[22:24] == ["left_knee_min_degrees", "left_knee_max_degrees"]
    assert columns[97:99] == ["trunk_side_lean_range_degrees", "notes"]
    walker, lifter = summary(tmp_path)
    assert (walker["repetitions"], lifter["repetitions"]) == ("", "3")
    assert 0 < float(walker["cadence_steps_per_min_interval"]) < 3


def test_a_users_trims_and_events_change_the_figures(tmp_path):
    results = sepose.load_results(save(tmp_path, TIMES, stepping(TIMES), jumping(TIMES) / 2))
    trimmed = sepose.analyse(results, [Trim(0, 1.8, 5.2)])
    assert trimmed.steps["strike"].tolist() == pytest.approx(np.arange(2, 5.1, 0.5), abs=0.03)
    assert trimmed.summary["start"].tolist() == pytest.approx([1.8, 0], abs=0.03)
    edits = [
        *(EventEdit(0, "left", "strike", 2, 2.1), EventEdit(0, "left", "strike", 4, None)),
        *(EventEdit(0, "left", "strike", 5, None), EventEdit(0, "left", "strike", None, 4.95)),
        *(EventEdit(0, "left", "strike", 2.5, None), EventEdit(1, "left", "strike", 1.5, 1.4)),
        *(EventEdit(1, "left", "lift_off", None, 4), EventEdit(1, "left", "strike", None, 4.3)),
    ]
    analysis = sepose.analyse(results, edits)
    steps = analysis.steps[analysis.steps["strike"] > 1.7]
    times = [0.6, 0.4, 0.5, 0.5, np.nan, 0.45, 0.55]
    assert steps["step_time_s"].tolist() == pytest.approx(times, abs=0.03, nan_ok=True)
    assert "no left strike near 2.50 s" in analysis.summary["notes"][0]
    flights = analysis.people[1].jumps["flight_time_s"]
    assert flights.tolist() == pytest.approx([0.4, 0.3], abs=0.02)


@pytest.mark.parametrize(("codec", "pan"), [("libx264", 0), ("libsvtav1", 2)])
def test_the_camera_is_checked_on_the_upright_picture_in_any_codec(codec, pan, tmp_path):
    times, wall = TIMES[:40], np.full((320, 192, 3), 128, np.uint8)
    points = (stepping(times, treadmill=True) - [300, 450]) * 0.4 + [96, 310]
    texture = (
        np.random.default_rng(0).integers(0, 255, (14, 16, 3), np.uint8).repeat(12, 0).repeat(12, 1)
    )
    with av.open(tmp_path / "clip.mp4", "w") as container:
        stream = container.add_stream(codec, 30, width=320, height=192)
        stream.set_display_rotation(-90)
        for frame in range(len(times)):
            wall[:168] = np.roll(texture, pan * frame, 1)
            wall[180:, 72:120] = np.roll(texture, frame, 0)[:140, :48]  # the person
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(np.rot90(wall)), "bgr24")
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    source = {"source_path": container.name, "source_bytes": (tmp_path / "clip.mp4").stat().st_size}
    folder = save(tmp_path / "results", times, points, size=[192, 320], **source)
    warnings = " ".join(sepose.analyse(sepose.load_results(folder)).warnings)
    assert ("camera moves" in warnings, "no video" in warnings) == (bool(pan), False)
