import json

import numpy as np
import pytest
import tomli

from sepose.cli import main
from sepose.errors import InputError
from sepose.motion.results.foreign import read_deeplabcut, read_openpose
from sepose.motion.results.importing import as_results
from sepose.motion.results.stored import Results
from sepose.motion.skeleton import ATHLETE_JOINTS, LSP_JOINTS, Skeleton, marker_names, plain_name
from sepose.motion.track import Table
from tests.support import python, refusal, run

DEEPLABCUT = """scorer,net,net,net,net,net,net
bodyparts,LKnee,LKnee,LKnee,snout,snout,snout
coords,x,y,likelihood,x,y,likelihood
4,1.5,2.0,0.9,7.0,8.0,0.01
6,3.5,4.0,0.8,,,
"""


def saved_in(folder, first=0, people=1, joints=ATHLETE_JOINTS):
    """Three frames at 25 fps, in which each person's joint k is at (k, person)."""
    numbers = first + np.arange(3)
    frame_of, person_of = np.indices((3, people)).reshape(2, -1)
    poses = np.ones((3 * people, len(joints), 3))
    poses[..., 0], poses[..., 1] = np.arange(len(joints)), person_of[:, None]
    table = Table(Skeleton.of(joints), numbers, numbers / 25, frame_of, person_of, poses)
    Results(table, folder, {"source": "clip.mp4", "joints": list(joints)}).write()
    return table


def test_a_late_start_is_padded_back_to_the_videos_first_frame(tmp_path):
    saved_in(tmp_path, first=50)
    run("convert", tmp_path, "--export", "trc", "openpose")
    rows = np.loadtxt(tmp_path / "trc/person_0_px.trc", skiprows=5)
    np.testing.assert_allclose(rows[:, :2], [[n + 1, n / 25] for n in range(53)])
    assert np.isnan(rows[:50, 2:]).all()
    assert rows[50, 5:8].tolist() == [1, 0, 0]
    files = sorted((tmp_path / "openpose/clip_json").iterdir())
    assert [file.name for file in files] == [f"clip_{n:06d}.json" for n in range(53)]
    assert [len(json.loads(file.read_text())["people"]) for file in files] == [0] * 50 + [1] * 3


def test_only_passers_by_get_a_trimmed_trc(tmp_path):
    frames = {0: range(5, 45), 1: range(20, 23), 2: range(40, 45)}
    frame_of, person_of = np.array(sorted((f, n) for n in frames for f in frames[n])).T
    poses, numbers = np.ones((len(frame_of), len(ATHLETE_JOINTS), 3)), np.arange(50)
    table = Table(Skeleton.of(ATHLETE_JOINTS), numbers, numbers / 25, frame_of, person_of, poses)
    Results(table, tmp_path, {"source": "clip.mp4", "joints": list(table.skeleton)}).write()

    def times(person):
        return np.loadtxt(tmp_path / f"trc/person_{person}_px.trc", skiprows=5)[:, 1].tolist()

    with pytest.warns(UserWarning, match=r"pass by \(1, such as person 1"):
        run("convert", tmp_path, "--export", "trc")
    assert (len(times(0)), times(1), len(times(2))) == (50, [0.8, 0.84, 0.88], 50)
    run("convert", tmp_path, "--export", "trc", "--person", 1, "--overwrite")
    assert len(times(1)) == 50


@pytest.mark.parametrize("joints", [ATHLETE_JOINTS, LSP_JOINTS])
def test_the_pose2sim_skeleton_hangs_each_joint_from_its_parent(joints, tmp_path):
    saved_in(tmp_path, joints=joints)
    run("convert", tmp_path, "--export", "openpose")
    root = tomli.loads((tmp_path / "openpose/clip_skeleton.toml").read_text())["pose"]["CUSTOM"]
    found = {}

    def walk(node):
        for child in node.get("children", []):
            found[child["name"]] = child["id"], node["name"]
            walk(child)

    walk(root)
    assert (root["name"], root["id"], len(found)) == ("Hip", "None", len(joints))
    assert (found["RAnkle"], found["LHip"], found["Head"]) == (
        (0, "RKnee"),
        (3, "Hip"),
        (13, "Neck"),
    )


def test_athlete_keeps_the_starters_markers():
    assert marker_names(ATHLETE_JOINTS)[:14] == marker_names(LSP_JOINTS)


