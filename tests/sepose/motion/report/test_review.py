"""Correcting on the picture, and the file that keeps each edit."""

import csv
import http.client
import queue
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import numpy as np
import pytest

from sepose import InputError
from sepose.cli import main
from sepose.motion.analysis.corrections import edits_of
from sepose.motion.analysis.edits import EventEdit, Trim
from sepose.motion.jobs.review import Review, review
from sepose.motion.jobs.workshop import Workshop
from sepose.motion.refining.corrections import parse_corrections, read_corrections
from sepose.motion.results.provenance import State
from sepose.motion.results.stored import Results
from tests.sepose.motion.report.recordings import DESKTOP, assert_on_screen, fits_the_screen
from tests.support import refusal, run


def ask(address, name="", body=None, **headers):
    """As the page would, but for these `headers`."""
    place = urlsplit(address)
    headers = {"Origin": f"http://{place.netloc}"} | headers
    connection = http.client.HTTPConnection(place.netloc, timeout=120)
    connection.request("GET" if body is None else "POST", place.path + name, body, headers)
    answer = connection.getresponse()
    return answer.status, answer.read()


@contextmanager
def reviewing(folder):
    ready = queue.Queue()
    server = threading.Thread(target=review, args=(folder, None, ready.put), daemon=True)
    server.start()
    yield (address := ready.get(timeout=120))
    if server.is_alive():
        with suppress(ConnectionError):  # the page may have just ended it
            ask(address, "finish", "")
    server.join()


def edit(page, button):
    with page.expect_response(lambda answer: answer.request.method == "POST"):
        button() if callable(button) else page.click(f"#editor button:text-is('{button}')")
    page.wait_for_selector("main:not(.busy)")
    assert page.get_attribute("#status", "class") == "", page.inner_text("#status")


def lines(folder):
    return [correction.text for correction in read_corrections(folder)]


def knees(folder):
    results = Results.read(folder / "refined")
    return results.tracks()[0].points[:, results.skeleton.place("left_knee")]


def left_strikes(folder):
    with (folder / "analysis/events.csv").open() as file:
        own = (row for row in csv.reader(file) if row[:3] == ["0", "left", "strike"])
        return [round(30 * float(row[3])) for row in own]


def test_a_dragged_joint_anchors_its_neighbours_and_is_undone(own_pair, visit, screen):
    before, typed = knees(own_pair), (own_pair / "corrections.txt").read_bytes()
    with reviewing(own_pair) as address:
        page = visit(address, **screen)
        page.fill("#scrub", "60")
        assert_on_screen(page, 60)
        assert fits_the_screen(page)
        page.set_checked("#zoom", "has_touch" in screen)
        page.locator("#stage").scroll_into_view_if_needed()
        box, reading = (
            page.locator("[data-joint=left_knee]").bounding_box(),
            page.inner_text("#now"),
        )
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        reach = 12 * page.evaluate("$('#drawing').getScreenCTM().a")

        def drag():
            if "has_touch" in screen:
                touch = page.context.new_cdp_session(page)
                for kind, at in (("touchStart", x), ("touchMove", x + reach), ("touchEnd", 0)):
                    points = [{"x": at, "y": y}] * bool(at)
                    touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
            else:
                page.mouse.move(x, y)
                page.mouse.down()
                page.mouse.move(x + reach, y)
                page.mouse.up()

        edit(page, drag)
        assert lines(own_pair)[0].startswith("move 0 left_knee frame 60 to ")
        moved = knees(own_pair) - before
        assert moved[60] == pytest.approx([12, 0], abs=1)
        assert (moved[[59, 61], 0] > 6).all()
        assert np.abs(moved[[30, 90]]).max() < 0.5
        assert page.inner_text("#now") != reading
        assert "frame 60" in page.inner_text(".chosen [data-kind=corrected]")
        edit(page, "Undo")
        assert page.inner_text("#now") == reading
    assert (own_pair / "corrections.txt").read_bytes() == typed


def test_events_spans_and_people_are_edited_and_outlast_a_rerun(own_pair, visit):
    strikes = left_strikes(own_pair)
    with reviewing(own_pair) as address:
        page = visit(address, **DESKTOP)
        page.click("text=Delete chosen")
        assert "Choose an event" in page.inner_text("#status")
        mark = f".chosen [data-event='left strike'][data-frame='{strikes[1]}'] path"
        page.click(mark)
        edit(page, "Delete chosen")
        assert left_strikes(own_pair) == [strikes[0], *strikes[2:]]
        edit(page, "Add here")
        assert left_strikes(own_pair) == strikes
        page.click(mark)
        page.click("#forward", click_count=2)
        edit(page, "Move chosen here")
        assert left_strikes(own_pair)[1] == strikes[1] + 2
        told = page.inner_text(".chosen [data-kind=corrected]")
        assert f"Moved a left strike: frame {strikes[1] + 2}." in told

        page.fill("#from", "20")
        page.fill("#scrub", "130")
        page.click("#to-here")
        edit(page, "Analyse only this")
        assert float(page.get_attribute(".chosen .timeline", "data-end")) == pytest.approx(130 / 30)
        edit(page, "Merge into this person")
        assert not page.is_visible("#person")
        edit(page, page.locator("[data-withdraw='merge 0 1']").click)
        page.select_option("#person", "1")
        edit(page, "Swap legs")
        edit(page, "Drop person")
        edit(page, "Drop person")
        assert "Nobody was found" in page.inner_text("header")
        edit(page, "Undo")
        assert "120 steps/min" in page.inner_text(".tiles")
        edit(page, "Finish")
    assert lines(own_pair)[3:] == ["trim 0 frames 20-130", "swap legs 1", "drop 1"]
    assert Workshop(own_pair).provenance.state("overlay") is State.CURRENT
    run("refine", own_pair, "--no-video", "--overwrite")
    assert strikes[1] + 2 in left_strikes(own_pair)


