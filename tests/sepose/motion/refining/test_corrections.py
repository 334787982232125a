from dataclasses import astuple

import numpy as np
import pytest

from sepose import InputError
from sepose.motion.refining.corrections import TEMPLATE, parse_corrections, read_corrections
from sepose.motion.refining.sides import swap_sides
from sepose.motion.refining.steps import refine_table
from sepose.motion.track import CORRECTED
from tests.sepose.motion.refining.figures import LEGS, WRIST, only, table_of, walker

TIMES = np.arange(90) / 30
ONE, OTHER = walker(TIMES), walker(TIMES) + 500


@pytest.fixture
def correct(tmp_path):
    def correct(text, people):
        (tmp_path / "corrections.txt").write_bytes(text.encode() if isinstance(text, str) else text)
        corrections = read_corrections(tmp_path)
        return refine_table(table_of(TIMES, people), corrections=corrections)[0].tracks()

    return correct


def near(track, truth):
    np.testing.assert_allclose(track.points, truth, atol=2)


def test_sides_are_swapped_from_what_the_automatic_repair_showed(correct):
    backwards = swap_sides(ONE, LEGS, (TIMES < 1.2) | (TIMES > 1.3))
    track = correct("swap legs 0", {0: backwards})[0]
    near(track, ONE)
    assert (track.marks[:, LEGS[0, 0]] == CORRECTED).all()  # and none is blamed on the model


def test_people_are_swapped_merged_split_and_dropped_in_order(correct):
    crossed = {0: np.r_[ONE[:40], OTHER[40:]], 1: np.r_[OTHER[:40], ONE[40:]]}
    tracks = correct("swap people 0 1 frames 40-\ndrop 1 frames 80-", crossed)
    near(tracks[0], ONE)
    near(tracks[1], OTHER[:80])
    tracks = correct("split 0 frames 40-\nmerge 2 1 frames -39\ndrop 1\ndrop 0", crossed)
    assert list(tracks) == [2]
    near(tracks[2], OTHER)


def test_a_merge_keeps_the_first_where_both_are_seen(correct):
    tracks = correct("merge 0 3", {0: only(ONE, 0, 50), 3: np.r_[OTHER[:50], ONE[50:]]})
    assert list(tracks) == [0]
    near(tracks[0], ONE)


def test_a_number_that_was_joined_still_names_its_piece(correct, tmp_path):
    people = {0: only(ONE, 0, 40), 3: only(ONE, 43)}
    near(correct("merge 0 3", people)[0], ONE)
    near(correct("drop 3", people)[0], ONE[:40])
    assert list(correct("split 3", people)) == [0, 4]
    trust = refine_table(table_of(TIMES, people), corrections=read_corrections(tmp_path))[1]
    assert not any(person.moments for person in trust.people)


@pytest.mark.parametrize(
    "text",
    [
        "blank 0 left_wrist frames 30-33",
        "blank 0 left wrist 30-33",
        "blank person 0 Left Wrist and LWrist from frame 30 to 33",
        "blank 0 left wrist 1-1.1 s",
        "\ufeff\r\n  Blank\t0 Left_Wrist  Frames 30 \N{EN DASH} 33 # é\r\n",
        "blank 0 left_wrist seconds 1,0 to 1,1".encode("utf-16"),
        "blank 0 left_wrist frame 30 # é\nblank 0 LWrist, frames 31-33".encode("latin-1"),
    ],
)
def test_a_blank_is_not_filled_even_where_the_person_was(text, correct):
    points = ONE.copy()
    points[32] = np.nan
    missing = np.isnan(correct(text, {0: points})[0].points[..., 0])
    assert np.argwhere(missing).tolist() == [[frame, WRIST] for frame in range(30, 34)]


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("swap legs 0 120-135", ("swap legs", [0], [], False, 120, 135, [])),
        ("Swap arms of person 2 in frames -9", ("swap arms", [2], [], False, -np.inf, 9, [])),
        ("merge 0 and 3 1,5s-", ("merge", [0, 3], [], True, 1.5, np.inf, [])),
        ("trim 30-200", ("trim", [], [], False, 30, 200, [])),
        ("trim 30 to 200", ("trim", [], [], False, 30, 200, [])),
        ("trim 30 - 200", ("trim", [], [], False, 30, 200, [])),
        ("trim 1 30-200", ("trim", [1], [], False, 30, 200, [])),
        (
            "add 0 Left toe-off at 1.2 s",
            ("add event", [0], ["left", "lift_off"], True, 1.2, 1.2, []),
        ),
        ("move 0 left strike 8 to 9", ("move event", [0], ["left", "strike"], False, 8, 8, [9])),
        ("move 0 nose frame 8 to -3,5, 20", ("move", [0], ["nose"], False, 8, 8, [-3.5, 20])),
    ],
)
def test_lines_as_people_type_them(line, meant):
    assert astuple(parse_corrections(line)[0])[3:] == meant


