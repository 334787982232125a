"""The stored report and the index, in a browser."""

import csv
import json
import re
import shutil

import numpy as np
import pytest

from sepose.motion.media.images import write_image
from tests.sepose.motion.analysis.people import save
from tests.sepose.motion.report.recordings import (
    DESKTOP,
    NAME,
    PHONE,
    assert_on_screen,
    fits_the_screen,
    frame_in_readout,
    record,
    walker,
)
from tests.support import run

REPORT = "analysis/report.html"


def test_the_readout_is_of_the_frame_on_the_screen(pair, visit, screen):
    page = visit(pair / REPORT, **screen)
    assert page.inner_text("h1") == f"{NAME}.mp4"
    assert "120 steps/min" in page.inner_text(".tiles.chosen")
    assert "Steps a minute" in page.inner_text("section.chosen")
    with (pair / "analysis/angles.csv").open() as file:
        rows = (row for row in csv.DictReader(file) if row["person"] == "0")
        knees = [row["degrees"] for row in rows if row["angle"] == "left_knee"]
    for start in (0, 41):
        page.fill("#scrub", str(start))
        page.click("#play")
        # From within the page, since the clip could end while a click was on its way.
        page.wait_for_function(f"player.frame > {start + 3} && !player.video.pause()")
        page.wait_for_selector("#play:text('Play')")
        assert_on_screen(page, frame := frame_in_readout(page))
        knee = re.search(r"Knee flexion\s*left (\d+)", page.inner_text("#now"))[1]
        assert int(knee) == pytest.approx(float(knees[frame]), abs=0.51)

    page.fill("#scrub", "0")
    strike = page.locator(".chosen [data-event='left strike'] path").nth(2)
    strike.click()
    assert_on_screen(page, frame_in_readout(page))
    assert frame_in_readout(page) % 30 in (29, 0, 1)
    mark, playhead = strike.bounding_box(), page.locator(".chosen .playhead").bounding_box()
    assert playhead["x"] + 1 == pytest.approx(mark["x"] + mark["width"] / 2, abs=1)
    assert fits_the_screen(page)


def test_choosing_a_person_keeps_the_frame_and_the_keys_and_outlasts_a_reload(pair, visit):
    page = visit(pair / REPORT, **DESKTOP)
    page.fill("#scrub", "40")
    first = page.locator(".chosen-box").bounding_box()
    page.focus("#person")
    page.select_option("#person", "1")
    page.keyboard.press("ArrowRight")
    assert_on_screen(page, 41)
    assert page.input_value("#person") == "1"
    assert page.locator(".chosen-box").bounding_box()["x"] > first["x"] + first["width"]
    back = "new KeyboardEvent('keydown', {key: 'ArrowLeft', altKey: true, cancelable: true})"
    assert page.evaluate(f"dispatchEvent({back})")
    page.reload()
    assert "96 steps/min" in page.inner_text(".tiles:visible")


def test_a_long_clip_of_another_rate_on_a_phone_and_on_paper(tmp_path, visit):
    times = np.arange(200) / 15  # and played at 30
    record(tmp_path / "slow", 5 + times, walker(times), options={"capture_fps": 15})
    page = visit(tmp_path / "slow" / REPORT, **PHONE)
    page.fill("#scrub", "195")
    assert_on_screen(page, 195)
    assert page.inner_text("#now b") == "18.00 s, frame 195"
    assert 0 < page.locator(".playhead").bounding_box()["x"] < 390
    page.locator(".curves:visible").last.scroll_into_view_if_needed()
    player, plots = (page.locator(part).bounding_box() for part in ("#player", ".timeline"))
    assert player["y"] + player["height"] <= plots["y"]
    touch = page.context.new_cdp_session(page)
    for kind, y in (("touchStart", 80), ("touchMove", 140), ("touchMove", 200), ("touchEnd", 0)):
        points = [{"x": 200, "y": plots["y"] + y}] * bool(y)
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert frame_in_readout(page) == 195

    page.emulate_media(media="print")
    # Both at once, as the page may still be gliding from the touch.
    boxes = "panels => panels.map(panel => panel.getBoundingClientRect().toJSON())"
    one, other = page.locator(".panel").evaluate_all(boxes)
    assert (other["x"], other["y"]) == (one["x"], one["y"] + one["height"])
    assert (page.is_visible("#film"), page.is_visible("#scrub")) == (True, False)
    assert b"/Subtype /Image" in page.pdf()


def test_spans_are_told_apart_and_a_warning_is_only_its_own_persons(own_pair, visit):
    trust = json.loads((path := own_pair / "refined/trust.json").read_text())
    kinds = {"mended": 1, "doubtful": 2, "corrected": 3}
    trust["people"][0]["moments"] = [
        {"start": start, "end": start + 0.1, "reason": "a cause", "kind": kind}
        for kind, start in kinds.items()
    ]
    released = {"start": 1, "end": 1, "reason": "left and right legs were exchanged"}
    trust["people"][1]["moments"] = [released]
    trust["people"][1]["warnings"] = ["The other is lost."]
    path.write_text(json.dumps(trust))
    run("analyse", own_pair / "refined", "--overwrite")
    page = visit(own_pair / "refined" / REPORT, **DESKTOP)
    for kind, start in kinds.items():
        said = page.inner_text(f".chosen [data-kind={kind}]")
        assert said == f"A cause: frames {30 * start}\N{EN DASH}{30 * start + 3}."
    assert "The other is lost." not in page.inner_text("body")
    page.select_option("#person", "1")
    assert "The other is lost." in page.inner_text("body")
    assert page.get_attribute(".chosen [data-kind]", "data-kind") == "mended"


def test_a_missing_video_and_a_photo_are_explained(pair, tmp_path, visit):
    page = visit(shutil.copy(pair / REPORT, tmp_path / "moved.html"), **DESKTOP)
    page.wait_for_selector("#no-film:has-text('cannot be played')")
    assert (page.is_visible("#stage"), page.is_visible("#play")) == (False, False)
    page.click("#forward")
    assert frame_in_readout(page) == 1

    times = np.zeros(1)
    photo = save(tmp_path / "photo", times, walker(times), source="a.jpg", size=[320, 240])
    write_image(photo / "overlay.jpg", np.zeros((240, 320, 3), np.uint8))
    run("analyse", photo)
    page.goto((photo / REPORT).as_uri())
    assert re.search(r"Elbow flexion\n.*\s+90\s+90", page.inner_text("body"))
    assert page.is_visible("img#film")
    assert not re.search("not in view|No step", page.inner_text("body"))


def test_the_index_is_in_words_follows_a_drop_and_is_led_back_to(pair, tmp_path, visit):
    shutil.copytree(pair, clip := tmp_path / "=day 2/<b>#é")
    run("analyse", tmp_path)
    (clip / "corrections.txt").write_text("drop 0")
    run("refine", clip, "--no-video")
    page = visit(tmp_path / "analysis/index.html", **PHONE)
    assert page.locator("td").all_inner_texts()[:4] == ["=day 2/<b>#é", "1", "Walking", "96"]
    assert page.locator("td a").count() == 1
    assert not re.search(r"_|\bper\b", page.inner_text("thead"))
    assert fits_the_screen(page)
    page.click("td a")
    page.wait_for_url(re.compile("report.html"))
    assert "96 steps/min" in page.inner_text(".tiles")
    page.click("text=All clips")
    page.wait_for_url((tmp_path / "analysis/index.html").as_uri())