def test_only_its_own_page_is_served_and_obeyed(own_pair):
    with reviewing(own_pair) as address:
        assert urlsplit(address).hostname == "127.0.0.1"
        bare = f"http://{urlsplit(address).netloc}/"
        assert ask(bare)[0] == ask(bare + "x/", "add", "drop 1")[0] == 403
        assert ask(address, Host="other.invalid")[0] == 403
        for origin in ("http://other.invalid", "null", ""):
            assert ask(address, "add", "drop 1", Origin=origin)[0] == 403
        for name in ("keypoints.csv", "../keypoints.csv", "undo"):
            assert ask(address, name)[0] == 404
        status, part = ask(address, "video.mp4", Range="bytes=4-7")
        assert (status, part) == (206, b"ftyp")
        for line, cause in (("drop 9", b"no person 9"), ("drop 1\ndrop 0", b"not one correction")):
            status, said = ask(address, "add", line)
            assert (status, cause in said) == (400, True)
        assert lines(own_pair) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_what_was_typed_is_never_lost(encoding, own_pair):
    path, typed = own_pair / "corrections.txt", "swap arms 0  # José's\r\n\r\n# a note"
    path.write_bytes(typed.encode(encoding))
    (edits := Review(own_pair, filmed=False)).add("drop 1")
    path.write_bytes((path.read_bytes().decode(encoding) + "# typed since\r\n").encode(encoding))
    edits.withdraw("1 swap arms 0")
    assert path.read_bytes().decode(encoding) == f"# {typed}\r\ndrop 1\r\n# typed since\r\n"
    with pytest.raises(InputError, match="has been changed"):
        edits.withdraw("1 swap arms 0")
    edits.undo()
    edits.undo()
    assert path.read_bytes() == f"{typed}\r\n# typed since\r\n".encode(encoding)


def test_an_edit_that_fails_keeps_what_was_typed_meanwhile(own_pair, monkeypatch):
    def fail(_):
        path.write_text(f"# above\n{path.read_text()}# below\n")
        raise InputError("it cannot be applied")

    (path := own_pair / "corrections.txt").write_text("")
    (edits := Review(own_pair, filmed=False)).add("drop 1")
    with monkeypatch.context() as patch:
        patch.setattr(Review, "_made", fail)
        with pytest.raises(InputError, match="cannot be applied"):
            edits.add("swap arms 0")
        assert path.read_text() == "# above\ndrop 1\n# below\n"
        with pytest.raises(InputError, match="cannot be applied"):
            edits.undo()
    assert lines(own_pair) == ["drop 1"]
    edits.undo()
    assert path.read_text() == "# above\n" * 2 + "# below\n" * 2


def test_edits_of_the_analysis_follow_their_person(pair):
    table = Results.read(pair).table

    def edits(*text):
        return edits_of(parse_corrections("\n".join(text)), table)

    assert edits("trim 0 0-90", "trim 0 30-60", "trim 0 120-") == [(0, 1, 2), Trim(0, 4, np.inf)]
    assert edits("trim 1 -90", "trim 30 - 90") == [(1, -np.inf, 3), (None, 1, 3)]
    early, late = "add 1 left strike frame 30", "move 1 right lift-off 4 s to 4.1 s"
    assert edits(early, late, "trim 1 0-9", "merge 0 1") == [
        EventEdit(0, "left", "strike", None, 1),
        EventEdit(0, "right", "lift_off", 4, 4.1),
    ]
    assert [edit.person for edit in edits(early, late, "swap people 0 1 60-")] == [1, 0]
    assert edits(early, "drop 1") == []
    with pytest.raises(InputError, match=r"line 1: .* out of the clip"):
        edits("move 0 left strike 30 to 900")


def test_what_cannot_be_reviewed_is_named(own_pair, tmp_path):
    assert "it is a batch" in refusal(main, "review", tmp_path)
    assert "not a folder of results" in refusal(main, "review", tmp_path / "none")
    (own_pair / "corrections.txt").write_text("\nmend it")
    assert "line 2: cannot understand" in refusal(main, "review", own_pair)
