"""Comparing two recordings, and the files that are sent to a client."""

import csv
import json
import math
import re
import shutil

import numpy as np
import pytest

from sepose.cli import main
from sepose.motion.jobs.workshop import Workshop
from sepose.motion.media.footage import open_footage
from sepose.motion.report.drawing import with_caption
from sepose.motion.report.subject import Subject
from tests.sepose.motion.report.recordings import (
    NAME,
    PHONE,
    assert_on_screen,
    fits_the_screen,
    frame_in_readout,
    record,
    walker,
)
from tests.support import refusal, run

COMMENT = "Well done, José.\n</script><script>alert(1)</script> {{ 1 + 1 }}"


@pytest.fixture(scope="module")
def compared(pair, tmp_path_factory):
    """The earlier left foot strikes on frames 18, 54, 90 and 126, and the later on each 30th."""
    folder, times = tmp_path_factory.mktemp("client"), np.arange(150) / 30
    record(folder / "before", times, walker(times + 0.6, 1.2))
    run("analyse", shutil.copytree(pair, folder / "after"), "--against", folder / "before")
    return folder / "after"


@pytest.fixture(scope="module")
def shared(compared):
    path, source = compared / "provenance.json", Workshop(compared).results().record["source"]
    stored = json.loads(path.read_text())
    stored["stages"]["refined"]["warnings"] = [
        f"{source}: it is damaged near 2 s. If it is slow motion, give --capture-fps",
        "/home/some body/model.pth: it is small",
    ]
    path.write_text(json.dumps(stored))
    page = compared.with_name("sent.html")
    run("share", compared, "-o", page, "--title", NAME, "--comment", COMMENT, "--angles", "knee")
    return page


def assert_in_step_after_pause(page):
    page.fill("#scrub", "35")
    page.select_option("#rate", "0.25")  # so that a busy browser cannot reach the end
    page.click("#play")
    page.wait_for_function("player.frame > 39 && player.earlier.played.length && !player.toggle()")
    page.wait_for_selector("#play:text('Play')")
    assert_on_screen(page, later := frame_in_readout(page))
    in_step = (frame for frame in range(150) if (frame - 18 - 1.2 * later + 2) % 36 <= 4)
    assert_on_screen(page, *in_step, video="#earlier")


def test_a_comparison_lays_cycles_over_each_other_and_plays_in_step(compared, visit, screen):
    page = visit(compared / "analysis/report.html", **screen)
    assert_in_step_after_pause(page)
    assert page.locator(".chosen .cycles figure:visible >> nth=0").locator(".curve").count() == 2
    cadence = page.locator(".changes tr", has_text="Cadence")
    assert cadence.locator("td").all_inner_texts()[1:3] == ["100", "120"]
    assert cadence.locator(".clear").inner_text().startswith("+20 ±")
    assert not page.locator(".changes tr", has_text="Step time, asym").locator(".clear").count()
    assert fits_the_screen(page)


def test_a_changes_interval_joins_those_of_both_recordings(compared):
    with (compared / "analysis/changes.csv").open() as file:
        (row,) = (row for row in csv.DictReader(file) if row["figure"] == "left_step_time_s")
    both = (Workshop(compared.with_name(name)).examine() for name in ("before", "after"))
    intervals = (analysis.people[0].intervals[row["figure"]] for analysis in both)
    assert float(row["change"]) == pytest.approx(-0.1, abs=0.01)
    assert float(row["interval"]) == pytest.approx(math.hypot(*intervals), abs=6e-4)


def test_a_comparison_follows_corrections_and_a_move(compared, tmp_path):
    after = shutil.copytree(compared.parent, tmp_path / "moved") / "after"
    assert "with itself" in refusal(main, "analyse", after, "--against", after)
    assert "not a folder of" in refusal(main, "analyse", after, "--against", tmp_path / "none")
    run("analyse", after)
    assert (after / "analysis/changes.csv").exists()
    (after.with_name("before") / "corrections.txt").write_text("drop 0")
    with pytest.warns(UserWarning, match="comparison is left out.*nobody"):
        run("analyse", after)
    assert not (after / "analysis/changes.csv").exists()


def test_a_shared_page_stands_alone_and_keeps_words_as_text(shared, tmp_path, visit, screen):
    page = visit(shutil.copy(shared, tmp_path / "sent.html"), offline=True, **screen)
    assert (page.title(), page.inner_text("h1")) == (NAME, NAME)
    assert page.inner_text(".comment") == COMMENT
    assert page.locator(".person").count() == 2  # one person's tiles and section
    assert_in_step_after_pause(page)
    assert fits_the_screen(page)


def test_a_shared_page_needs_no_script_and_tells_nothing_of_the_machine(shared, visit):
    page = visit(shared, java_script_enabled=False, **PHONE)
    assert page.is_visible("video#film[controls]")
    assert page.locator(".curves:visible .curve").count() == 2
    moments = page.locator(".stills b").all_inner_texts()
    assert moments == ["Left strike", "Right lift-off", "Right strike", "Left lift-off"]
    assert "The video is damaged near 2 s." in (text := page.inner_text("body"))
    assert not re.search(r"--|sepose |/home|body/", text)
    assert not any(part in shared.read_text("utf-8") for part in (shared.parent.name, "données"))
    assert not page.is_visible("button")


def test_a_shared_video_is_of_the_trimmed_span_with_a_caption(own_pair, tmp_path):
    (own_pair / "corrections.txt").write_text("trim 0 20-110")
    run("share", own_pair, "-o", tmp_path / "walk.mp4", "--angles", "knee", "--title", "José")
    frames = [frame.image for frame in open_footage(tmp_path / "walk.mp4").frames]
    numbers = [int((image[470, 32::64, 0] > 127) @ 2 ** np.arange(10)) for image in frames]
    assert numbers == list(range(20, 111))
    # The second row of the band is the count, which changes at each strike and at no other time.
    counts = np.array(frames, float)[:, 480 + 37 : 480 + 64, :, 0]
    changed = np.flatnonzero((np.abs(np.diff(counts, axis=0)) > 128).any((1, 2))) + 1
    subject = Subject.everybody(Workshop(own_pair).examine())[0]
    strikes = [subject.place_at(e.time) for e in subject.found.events if e.kind == "strike"]
    assert len(strikes) == subject.found.figures["steps"] > 4
    assert (20 + changed).tolist() == strikes


def test_a_long_title_is_wrapped_within_a_video(pair):
    subject, image = Subject.everybody(Workshop(pair).examine())[0], np.zeros((640, 360, 3), "u1")
    short, long = (with_caption(image, subject, 0, "Müller, week 6. " * n) for n in (1, 4))
    assert len(long) > len(short)
    assert not long[:, -8:].any()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("-o", "walk.pdf"), ".html or .mp4"),
        (("-o", "walk.mp4", "--comment", "Good"), "is for a page"),
        (("-o", "walk.mp4", "--title", "José 步行"), "cannot show '步行'"),
        (("-o", "walk.html", "--person", 7), "no person 7"),
        (("-o", "walk.html", "--angles", "knee_valgus"), "was not measured"),
        (("-o", "walk/overlay.mp4"), "exists already"),
        (("-o", "walk/overlay.mp4", "--overwrite"), "belongs to these results"),
    ],
)
def test_what_cannot_be_shared_is_named(flags, cause, own_pair, monkeypatch):
    monkeypatch.chdir(own_pair.parent)
    assert cause in refusal(main, "share", own_pair, *flags)
