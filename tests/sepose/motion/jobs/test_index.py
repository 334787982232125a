"""A batch's index lists every clip, with figures that are current or the cause of having none."""

import shutil

import pytest

from sepose.cli import main
from sepose.motion.jobs import products
from tests.sepose.motion.jobs.clips import encode
from tests.sepose.motion.jobs.studies import GREYS, as_released, correct, summary
from tests.support import refusal, run

pytestmark = [
    pytest.mark.filterwarnings("ignore:.*no video was found", "ignore:.* export"),
    pytest.mark.usefixtures("no_plots"),
]


def test_somebody_elses_site_above_the_results_is_not_taken_for_an_index(walk):
    (page := walk.parent / "analysis/index.html").parent.mkdir()
    page.write_text("<title>Our lab</title>")
    run("analyse", walk)
    assert page.read_text() == "<title>Our lab</title>"
    assert sorted(path.name for path in walk.parent.iterdir()) == ["a", "analysis"]


def test_inner_and_outer_batches_follow_each_other(walk, tmp_path):
    run("analyse", walk.parent)
    correct(walk, "drop 1")
    run("analyse", tmp_path)
    assert summary(walk.parent)["person"].tolist() == [0]
    correct(walk, "drop 0")
    run("refine", walk.parent)
    assert summary(tmp_path)["person"].tolist() == [1]


def test_a_failure_is_listed_by_outer_batches_until_its_clip_is_gone(predict, tmp_path):
    (clips := tmp_path / "in").mkdir()
    (clips / "bad.mp4").write_text("no video")
    encode(clips / "good.mp4", GREYS)
    refusal(main, *predict, day := tmp_path / "study/day", clips)
    correct(shutil.copytree(day / "good", day / "typo"), "drop everybody")
    refusal(main, "analyse", day.parent)
    notes = summary(day.parent).set_index("clip")["notes"]
    assert notes.str.startswith("It failed").to_dict() == {
        "day/bad": True,
        "day/good": False,
        "day/typo": True,
    }
    (clips / "bad.mp4").unlink()
    shutil.rmtree(day / "typo")
    run(*predict, day, clips)
    assert summary(day.parent)["clip"].tolist() == ["day/good"]


def test_a_linked_clip_is_in_the_batch_once(walk, tmp_path):
    (chosen := tmp_path / "chosen").mkdir()
    for name, target in {"ann": walk, "same": walk, "up": tmp_path, "loop": "loop"}.items():
        (chosen / name).symlink_to(target)
    run("analyse", chosen)
    assert summary(chosen)["clip"].tolist() == ["ann", "ann"]
    correct(walk, "drop 1")
    run("refine", chosen / "ann")
    assert summary(chosen)["clip"].tolist() == ["ann"]


@pytest.mark.parametrize("named", ["", "a"])
def test_an_interruption_leaves_no_outdated_figure(named, walk, monkeypatch):
    run("analyse", walk.parent)
    correct(walk, "drop 1")

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(products, "write_analysis", interrupt)
    with pytest.raises(SystemExit, match="130"):
        run("analyse", walk.parent / named)
    assert summary(walk.parent)["notes"].tolist() == ["Its analysis is stale. Run sepose analyse."]


def test_a_folder_that_cannot_be_written_stops_no_other(walk):
    shutil.copytree(walk, walk.with_name("b"))
    (walk / "analysis").touch()
    assert "1 of its 2 folders failed" in refusal(main, "analyse", walk.parent)
    assert summary(walk.parent)["clip"].tolist() == ["a", "b", "b"]


def test_a_released_clip_with_a_new_correction_is_listed_as_stale(walk):
    other = shutil.copytree(walk, walk.with_name("b"))
    run("refine", walk)
    run("analyse", walk.parent)
    correct(walk, "drop 1")
    as_released(walk)
    run("analyse", other)
    assert "is stale" in summary(walk.parent)["notes"][0]


@pytest.mark.parametrize("page", [None, "<title>study: motion analysis</title>"])
def test_an_index_with_no_provenance_still_follows(page, walk):
    run("analyse", walk.parent)
    (walk.parent / "provenance.json").unlink()
    if page:  # as released
        (walk.parent / "analysis/index.html").write_text(page)
    run("analyse", walk, "--person", 1)
    assert summary(walk.parent)["person"].tolist() == [1]


def test_a_comparison_follows_a_correction_of_the_earlier_results(walk):
    before = shutil.copytree(walk, walk.with_name("before"))
    run("analyse", walk.parent, "--against", before)
    assert not summary(walk.parent)["notes"].str.contains("stale").any()
    changes = (walk / "analysis/changes.csv").read_text()
    correct(before, "blank 0 left knee")
    run("refine", before)
    assert "comparison in its report is stale" in summary(walk.parent)["notes"][0]
    run("convert", walk, "--export", "dlc")
    assert (walk / "analysis/changes.csv").read_text() != changes
    assert not summary(walk.parent)["notes"].str.contains("stale").any()
