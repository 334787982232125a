import numpy as np
import pytest

from sepose.motion.refining.filters import butterworth
from sepose.motion.refining.settings import Settings
from sepose.motion.refining.sides import paired_joints, swap_sides
from sepose.motion.refining.steps import refine_table
from sepose.motion.skeleton import HALPE_JOINTS
from sepose.motion.track import FILLED, REPAIRED
from tests.sepose.motion.refining.figures import ARMS, LEGS, WRIST, noisy, only, table_of, walker

TIMES = np.arange(90) / 30
TRUTH = walker(TIMES)


def refined(points, times=TIMES, score=0.9, **options):
    return refine_table(table_of(times, {0: points}, score), **options)[0].tracks()[0]


def error(points, truth=TRUTH):
    return np.sqrt(np.mean((points - truth) ** 2))


@pytest.mark.parametrize("fps", [25, 240, 2000, "uneven"])
def test_noise_falls_at_any_rate_and_nothing_clean_is_marked(fps):
    steps = np.random.default_rng(0).uniform(0.005, 0.06, 90)
    times = np.cumsum(steps) if fps == "uneven" else np.arange(2 * fps) / fps
    track = refined(noisy(walker(times)), times)
    assert error(track.points, walker(times)) < 1.3
    assert not track.marks.any()


def test_neither_size_nor_the_scale_of_scores_matters():
    points = noisy(TRUTH)
    points[40, WRIST] += 80
    small, large = refined(points), refined(10 * points + 500, score=70)
    np.testing.assert_allclose(large.points, 10 * small.points + 500, atol=0.01)
    assert (large.marks == small.marks).all()


@pytest.mark.parametrize("fps", [30, 120])
def test_legs_and_arms_are_swapped_back_separately(fps):
    times = np.arange(3 * fps) / fps
    legs, arms = (times >= 0.5) & (times < 1.2), (times >= 1.1) & (times < 1.35)  # 0.5 s: crossing
    truth = walker(times)
    given = swap_sides(swap_sides(noisy(truth), LEGS, legs), ARMS, arms)
    table, trust = refine_table(table_of(times, {0: given}))
    assert error(given, truth) > 10
    assert error(table.poses[..., :2], truth) < 1.3
    assert ((table.marks[:, WRIST] == REPAIRED) == arms).all()
    assert [(m.reason.split()[8], m.end) for m in trust.people[0].moments] == [
        ("legs,", times[legs][-1]),
        ("arms,", times[arms][-1]),
    ]


def test_limbs_are_found_by_name():
    groups = paired_joints(HALPE_JOINTS)
    assert {limb: pairs.shape[1] for limb, pairs in groups.items()} == dict(face=2, arms=3, legs=6)
    assert paired_joints(["RKnee", "Head", "LKnee", "LWrist"])["legs"].tolist() == [[2], [0]]


def test_outliers_are_replaced_short_gaps_filled_and_long_ones_left():
    points = noisy(TRUTH)
    points[20:22, WRIST] += 90
    points[40:46, 0] = points[50:70, WRIST] = points[:3, 1] = np.nan
    table, trust = refine_table(table_of(TIMES, {0: points}))
    assert np.argwhere(table.marks == REPAIRED).tolist() == [[20, WRIST], [21, WRIST]]
    assert np.argwhere(table.marks == FILLED).tolist() == [[n, 0] for n in range(40, 46)]
    assert np.isnan(table.poses[..., 0]).sum() == 23
    assert np.nanmax(abs(table.poses[..., :2] - TRUTH)) < 7
    person = trust.people[0]
    shares = [person.seen, person.repaired, person.filled, person.missing]
    assert 1170 * np.array(shares) == pytest.approx([1139, 2, 6, 23])
    assert trust.warnings == []
    assert not (refined(points, settings=Settings(max_gap=0.19)).marks == FILLED).any()
    assert (refined(points, settings=Settings(max_gap=0.2)).marks == FILLED).any()


def test_a_jab_keeps_its_reach_while_the_rest_is_stiller_than_a_filter_leaves_it():
    truth = walker(0 * TIMES)
    truth[:, WRIST, 0] += 100 * np.sin(np.pi * np.clip((TIMES - 1.35) / 0.3, 0, 1)) ** 2
    track = refined(noisy(truth))
    light, heavy = (butterworth(TIMES, noisy(truth), hertz, 30) for hertz in (6, 3))
    assert track.points[45, WRIST, 0] > 195 > 190 > heavy[45, WRIST, 0]
    shake = [np.diff(points[:, :WRIST], 2, axis=0).std() for points in (track.points, heavy, light)]
    assert shake == sorted(shake)