def test_a_batch_converts_with_no_heavy_import(tmp_path):
    for name in ("a", "day 2/b"):
        saved_in(tmp_path / name)
    printed = python(
        "-c",
        "import sys; from sepose.cli import main; main(sys.argv[1:]);"
        "print({'torch', 'scipy', 'matplotlib'} & set(sys.modules))",
        *("convert", tmp_path, "--export", "dlc", "trc", "openpose"),
    )
    assert printed.splitlines()[-1] == "set()"
    assert len(list(tmp_path.rglob("deeplabcut.csv"))) == 2
    assert "2 of its 2" in refusal(main, "convert", tmp_path, "--export", "coco", "--refined")


@pytest.mark.parametrize("export", ["deeplabcut.csv", "openpose/clip_json"])
def test_our_exports_read_back(export, tmp_path):
    table = saved_in(tmp_path, people=2)
    run("convert", tmp_path, "--export", "dlc", "openpose")
    read = Results.read(as_results(tmp_path / export, 25)).table
    assert read.skeleton[:13] == table.skeleton[:13]
    np.testing.assert_allclose(read.poses, table.poses)
    np.testing.assert_allclose(read.times, table.times)


@pytest.mark.parametrize(
    "resave",
    [
        str,
        lambda text: "\ufeff" + text.replace("\n", ",\r\n\r\n"),
        lambda text: "sep=;\n" + text.replace(",", ";").replace(".", ","),
    ],
)
def test_deeplabcuts_table_for_one_animal(resave, tmp_path):
    (tmp_path / "a.csv").write_bytes(resave(DEEPLABCUT).encode())
    table = read_deeplabcut(tmp_path / "a.csv", 10)
    assert (list(table.skeleton), table.frame_of.tolist()) == (["left_knee", "snout"], [0, 2])
    np.testing.assert_allclose(table.times, [0.4, 0.5, 0.6])
    np.testing.assert_allclose(table.poses[..., 0], [[1.5, np.nan], [3.5, np.nan]])


@pytest.mark.parametrize(
    ("text", "fps", "cause"),
    [
        (DEEPLABCUT, None, "--fps"),
        (DEEPLABCUT[:-6], 30, "line 5: cannot read it"),
        (DEEPLABCUT.replace("\n6,", "\n4,"), 30, "a frame twice"),
        (DEEPLABCUT.replace("likelihood", "z"), 30, "one likelihood"),
        ("".join(DEEPLABCUT.splitlines(True)[:3]), 30, "no frames"),
    ],
)
def test_a_bad_deeplabcut_table_is_named(text, fps, cause, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=f"a.csv.*{cause}"):
        as_results(tmp_path / "a.csv", fps)


def test_an_import_follows_its_source_and_rate_unless_it_was_edited(tmp_path):
    (source := tmp_path / "a.csv").write_text(DEEPLABCUT)
    assert as_results(source, 30) == as_results(source, 30) == tmp_path / "a_sepose"
    table = as_results(source, 60) / "keypoints.csv"
    table.write_text(table.read_text().replace("1.500", "9"))
    with pytest.raises(InputError, match="has been changed"):
        as_results(source, 2)
    assert Results.read(as_results(source, 2, overwrite=True)).table.times[0] == 2


def test_openpose_people_keep_their_numbers_when_the_list_is_shuffled(tmp_path):
    for frame, places in enumerate([(100, 500), (505, 105), (510,), (515, 115)]):
        poses = [[v for k in range(25) for v in (x, 8 * k, k != 9)] for x in places]
        people = [{"person_id": [-1], "pose_keypoints_2d": pose} for pose in poses]
        (tmp_path / f"v_{frame:012d}_keypoints.json").write_text(json.dumps({"people": people}))
    table = read_openpose(tmp_path, 30)
    assert [table.skeleton[k] for k in (9, 13, 21)] == ["right_hip", "left_knee", "left_heel"]
    tracks = table.tracks()
    np.testing.assert_equal(tracks[0].points[:, 0, 0], [100, 105, np.nan, 115])
    np.testing.assert_equal(tracks[1].points[:, 0, 0], [500, 505, 510, 515])
    assert np.isnan(tracks[1].points[:, 9]).all()


def test_an_unknown_openpose_skeleton_is_not_guessed(tmp_path):
    (tmp_path / "v_0.json").write_text(json.dumps({"people": [{"pose_keypoints_2d": [1] * 69}]}))
    with pytest.raises(InputError, match="needed to name the 23 joints"):
        read_openpose(tmp_path, 30)


def test_other_tools_spellings():
    spellings = ["LBigToe", "Left Big Toe", "toe_l", "LEFT_FOOT_INDEX", "l_toes", "leftBigToe"]
    assert set(map(plain_name, spellings)) == {"left_big_toe"}
    assert [plain_name(name) for name in ("Leg", "REye", "R")] == ["leg", "right_eye", "r"]
