"""Results are never stale in silence, and the user's files are never lost."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sepose
from sepose.cli import main
from sepose.motion.media.encoder import video_writer
from sepose.motion.results.stored import Results
from tests.sepose.motion.analysis.people import HEIGHT, clock, save, stepping
from tests.sepose.motion.jobs.clips import encode
from tests.support import refusal, run

pytestmark = pytest.mark.filterwarnings("ignore:.*no video was found", "ignore:.* export")
TIMES = clock(3)
GREYS = [np.full((48, 64, 3), level, np.uint8) for level in range(40, 130, 10)]


@pytest.fixture(autouse=True)
def _no_plots(monkeypatch):
    monkeypatch.setattr("sepose.motion.results.plots.plot_trajectories", lambda *_: None)


@pytest.fixture
def walk(tmp_path):
    return save(tmp_path / "study/a", TIMES, stepping(TIMES), stepping(TIMES) / 2 + 900)


@pytest.fixture
def predict(monkeypatch):
    def model(image, boxes):
        return np.array([[[10, 10, 1], [50, 40, 1]]] * len(boxes))

    predictor = sepose.Predictor(model, joints=["nose", "neck"], steady=False)
    monkeypatch.setattr("sepose.cli.predict._predictor", lambda options: predictor)
    return ("predict", "--box", 10, 10, 50, 40, "--no-overlay", "--analyse", "-o")


def summary(folder):
    return pd.read_csv(folder / "analysis/summary.csv", keep_default_na=False)


def correct(folder, line):
    (folder / "corrections.txt").write_text(line)


def edit(table):
    """Move the first keypoint far away, and return the table's text."""
    frame = pd.read_csv(table)
    frame.loc[0, "x"] = 4321
    frame.to_csv(table, index=False)
    return table.read_text()


def test_the_users_own_summary_stays(walk):
    (own := walk.parent / "analysis/summary.csv").parent.mkdir()
    own.write_text("mine")
    assert "SEPose did not write it" in refusal(main, "analyse", walk.parent)
    assert (own.read_text(), own.with_name("index.html").exists()) == ("mine", True)
    run("analyse", walk.parent, "--overwrite")
    assert (walk.parent / "earlier/1/analysis/summary.csv").read_text() == "mine"
    assert summary(walk.parent)["clip"].tolist() == ["a", "a"]


def test_an_edit_of_the_refined_table_is_kept_until_it_is_given_up(walk):
    run("refine", walk)
    run("filter", walk / "refined", "--butterworth", 6)
    edited = edit(walk / "refined/keypoints.csv")
    correct(walk, "drop 1")
    assert "keypoints.csv: it has been changed" in refusal(main, "refine", walk)
    with pytest.warns(UserWarning, match="is stale"):
        run("analyse", walk)
    assert (walk / "refined/keypoints.csv").read_text() == edited
    assert summary(walk)["notes"].str.contains("this table is stale").tolist() == [True, True]

    run("refine", walk, "--overwrite")
    assert (walk / "earlier/1/refined/keypoints.csv").read_text() == edited
    assert list(Results.read(walk / "refined/butterworth_6hz").tracks()) == [0]
    assert summary(walk)["notes"].str.contains("stale").tolist() == [False]


@pytest.mark.parametrize("refined_before", [True, False])
def test_figures_and_exports_follow_a_correction(refined_before, walk):
    if refined_before:
        run("refine", walk, "--max-gap", 0.1, "--export", "trc")
    correct(walk, "drop 1")
    run("analyse", walk)
    assert summary(walk)["person"].tolist() == [0]
    assert not (walk / "refined/trc/person_1_px.trc").exists()
    correct(walk, "drop 0")
    run("convert", walk, "--refined", "--export", "dlc")
    assert "person_0" not in (walk / "refined/deeplabcut.csv").read_text()
    assert summary(walk)["person"].tolist() == [1]
    settings = Results.read(walk / "refined").record["refined"]["settings"]
    assert (settings["max_gap"] == 0.1) == refined_before
    correct(walk, "drop everybody")
    assert "corrections.txt, line 1" in refusal(main, "analyse", walk)


def test_what_was_made_from_the_raw_table_follows_an_edit_of_it(walk, capsys):
    run("refine", walk)
    run("convert", walk, "--export", "coco")
    edit(walk / "keypoints.csv")
    run("filter", walk, "--one-euro", 1)
    assert "raw keypoints, with no repair or correction" in capsys.readouterr().out
    assert json.loads((walk / "coco_results.json").read_text())[0]["keypoints"][0] == 4321


def test_a_batchs_index_follows_one_of_its_clips(walk):
    shutil.copytree(walk, walk.with_name("b"))
    run("analyse", walk.parent)
    correct(walk, "drop 1")
    run("refine", walk)
    assert summary(walk.parent)["clip"].tolist() == ["a", "b", "b"]


def test_an_analysis_keeps_its_height_until_it_is_forgotten(walk):
    run("analyse", walk, "--height", HEIGHT)
    speed = summary(walk)["speed_m_per_s"][0]
    assert float(speed) == pytest.approx(1, abs=0.05)
    run("analyse", walk)
    assert summary(walk)["speed_m_per_s"][0] == speed
    for flags in (("--person", 1), ("--afresh",)):  # the height was somebody else's
        run("analyse", walk, *flags)
        assert set(summary(walk)["speed_m_per_s"]) == {""}
    assert not list(walk.glob("analysis/person_*"))


