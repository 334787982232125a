import csv
import json

import numpy as np
import pytest
from pycocotools.coco import COCO

from sepose.cli import main
from sepose.motion.results.plots import plot_trajectories
from sepose.motion.results.source import find_video
from sepose.motion.results.table_reading import read_table
from sepose.motion.skeleton import Skeleton, marker_name
from sepose.motion.track import Table
from tests.support import refusal, run

CLEAN = """frame,time,person,keypoint,x,y,score
0,0.000000,0,left_knee,1.500,2.000,0.9000
0,0.000000,0,nose,,,0.1000
0,0.000000,3,left_knee,10.000,20.000,0.8000
0,0.000000,3,nose,30.000,40.000,0.7000
2,0.080000,3,left_knee,11.000,21.000,0.8000
2,0.080000,3,nose,31.000,41.000,0.7000
"""


@pytest.fixture
def results(tmp_path):
    (tmp_path / "keypoints.csv").write_text(CLEAN)
    (tmp_path / "frames.csv").write_text("frame,time\n0,0\n1,0.04\n2,0.08\n")
    record = {"version": 1, "source": "clips/run 1.mp4", "joints": ["left_knee", "nose"]}
    (tmp_path / "run.json").write_text(json.dumps(record))
    return tmp_path


def convert(results, name, warning):
    with pytest.warns(UserWarning, match=warning):
        run("convert", results, "--export", name)


def test_openpose_keeps_each_persons_place(results):
    run("convert", results, "--export", "openpose")
    files = sorted((results / "openpose/run 1_json").iterdir())
    assert [file.name for file in files] == [f"run 1_00000{n}.json" for n in range(3)]
    people = [[p["pose_keypoints_2d"] for p in json.loads(f.read_text())["people"]] for f in files]
    np.testing.assert_equal(people[0][0], [1.5, 2, 0.9, np.nan, np.nan, 0])
    assert people[1] == []
    np.testing.assert_equal(people[2], [[np.nan, np.nan, 0] * 2, [11, 21, 0.8, 31, 41, 0.7]])


def test_deeplabcut_has_a_row_for_every_frame(results):
    run("convert", results, "--export", "dlc", "--person", 3)
    assert (results / "deeplabcut.csv").read_text().splitlines()[1:] == [
        "individuals" + ",person_3" * 6,
        "bodyparts,left_knee,left_knee,left_knee,nose,nose,nose",
        "coords,x,y,likelihood,x,y,likelihood",
        "0,10.000,20.000,0.800,30.000,40.000,0.700",
        "1,,,,,,",
        "2,11.000,21.000,0.800,31.000,41.000,0.700",
    ]


def test_trc_uses_sports2ds_names_and_other_peoples_files_stay(results):
    convert(results, "trc", "lacks feet")
    lines = (results / "trc/person_0_px.trc").read_text().splitlines()
    assert lines[2].split()[:5] == ["25", "25", "3", "2", "px"]
    assert lines[3].split() == ["Frame#", "Time", "LKnee", "Nose"]
    np.testing.assert_equal(np.loadtxt(lines[5:])[0], [1, 0, 1.5, 2, 0, np.nan, np.nan, np.nan])
    assert list(map(marker_name, ["right_big_toe", "head_top"])) == ["RBigToe", "Head"]
    with pytest.warns(UserWarning, match="lacks feet"):
        run("convert", results, "--export", "trc", "--person", 3, "--overwrite")
    assert (results / "trc/person_0_px.trc").read_text().splitlines() == lines


def test_an_export_loses_only_its_own_stale_frames(results):
    run("convert", results, "--export", "openpose")
    (theirs := results / "openpose/run 1_json/run 1_000009.json").touch()
    (results / "keypoints.csv").write_text(CLEAN[: CLEAN.index("\n2,") + 1])
    (results / "frames.csv").write_text("frame,time\n0,0\n")
    run("convert", results, "--export", "openpose")
    assert sorted(theirs.parent.iterdir()) == [theirs.with_name("run 1_000000.json"), theirs]


def test_depth_is_the_last_column_and_is_filtered_too(tmp_path):
    rows = "".join(f"{n},{n / 30},0,nose,1,5,1,{20 + (-1) ** n}\n" for n in range(60))
    (tmp_path / "keypoints.csv").write_text(CLEAN.split()[0] + ",Z\n" + rows)
    run("filter", tmp_path, "--butterworth", 4, "--export", "dlc")
    lines = (tmp_path / "butterworth_4hz/keypoints.csv").read_text().splitlines()
    assert lines[0] == "frame,time,person,keypoint,x,y,score,z"
    assert float(lines[30].split(",")[-1]) == pytest.approx(20, abs=0.01)


def test_a_table_without_its_list_of_frames_says_what_it_lacks(results):
    (results / "frames.csv").unlink()
    with pytest.warns(UserWarning, match="frames are absent, such as after 0"):
        read_table(results / "keypoints.csv")
    (results / "keypoints.csv").write_text(CLEAN.replace("0.080000", "0"))
    assert "have the same time" in refusal(main, "convert", results, "--export", "dlc")


def test_cocos_own_reader_takes_the_results(results):
    convert(results, "coco", "expect its 17 keypoints")
    images = {"images": [{"id": n} for n in range(3)], "annotations": [], "categories": [{"id": 1}]}
    (results / "images.json").write_text(json.dumps(images))
    read = COCO(str(results / "images.json")).loadRes(str(results / "coco_results.json"))
    assert [person["keypoints"] for person in read.imgToAnns[0]] == [
        [1.5, 2, 0.9, -1, -1, 0],
        [10, 20, 0.8, 30, 40, 0.7],
    ]


