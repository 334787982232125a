import errno
import json
from dataclasses import replace

import numpy as np
import pytest
import tomli

from sepose.cli import main
from sepose.motion.results.importing import as_results
from sepose.motion.results.stored import Results
from sepose.motion.skeleton import ATHLETE_JOINTS, LSP_JOINTS, Skeleton, marker_names
from sepose.motion.track import FILLED, Table
from tests.support import python, refusal, run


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
    run("convert", tmp_path, "--export", "trc", "openpose", "dlc")
    rows = np.loadtxt(tmp_path / "trc/person_0_px.trc", skiprows=5)
    np.testing.assert_allclose(rows[:, :2], [[n + 1, n / 25] for n in range(53)])
    assert np.isnan(rows[:50, 2:]).all()
    # As Sports2D orders them: between the hips, then the right leg, with a small toe that we lack.
    np.testing.assert_equal(rows[50, 2:23:3], [2.5, 2, 1, 0, 22, np.nan, 20])
    rows = np.genfromtxt(tmp_path / "deeplabcut.csv", delimiter=",", skip_header=4)
    assert rows[:, 0].tolist() == list(range(53))
    np.testing.assert_equal(rows[:, 4], [np.nan] * 50 + [1] * 3)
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


@pytest.mark.parametrize("export", ["deeplabcut.csv", "openpose/clip_json"])
def test_whatever_has_a_position_survives_export_and_import(export, tmp_path):
    table = saved_in(tmp_path, first=4)
    marks = np.zeros(table.poses.shape[:2], np.uint8)
    table.poses[1, :4, 2], marks[1, :3] = (0.05, np.nan, 0.9, 0.1), FILLED
    Results(replace(table, marks=marks), tmp_path, {"source": "clip.mp4", "joints": []}).write()
    run("convert", tmp_path, "--export", "dlc", "openpose")
    track = Results.read(as_results(tmp_path / export, 25)).tracks()[0]
    np.testing.assert_allclose(track.points, table.poses[..., :2])
    np.testing.assert_allclose(track.scores[1, :4], [0.7, 0.7, 0.9, 0.1])


def test_results_are_written_on_a_disk_that_has_no_locks(tmp_path, monkeypatch):
    asked = []

    def no_locks(*arguments):
        asked.append(arguments)
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", no_locks)
    saved_in(tmp_path)
    run("convert", tmp_path, "--export", "coco")
    assert asked
    assert len(json.loads((tmp_path / "coco_results.json").read_text())) == 3
    assert not list(tmp_path.glob(".*"))