def test_a_moved_joint_stays_where_it_was_put_through_a_later_swap(correct):
    (knee, twin), there = LEGS[:, 0], ONE[40, LEGS[0, 0]].round() + np.array([30, 0])
    name = table_of(TIMES, {0: ONE}).skeleton[knee]
    line = f"move 0 {name} frame 40 to {there[0]:g} {there[1]:g}"
    track = correct(line, {0: ONE})[0]
    assert track.points[40, knee] == pytest.approx(there, abs=0.5)
    assert track.marks[40, knee] == CORRECTED
    swapped = correct(f"{line}\nswap legs 0", {0: ONE})[0]
    np.testing.assert_allclose(
        swapped.points[:, [twin, knee]], track.points[:, [knee, twin]], atol=0.5
    )
    assert np.isnan(correct(f"{line}\nblank 0 {name} 40-41", {0: ONE})[0].points[40, knee]).all()


def test_moved_joints_draw_the_frames_between_and_beside_them_along(correct):
    wrong = ONE.copy()
    wrong[38:47, WRIST, 1] += 20
    lines = (
        f"move 0 left wrist frame {f} to {x:.1f} {y:.1f}"
        for f in (39, 45)
        for x, y in [ONE[f, WRIST]]
    )
    before, after = (correct(text, {0: wrong})[0].points for text in ("", "\n".join(lines)))
    errors = [np.abs(points - ONE)[39:46, WRIST, 1].max() for points in (before, after)]
    assert errors[0] > 15 > 5 > errors[1]
    np.testing.assert_array_equal(after[:34], before[:34])


def test_the_templates_examples_are_inert_and_well_formed(tmp_path):
    for text, count in (
        (TEMPLATE, 0),
        (TEMPLATE.rpartition("#\n")[2].replace("\n# ", "\n")[2:], 11),
    ):
        (tmp_path / "corrections.txt").write_text(text)
        assert len(read_corrections(tmp_path)) == count


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("swap legs 0 10", "cannot understand"),
        ("merge 0 3-5", "cannot understand"),
        ("trim", "cannot understand"),
        ("trim 0", "cannot understand"),
        ("trim frames 500-", "nobody is in any frame"),
        ("add 7 left strike frame 3", "no person 7"),
        ("add 0 left strike 1.5", "whole numbers"),
        ("move 0 left strike frame 3 to 1.5", "whole numbers"),
        ("move 0 left knee frame 3 to 15", "cannot understand"),
        ("move 0 left knee left hip frame 3 to 1 5", "one joint"),
        ("blank 0 left wrist right", "no joint 'right'"),
        ("drop 0 1.5-3", "whole numbers"),
        ("swap legs 0 frames 10 20", "cannot understand"),
        ("drop 0 1", "cannot understand"),
        ("blank 0 frames 3-4", "cannot understand|no joint"),
        ("blank 0 ,", "cannot understand"),
        ("blank 0 tail", "no joint 'tail'"),
        ("swap face 0", "no left and right face"),
        ("merge 0 7", "no person 7"),
        ("drop 0 frames 500-", "in no frame of that span"),
        ("drop 0 frames 9-3", "ends before it starts"),
        ("drop 0 frames 1.5-3", "whole numbers"),
    ],
)
def test_a_bad_line_is_named(line, cause, correct):
    with pytest.raises(InputError, match=f"corrections.txt, line 2: .*({cause})"):
        correct(f"# first\n{line}", {0: ONE})