def test_filtering_a_lone_table_leaves_it_and_keeps_names_as_text(tmp_path):
    x = 100 + (-1) ** np.arange(60)
    rows = "".join(f"{n},{n / 30},0,=cmd(),{x[n]},5,1\n" for n in range(60))
    (tmp_path / "mine.csv").write_text(text := CLEAN.splitlines(True)[0] + rows)
    run("filter", tmp_path / "mine.csv", "--butterworth", 4)
    with (tmp_path / "butterworth_4hz/keypoints.csv").open() as file:
        filtered = list(csv.DictReader(file))
    assert float(filtered[30]["x"]) == pytest.approx(100, abs=0.01)
    assert filtered[30]["keypoint"] == "'=cmd()"
    assert (tmp_path / "mine.csv").read_text() == text
    assert "half the frame rate" in refusal(
        main, "filter", tmp_path / "mine.csv", "--butterworth", 16
    )


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n") + ",,,,,,\r\n",
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace("0.080000", "0.1"),
        lambda text: "sep=;\n" + text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t").replace("frame", "Frame"),
        lambda text: "".join([text.splitlines(True)[0], *text.splitlines(True)[:0:-1]]),
    ],
)
def test_a_table_saved_again_reads_the_same(resave, results):
    clean = read_table(results / "keypoints.csv")
    (results / "keypoints.csv").write_bytes(resave(CLEAN).encode())
    np.testing.assert_equal(
        vars(read_table(results / "keypoints.csv", clean.skeleton)), vars(clean)
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a UTF-8 table"),
        (CLEAN.replace("score", "p"), "0 named score"),
        (CLEAN.replace("1.500", "1,500"), "line 2: cannot read it (it has 8 cells"),
        (CLEAN.replace("1.500", "left"), "line 2: cannot read it"),
        (CLEAN + CLEAN.splitlines()[-1], "frame 2 has one person's keypoint twice"),
        (CLEAN.replace(",", "\t").replace("1.500", "1,066"), "no thousands separator"),
        (CLEAN.replace("0.080000", "0.09"), "frame 2 has the times 0.08 and 0.09"),
        (CLEAN[:-12], "line 7: cannot read it (it has 6 cells"),
    ],
)
def test_a_damaged_table_is_named(text, cause, results):
    (results / "keypoints.csv").write_text(text)
    message = refusal(main, "filter", results, "--one-euro", 1)
    assert "keypoints.csv" in message
    assert cause in message


def test_tracks_span_absent_frames_and_make_the_same_table(results):
    table = read_table(results / "keypoints.csv")
    tracks = table.tracks()
    np.testing.assert_equal(tracks[3].points[:, 0], [[10, 20], [np.nan] * 2, [11, 21]])
    assert tracks[3].times.tolist() == [0, 0.04, 0.08]
    np.testing.assert_equal(vars(table.with_tracks(tracks)) | {"marks": None}, vars(table))
    assert table.with_tracks({}).people() == {}


def test_marks_survive_filtering_a_batch(tmp_path):
    marks = ["", "repaired", "Filled", "", ""]
    rows = "".join(f"{n},{n / 30},0,nose,{n},5,1,{mark}\n" for n, mark in enumerate(marks))
    for name, text in {"a": rows, "deep/b": rows[:-2], "c": rows.replace("Filled", "?")}.items():
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "keypoints.csv").write_text(CLEAN.split()[0] + ",mark\n" + text)
    assert "1 of its 3 folders failed" in refusal(main, "filter", tmp_path, "--one-euro", 1)
    for name in ("a", "deep/b"):
        with (tmp_path / name / "one_euro_1hz/keypoints.csv").open() as file:
            assert [row["mark"] for row in csv.DictReader(file)] == list(map(str.lower, marks))


def test_a_video_is_found_after_a_move_but_not_a_namesake(tmp_path):
    record = {"source": "clips/run.mp4", "fps": 30, "size": [4, 4]}
    folder = tmp_path / "out" / "run"
    folder.mkdir(parents=True)
    (tmp_path / "clips").mkdir()
    assert find_video(folder, record) is None
    (video := tmp_path / "clips/run.mp4").write_text("video")
    for source in ("clips/run.mp4", "/gone/clips/run.mp4", r"D:\gone\clips\run.mp4"):
        assert find_video(folder, record | {"source": source}) == video
    assert find_video(folder, record | {"source_bytes": 6}) is None


def test_a_table_that_was_cut_off_in_a_number_is_warned_of(results):
    (results / "keypoints.csv").write_text(CLEAN[: CLEAN.rindex("0.8000") + 3])
    with pytest.warns(UserWarning, match="cut off, in frame 2"):
        read_table(results / "keypoints.csv")


def test_a_long_plot_keeps_a_spike_of_one_frame(tmp_path):
    frames, pictures = np.arange(9000), []
    for spike in (0, 400):
        poses = np.zeros((9000, 1, 3))
        poses[2002] = spike
        plot_trajectories(
            Table(Skeleton.of(["nose"]), frames, frames / 30, frames, 0 * frames, poses), tmp_path
        )
        pictures.append((tmp_path / "trajectories/person_0.png").read_bytes())
    assert pictures[0] != pictures[1]