def test_flow_steadies_a_wandering_keypoint():
    points = noisy(TRUTH, 4)
    flow = np.dstack([np.diff(TRUTH, axis=0, append=np.nan), np.zeros((90, 13))])
    velocity_errors = [
        np.diff(refined(points, flow=given).points - TRUTH, axis=0).std() for given in (flow, None)
    ]
    assert velocity_errors[0] < 0.8 * velocity_errors[1]
    assert error(refined(points, flow=flow + np.array([30, 0, 0])).points) < 3  # wrong flow


def test_pieces_are_joined_and_stubs_dropped():
    people = {0: only(TRUTH, 0, 30), 4: only(TRUTH, 36, 60), 5: only(TRUTH, 62)}
    people |= {1: only(TRUTH - 400, 10, 13), 2: only(TRUTH + 400, 32)}
    table, trust = refine_table(table_of(TIMES, people))
    assert list(table.people()) == [0, 2]
    assert error(table.tracks()[0].points) < 1
    assert sum("joined" in moment.reason for moment in trust.people[0].moments) == 2
    assert list(refine_table(table_of(TIMES, people), cuts=[61])[0].people()) == [0, 2, 5]


def test_one_person_in_two_shots_is_neither_smoothed_nor_filled_across_the_cut():
    truth = np.r_[TRUTH[:45], TRUTH[45:] + 60]
    points = truth.copy()
    points[43:47, WRIST] = np.nan
    track = refined(points, cuts=[45])
    assert np.isnan(track.points[43:47, WRIST]).all()
    assert np.nanmax(abs(track.points - truth)) < 3 < np.nanmax(abs(refined(points).points - truth))


def test_nobody_is_joined_to_one_who_walks_the_other_way_or_has_a_double():
    on, back = walker(TIMES, 240), walker(TIMES, -240) + np.array([480 * 1.25, 0])
    for later in ({1: back}, {1: on - 20, 2: on + 20}):
        people = {0: only(on, 0, 30), **{n: only(points, 45) for n, points in later.items()}}
        assert len(refine_table(table_of(TIMES, people))[0].people()) == len(people)


def test_footage_that_defeats_the_model_is_warned_of():
    wild, hidden = noisy(TRUTH, 25), TRUTH + 500
    hidden[:, 7:] = np.nan
    people = refine_table(table_of(TIMES, {0: wild, 1: hidden, 2: TRUTH - 500}))[1].people
    assert "person 0 (" in people[0].warnings[0]
    assert "person 1 (50%) are missing" in people[1].warnings[0]
    assert people[2].warnings == []


@pytest.mark.filterwarnings("error")
def test_any_pattern_of_gaps_and_times_gives_finite_points_with_true_marks():
    random = np.random.default_rng(0)
    for _ in range(150):
        count = random.choice([2, 3, 4, 5, 9, 40])
        times = np.cumsum(random.choice([1e-5, 0.004, 0.033, 0.033, 1], count))
        points = noisy(walker(times), random.choice([0, 2, 100]))
        points[random.random((count, 13)) < random.choice([0, 0.3, 0.9])] = np.nan
        points[0, 0] = 0
        table = refine_table(table_of(times, {0: points}, random.choice([-3, 0, np.nan, 1])))[0]
        found, given = ~np.isnan(table.poses[..., 0]), ~np.isnan(points[table.frame_of, :, 0])
        assert not np.isinf(table.poses).any()
        assert (table.marks[found & ~given] != 0).all()
        assert not table.marks[~found].any()


def test_legs_are_not_swapped_against_the_shoulders_of_somebody_who_faces_the_camera():
    points = np.repeat(TRUTH[:1], len(TIMES), 0)
    spread = np.clip(np.abs(TIMES - 1) * 6, 0, 1)[:, None]  # the legs meet for an instant
    for sign, arm, leg in zip((1, -1), ARMS, LEGS, strict=True):
        points[:, arm, 0], points[:, leg, 0] = sign * 35, sign * spread * [25, 40, 55]
    points[42:48, LEGS, 0] *= np.linspace(1, -1, 6)[
        :, None, None
    ]  # they drift across, and leap back
    points = noisy(points, 1)

    def twisted(**settings):
        hips = refined(points, settings=Settings(**settings)).points[:, LEGS[:, 0], 0]
        return (hips[:, 0] < hips[:, 1] - 10).sum()

    assert twisted() <= 3 < 10 < twisted(twist_cost=0)