def test_a_runs_warnings_reach_its_report_with_no_path_of_the_machine(predict, tmp_path):
    noise = np.random.default_rng(0).integers(0, 255, (40, 48, 64, 3), np.uint8)
    clip, out = encode(tmp_path / "cut.mkv", noise), tmp_path / "elsewhere/out"
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    with pytest.warns(UserWarning, match="cut.mkv") as said:
        run(*predict, out, clip)
    cause = str(said[0].message).removeprefix(str(tmp_path))[1:]
    run("analyse", out)  # in a later command too
    assert cause in summary(out)["notes"][0]
    assert cause[:25] in (out / "analysis/report.html").read_text("utf-8")
    for path in (path for path in out.rglob("*.*") if path.suffix != ".npy"):
        text = path.read_text("utf-8").replace(str(clip), "")
        assert str(tmp_path) not in text
        assert str(Path(sepose.__file__).parent) not in text


def test_a_stopped_run_says_so_in_its_summary(tmp_path):
    with pytest.warns(UserWarning, match="stopped before the end"):
        run("analyse", save(tmp_path, TIMES, stepping(TIMES), complete=False))
    assert "stopped before the end" in summary(tmp_path)["notes"][0]


def test_failed_and_empty_clips_are_in_the_index(predict, tmp_path):
    (clips := tmp_path / "in").mkdir()
    (clips / "bad.mp4").write_text("no video")
    encode(clips / "good.mp4", GREYS)
    encode(clips / "short.mp4", GREYS[:2])
    correct((out := tmp_path / "out/short").mkdir(parents=True) or out, "drop 0")
    with pytest.warns(UserWarning, match="nobody in it"):
        assert "1 of its 3 files failed" in refusal(main, *predict, out.parent, clips)
    notes = summary(out.parent).set_index("clip")["notes"]
    assert notes["bad"].startswith("It failed: bad.mp4: not a video")
    assert notes["short"].startswith("Nobody was found")
    encode(clips / "bad.mp4", GREYS)
    run(*predict, out.with_name("bad"), clips / "bad.mp4")
    assert "failed" not in summary(out.parent)["notes"][0]


def test_another_video_is_refused_and_a_moved_one_is_remembered(predict, tmp_path):
    clip, out = encode(tmp_path / "a.mp4", GREYS), tmp_path / "out"
    run(*predict, out, clip)
    with video_writer(other := tmp_path / "b.mp4", 30) as add:
        for image in GREYS[::-1] * 2:
            add(image)
    assert "not the video of these results" in refusal(main, "refine", out, "--video", other)
    run("refine", out, "--video", clip.rename(tmp_path / "moved.mp4"))
    edit(out / "keypoints.csv")
    run("refine", out)
    assert Results.read(out / "refined").trust.used_video


def test_an_interruption_while_files_are_moved_in_is_not_taken_for_an_edit(walk, monkeypatch):
    run("refine", walk)
    correct(walk, "drop 1")
    move = shutil.move

    def interrupted(source, target):
        move(source, target)
        if target.name == "keypoints.csv":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="130"):
        patch.setattr(shutil, "move", interrupted)
        run("refine", walk)
    run("refine", walk)
    assert len(Results.read(walk / "refined").trust.people) == 1
    assert not (walk / "earlier").exists()


def test_a_record_cannot_name_a_file_outside_its_folder(walk):
    run("refine", walk)
    record = walk / "provenance.json"
    record.write_text(record.read_text().replace("refined/trust.json", "../../trust.json"))
    assert "outside its folder" in refusal(main, "refine", walk, "--overwrite")


def as_released(folder):
    """With no provenance, and the first format of trust.json."""
    (folder / "provenance.json").unlink()
    for later in ("steps.csv", "repetitions.csv", "*.c3d", "opensim*/*", "opensim*.*"):
        for path in (folder / "analysis").glob(later):
            path.unlink()
    trust = json.loads((folder / "refined/trust.json").read_text())
    for person in trust["people"]:
        del person["warnings"]
        person["moments"] = [{"start": 0, "end": 1, "reason": "the person is missing"}]
    (folder / "refined/trust.json").write_text(json.dumps(trust | {"version": 1}))
    for path in folder.rglob("*"):
        os.utime(path, (1e9, 1e9))


def test_a_folder_with_no_provenance_keeps_its_settings_and_its_edits(walk):
    run("refine", walk, "--max-gap", 0.1)
    run("analyse", walk, "--height", HEIGHT)
    as_released(walk)
    assert Results.read(walk / "refined").trust.people[0].moments[0].kind == "doubtful"
    before = (walk / "refined/keypoints.csv").read_text()
    correct(walk, "drop 1")
    edited = shutil.copytree(walk, walk.with_name("b"))
    run("refine", walk)
    assert summary(walk)["speed_m_per_s"].tolist() == pytest.approx([1], abs=0.05)
    assert Results.read(walk / "refined").record["refined"]["settings"]["max_gap"] == 0.1
    assert (walk / "earlier/1/refined/keypoints.csv").read_text() == before
    edit(edited / "refined/keypoints.csv")
    assert "it has been changed" in refusal(main, "refine", edited)


def test_the_functions_give_what_the_commands_write_and_write_nothing(walk):
    raw = sepose.load_results(walk)
    refined = sepose.refine(raw, max_gap=0.2, corrections="drop 1")
    analysis = sepose.analyse(refined, height=HEIGHT)
    assert {path.name for path in walk.iterdir()} == {"keypoints.csv", "frames.csv", "run.json"}
    correct(walk, "drop 1")
    run("refine", walk, "--max-gap", 0.2)
    written = pd.read_csv(walk / "refined/keypoints.csv").fillna({"mark": ""})
    frame = refined.to_frame().astype({"keypoint": str, "mark": str})
    pd.testing.assert_frame_equal(frame, written, check_dtype=False, atol=1e-4)
    np.testing.assert_equal(
        vars(sepose.load_results(walk, refined=True).table), vars(refined.table)
    )
    assert list(analysis.people) == [0]
