"""Results are never stale in silence, and the user's files are never lost."""

import json
import shutil
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sepose
from sepose.cli import main
from sepose.cli import predict as cli_predict
from sepose.motion.media.encoder import video_writer
from sepose.motion.media.images import write_image
from sepose.motion.results.stored import Results
from tests.sepose.motion.analysis.people import HEIGHT, save, stepping
from tests.sepose.motion.jobs.clips import encode
from tests.sepose.motion.jobs.studies import GREYS, TIMES, as_released, correct, edit, summary
from tests.support import refusal, run

pytestmark = [
    pytest.mark.filterwarnings("ignore:.*no video was found", "ignore:.* export"),
    pytest.mark.usefixtures("no_plots"),
]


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


def test_the_functions_follow_a_trim_as_the_command_does(walk):
    correct(walk, "trim 0-59")
    run("analyse", walk)
    raw = sepose.load_results(walk)
    for refined in (sepose.refine(raw), sepose.load_results(walk, refined=True)):
        ends = sepose.analyse(refined).summary["end"].tolist()
        assert ends == pytest.approx([TIMES[59]] * 2, abs=1e-3)
    assert summary(walk)["end"].tolist() == pytest.approx(ends, abs=1e-3)


def test_the_function_refines_with_the_kept_flow_or_warns(predict, tmp_path):
    clip, out = encode(tmp_path / "a.mp4", GREYS), tmp_path / "out"
    run(*predict, out, clip)
    clip.unlink()
    assert sepose.refine(sepose.load_results(out)).trust.used_video
    shutil.rmtree(out / "refined")
    with pytest.warns(UserWarning, match="without optical flow"):
        assert not sepose.refine(sepose.load_results(out)).trust.used_video


@pytest.mark.filterwarnings("error:.*is stale")
def test_a_filter_of_a_filter_follows_a_correction_even_from_inside(walk, monkeypatch):
    run("refine", walk)
    run("filter", walk / "refined", "--butterworth", 6)
    correct(walk, "drop 1")
    with pytest.warns(UserWarning, match="is stale"):
        sepose.load_results(walk / "refined/butterworth_6hz")
    monkeypatch.chdir(walk / "refined")
    run("filter", "butterworth_6hz", "--one-euro", 1)
    twice = sepose.load_results("butterworth_6hz/one_euro_1hz")
    assert list(twice.tracks()) == [0]
    assert not any("stale" in warning for warning in twice.warnings)
    assert not (walk / "refined/provenance.json").exists()


def test_a_refined_filter_follows_its_own_corrections_and_the_raw_table(walk):
    run("filter", walk, "--butterworth", 6)
    run("refine", smooth := walk / "butterworth_6hz")
    correct(smooth, "drop 1")
    run("convert", smooth, "--refined", "--export", "dlc")
    assert "person_1" not in (smooth / "refined/deeplabcut.csv").read_text()
    edit(walk / "keypoints.csv")
    run("convert", walk, "--export", "dlc")
    assert not any("stale" in said for said in Results.read(smooth / "refined").warnings)


def test_imported_keypoints_follow_their_source_at_the_rate_last_given(walk):
    run("convert", walk, "--export", "dlc")
    source = (walk / "deeplabcut.csv").rename(walk.with_name("b.csv"))
    run("analyse", source, "--fps", 30)
    run("convert", walk, "--export", "dlc", "--person", 0)
    (walk / "deeplabcut.csv").replace(source)
    with pytest.warns(UserWarning, match="b.csv has changed"):
        sepose.load_results(imported := walk.with_name("b_sepose"))
    run("analyse", imported)
    assert summary(imported)["cadence_steps_per_min"].tolist() == pytest.approx([120], abs=2)
    run("refine", source)


def test_a_report_says_what_could_not_be_brought_up_to_date(predict, walk, tmp_path):
    clip, out = encode(tmp_path / "a.mp4", GREYS), tmp_path / "out"
    run(*(word for word in predict if word != "--no-overlay"), out, clip)
    moved = clip.rename(tmp_path / "moved.mp4")
    correct(out, "blank 0 nose 2-4")
    with pytest.warns(UserWarning, match="overlay.mp4 is stale. a.mp4 has moved"):
        run("analyse", out)
    assert "skeletons on the video are older" in summary(out)["notes"][0]
    run("refine", out, "--video", moved)
    assert "older" not in summary(out)["notes"][0]

    run("analyse", walk, "--against", earlier := shutil.copytree(walk, tmp_path / "earlier"))
    shutil.rmtree(earlier)
    with pytest.warns(UserWarning, match="comparison is left out"):
        run("analyse", walk)
    assert "comparison is left out" in summary(walk)["notes"][0]
    assert "comparison is left out" in (walk / "analysis/report.html").read_text("utf-8")
    assert str(tmp_path) not in (walk / "provenance.json").read_text()


def test_no_refine_holds_despite_corrections_and_a_batch_can_be_refined_later(predict, tmp_path):
    (clips := tmp_path / "in").mkdir()
    encode(clips / "a.mp4", GREYS)
    (out := tmp_path / "out/a").mkdir(parents=True)
    correct(out, "blank 0 nose 2-4")
    run(*predict, out.parent, clips, "--no-refine")
    assert not (out / "refined").exists()
    run(*predict, out.parent, clips)
    assert Results.read(out / "refined").trust.used_video


def test_choosing_the_only_person_keeps_the_height(tmp_path):
    run("analyse", save(tmp_path, TIMES, stepping(TIMES)), "--height", HEIGHT)
    run("analyse", tmp_path, "--person", 0)
    assert summary(tmp_path)["speed_m_per_s"][0] == pytest.approx(1, abs=0.05)


def test_lone_tables_in_one_folder_do_not_share_their_refined_one(walk, tmp_path):
    one, other = (shutil.copy(walk / "keypoints.csv", tmp_path / f"{name}.csv") for name in "ab")
    run("refine", one)
    assert "no refined/" in refusal(main, "convert", other, "--refined", "--export", "dlc")
    correct(tmp_path, "drop 1")
    run("analyse", one)
    assert summary(tmp_path)["person"].tolist() == [0]


def test_a_photo_takes_corrections_and_a_clip_may_be_called_refined(predict, tmp_path):
    (clips := tmp_path / "in").mkdir()
    write_image(clips / "refined.png", GREYS[0])
    run(*predict, tmp_path / "out", clips)
    correct(photo := tmp_path / "out/refined", "blank 0 nose")
    run("refine", photo)
    assert sepose.load_results(photo, refined=True).to_frame()["x"].count() == 1


def test_a_warning_from_loading_the_model_reaches_the_summary(predict, tmp_path, monkeypatch):
    def load(options, load=cli_predict._predictor):
        said = f"{options.model}: the model is untrained"
        warnings.warn_explicit(said, UserWarning, cli_predict.__file__, 1)
        return load(options)

    monkeypatch.setattr(cli_predict, "_predictor", load)
    write_image(photo := tmp_path / "a.png", GREYS[0])
    with pytest.warns(UserWarning, match="untrained"):
        run(*predict, tmp_path / "out", photo, "--model", tmp_path / "golf/config.py")
    notes = summary(tmp_path / "out")["notes"][0]
    assert ("config.py: the model is untrained" in notes, "golf" in notes) == (True, False)
