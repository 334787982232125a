import csv
import json

import cv2
import numpy as np
import pytest

from sepose.cli import main
from sepose.motion.media.encoder import video_writer
from sepose.motion.media.footage import open_footage
from sepose.motion.refining.flow import flow_at
from sepose.motion.results.stored import Results
from sepose.motion.results.trust import read_trust
from sepose.motion.track import Table
from tests.sepose.motion.refining.figures import JOINTS, WRIST, noisy, table_of, walker
from tests.support import python, refusal, run

TEXTURE = cv2.GaussianBlur(np.random.default_rng(0).uniform(-900, 1150, (200, 200, 3)), (0, 0), 2)


def shifted(x, y=0, zoom=1):
    matrix = np.array([[zoom, 0, x], [0, zoom, y]], float)
    return cv2.warpAffine(TEXTURE, matrix, (200 * zoom, 200 * zoom)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("zoom", [1, 6])
def test_flow_finds_a_shift_that_the_keypoints_miss(zoom):
    points = zoom * np.array([[50, 40], [140, 150], [np.nan, np.nan]])
    flow = flow_at(shifted(0, 0, zoom), shifted(3.5, -2, zoom), points, points + 2)
    np.testing.assert_allclose(flow, [[3.5, -2, 0], [3.5, -2, 0], [np.nan] * 3], atol=0.2)


@pytest.fixture
def results(tmp_path):
    """Frames 6 to 23 of slow motion that pans, as a run with --start and --capture-fps saves."""
    with video_writer(tmp_path / "pan é.mp4", 15) as add:
        for number in range(30):
            add(shifted(number))
    numbers = np.arange(6, 24)
    points = noisy(walker(0 * numbers) / 2 + [0, 20] + numbers[:, None, None] * [1, 0], 1)
    points[8, WRIST] += 60
    table = table_of(numbers / 30, {0: points})
    options = {"start": 0.4, "end": 1.6, "capture_fps": 30, "overlay": True}
    record = {"source": "/moved/pan é.mp4", "size": [200, 200], "fps": 15, "options": options}
    table = Table(**vars(table) | {"numbers": numbers})
    Results(table, tmp_path / "out", record | {"joints": JOINTS}).write()
    return tmp_path / "out"


def test_refining_uses_a_moved_video_and_leaves_the_raw_table(results, capsys):
    raw = (results / "keypoints.csv").read_bytes()
    run("refine", results, "--export", "dlc")
    assert (results / "keypoints.csv").read_bytes() == raw
    with (results / "refined/keypoints.csv").open() as file:
        marked = [(r["frame"], r["keypoint"], r["mark"]) for r in csv.DictReader(file) if r["mark"]]
    assert marked == [("14", "left_wrist", "repaired")]
    assert read_trust(results / "refined").used_video
    assert "Person 0, 0.20 to 0.77 s: 100% seen" in capsys.readouterr().out
    steps = np.diff(Results.read(results / "refined").table.poses[..., 0], axis=0)
    assert np.median(abs(steps - 1)) < 0.1
    frames = list(open_footage(results / "overlay.mp4").frames)
    assert [frame.time for frame in frames] == pytest.approx(np.arange(18) / 15, abs=1e-3)
    change = abs(frames[8].image.astype(int) - shifted(14)).mean(-1)
    assert change[88:97, 60:69].mean() > 2 * change[148:157, 120:129].mean()  # not at the outlier
    assert (results / "trajectories/person_0.png").is_file()
    run("filter", results / "refined", "--butterworth", 5)
    assert read_trust(results / "refined/butterworth_5hz") == read_trust(results / "refined")


def test_an_edit_of_the_corrections_runs_again_as_before_and_survives(results, capsys):
    run("refine", results, "--max-gap", 0.1, "--export", "dlc", "--no-overlay")
    run("refine", results)
    assert "up to date" in capsys.readouterr().out
    (results / "corrections.txt").write_text("split 0 frames 15-")
    run("refine", results, "--no-video")
    assert "corrections.txt: 1" in capsys.readouterr().out
    assert "person_1" in (results / "refined/deeplabcut.csv").read_text()
    how = json.loads((results / "refined/run.json").read_text())["refined"]
    assert (how["settings"]["max_gap"], how["corrections"]) == (0.1, ["split 0 frames 15-"])
    assert "refined already" in refusal(main, "refine", results / "refined")


def test_a_missing_or_different_video_is_said(results):
    video = results.parent / "pan é.mp4"
    with video_writer(video, 15) as add:
        for _ in range(30):
            add(shifted(0)[:100])
    with pytest.warns(UserWarning, match="do not say whether this is their video"):
        assert "since it is 200×100" in refusal(main, "refine", results, "--video", video)
    with pytest.warns(UserWarning, match="without optical flow.* not the video of"):
        run("refine", results)
    video.unlink()
    with pytest.warns(UserWarning, match="no video was found"):
        run("refine", results, "--overwrite")
    assert not read_trust(results / "refined").used_video
    assert not (results / "overlay.mp4").exists()


def test_another_tools_keypoints_are_refined_without_torch(results):
    run("convert", results, "--export", "dlc")
    table = (results / "deeplabcut.csv").rename(results.parent / "theirs.csv")
    script = "import sys, sepose.cli as c; c.main(sys.argv[1:]); print('torch' in sys.modules)"
    assert python("-c", script, "refine", table, "--fps", 30).endswith("False\n")
    assert Results.read(results.parent / "theirs_sepose/refined").table.marks.sum() == 1


def test_a_clip_with_nobody_in_it_is_warned_of(results, capsys):
    (results / "keypoints.csv").write_text("frame,time,person,keypoint,x,y,score\n")
    with pytest.warns(UserWarning, match="cut off or edited"):
        run("refine", results)
    assert "Nobody was followed" in capsys.readouterr().out
    assert Results.read(results / "refined").table.people() == {}


def test_dropping_everybody_is_not_blamed_on_the_tracking(results, capsys):
    (results / "corrections.txt").write_text("drop 0\n")
    run("refine", results)
    assert "Nobody is left after the corrections" in capsys.readouterr().out
