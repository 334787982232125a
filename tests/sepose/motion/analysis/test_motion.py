from dataclasses import replace

import numpy as np
import pytest

from sepose.motion.analysis.body import Body
from sepose.motion.analysis.events import find_movement
from sepose.motion.analysis.findings import examine
from sepose.motion.analysis.summary import typical
from sepose.motion.skeleton import ATHLETE_JOINTS, LSP_JOINTS, SIDES, twins
from tests.sepose.motion.analysis.people import (
    SCALE,
    body_of,
    clock,
    examined,
    figure,
    filmed,
    from_the_front,
    joint,
    jumping,
    solid,
    squatting,
    stepping,
    turned,
)
from tests.support import real_data

RUN = {"stride": 0.7, "contacts": (0.25, 0.25), "speed": 2.5}


@pytest.mark.parametrize("treadmill", [False, True])
@pytest.mark.parametrize(("activity", "gait"), [("walk", {"direction": -1}), ("run", RUN)])
def test_steps_are_timed_and_measured(activity, gait, treadmill):
    times = clock(6)
    points = stepping(times, treadmill=treadmill, **gait)
    points += np.random.default_rng(0).normal(0, 0.8, points.shape)
    found = examine(body_of(times, points), metres_a_pixel=1 / SCALE)
    stride, speed = gait.get("stride", 1), gait.get("speed", 1)
    contact = gait.get("contacts", [0.6])[0]
    events = found.events
    assert found.activity == activity
    assert len(events) >= 4 * 6 / stride - 3
    for time, side, kind in events:
        since = time - stride / 2 * (side == "right") - contact * (kind == "lift_off")
        assert abs((since + stride / 2) % stride - stride / 2) < 0.03
    assert found.figures["cadence_steps_per_min"] == pytest.approx(120 / stride, rel=0.01)
    assert found.figures["speed_m_per_s"] == pytest.approx(speed, rel=0.05)
    assert found.figures["left_step_length_m"] == pytest.approx(speed * stride / 2, rel=0.05)
    assert ("flight_time_s" in found.figures) == (activity == "run")


def test_a_limp_is_called_one_and_chance_is_not():
    times = clock(8, 60)
    limp = examine(body_of(times, stepping(times, contacts=(0.66, 0.54))))
    assert limp.figures["contact_time_asymmetry_percent"] == pytest.approx(20, abs=3)
    assert limp.figures["step_time_asymmetry_percent"] == pytest.approx(0, abs=3)
    assert limp.differs("contact_time_asymmetry_percent")
    assert "speed_m_per_s" not in limp.figures
    points = stepping(times)
    even = examined(times, points + np.random.default_rng(0).normal(0, 2, points.shape))
    assert not any(even.differs(name) for name in even.figures if "asymmetry" in name)
    assert set(even.figures) - set(even.intervals) == {"steps"}


@pytest.mark.parametrize("count", [3, 10, 40])
def test_an_interval_holds_the_truth_about_19_times_in_20(count):
    samples = np.random.default_rng(0).normal(0, 1, (300, count))
    found = np.array([typical(sample, noise=0.7)[:2] for sample in samples])
    assert 0.9 < (np.abs(found[:, 0]) < found[:, 1]).mean() < 0.995


def test_a_row_for_each_step_and_a_cycle_for_each_stride():
    times = clock(6, 60)
    found = examined(times, stepping(times))
    row = found.steps.iloc[5]
    assert (row["side"], row["strike"]) == ("left", pytest.approx(3, abs=0.02))
    columns = ["step_time_s", "stride_time_s", "contact_time_s", "step_length_m", "speed_m_per_s"]
    assert row[columns].tolist() == pytest.approx([0.5, 1, 0.6, 0.5, 1], abs=0.03)
    shares = [found.figures[f"{name}_percent"] for name in ("left_stance", "double_support")]
    assert shares == pytest.approx([60, 20], abs=5)
    at_contact = np.interp(3, times, found.angles["left_hip"])
    assert found.figures["left_hip_at_contact_degrees"] == pytest.approx(at_contact, abs=1.5)
    assert found.cycles["left_hip"][:, 0] == pytest.approx(at_contact, abs=1.5)


@pytest.mark.parametrize("deep", [False, True])
@pytest.mark.parametrize("treadmill", [False, True])
@pytest.mark.parametrize("yaw", [45, 90, 135, 270, 300])
def test_steps_are_counted_from_any_view(yaw, treadmill, deep):
    times = clock(5)
    metres = solid(stepping(times, treadmill=treadmill)) - [2.5 * (not treadmill), 0, 0]
    points = filmed(turned(metres, yaw), deep, distance=6)
    found = examined(times, points + np.random.default_rng(0).normal(0, 0.7, points.shape))
    assert found.activity == "walk"
    assert found.figures["cadence_steps_per_min"] == pytest.approx(120, rel=0.02)
    assert found.figures["steps"] >= 8
    assert "speed_m_per_s" not in found.figures
    if deep or yaw % 180 != 90:
        assert set(found.steps["direction"]) == {"forward"}
        since = found.steps["strike"] - 0.5 * (found.steps["side"] == "right")
        assert np.abs(since - since.round()).max() < 0.1


@pytest.mark.parametrize("treadmill", [False, True])
def test_a_walk_backward_has_the_same_figures(treadmill):
    times = clock(6, 60)
    points = stepping(times, treadmill=treadmill)
    forward, backward = (examined(times, way) for way in (points, points[::-1]))
    for name in ("speed_m_per_s", "left_step_length_m", "left_contact_time_s"):
        assert backward.figures[name] == pytest.approx(forward.figures[name], abs=0.02)
    assert set(backward.steps["direction"]) == {"backward"}


@pytest.mark.parametrize("deep", [False, True])
@pytest.mark.parametrize("pause", [0, 1])
def test_there_and_back_has_the_straight_passes_figures(pause, deep):
    """Round a bend, or with a `pause` in which they turn on the spot."""
    times = clock(10)
    walked = times - np.clip(times - 4.3, 0, pause)
    heading = 180 * np.clip((times - 4.3) / (pause or 1.5), 0, 1)
    steps = np.gradient(walked) * np.exp(1j * np.radians(heading))
    path = np.column_stack([steps.real.cumsum(), 0 * times, steps.imag.cumsum()])
    metres = turned(solid(stepping(walked, treadmill=True)), heading) + path[:, None]
    found, straight = examined(times, filmed(metres, deep)), examined(times, stepping(times))
    assert set(found.steps["pass"]) == {1, 2}
    assert not found.steps["strike"].between(4.5, 5.2).any()
    for name in ("speed_m_per_s", "right_step_length_m", "cadence_steps_per_min"):
        assert found.figures[name] == pytest.approx(straight.figures[name], rel=0.02)
    for name in ("left_ankle_min_degrees", "left_knee_max_degrees"):
        assert found.figures[name] == pytest.approx(straight.figures[name], abs=1.5)


def test_forward_and_straight_back_are_two_passes_and_are_not_averaged():
    times = clock(8.5)
    found = examined(times, stepping(4.3 - np.abs(times - 4.3) * np.where(times > 4.3, 0.85, 1)))
    assert found.steps["direction"].drop_duplicates().tolist() == ["forward", "backward"]
    assert found.figures["cadence_steps_per_min"] == pytest.approx(120, abs=1)


@pytest.mark.parametrize("size", [None, (1920, 1080)])
@pytest.mark.parametrize("start", [-2, 0])
def test_a_near_camera_makes_no_limp_and_hides_none(start, size):
    times = clock(4, 60)
    metres = solid(stepping(times)) + np.array([start, 0, 0])
    for part in ("ankle", "heel", "big_toe"):
        joint(metres, f"left_{part}")[:, 0] += 0.02  # so that its steps are 0.52 m to 0.48
    figures = examined(times, filmed(metres, distance=4), size=size).figures
    assert figures["step_length_asymmetry_percent"] == pytest.approx(8, abs=1.5)


@pytest.mark.parametrize("gait", [{}, RUN])
@pytest.mark.parametrize("swaps", ["at random", "the front one is always left"])
def test_cadence_needs_no_telling_of_left_from_right(swaps, gait):
    times = clock(6)
    points = stepping(times, **gait)
    swapped = joint(points, "left_ankle")[:, 0] < joint(points, "right_ankle")[:, 0]
    if swaps == "at random":
        swapped = np.random.default_rng(0).random(len(times) // 3).repeat(3) < 0.45
    points[swapped] = points[swapped][:, twins(ATHLETE_JOINTS)]
    figures = examined(times, points).figures
    assert figures["cadence_steps_per_min"] == pytest.approx(120 / gait.get("stride", 1), rel=0.01)
    assert not [name for name in figures if "asymmetry" in name or name.startswith("left_step")]


def test_a_walk_at_half_speed_gets_a_note():
    times = clock(10)
    found = examined(times, stepping(times / 2))
    assert "slow motion" in " ".join(found.notes)
    assert "--capture-fps" in " ".join(found.advice)
    assert "--" not in " ".join(found.notes)


@pytest.mark.parametrize("yaw", [0, 90])
def test_pedalling_is_no_step_but_it_repeats(yaw):
    times = clock(6)
    crank = 0.17 * np.column_stack([np.cos(7 * times), -np.sin(7 * times)])
    pedals = [np.array([0.2, 0.36]) + way * crank for way in (1, -1)]
    points = figure(np.outer(1 + 0 * times, [0, 1]), pedals)
    assert examined(times, filmed(turned(solid(points), yaw), deep=True)).activity == "repetitions"


def test_figures_that_contradict_each_other_are_withheld():
    times = clock(6)
    forced = examine(body_of(times, stepping(times, **RUN)), activity="walk")
    assert "contradict" in " ".join(forced.notes)
    assert "left_contact_time_s" not in forced.figures
    assert forced.steps["contact_time_s"].isna().all()


@pytest.mark.parametrize("deep", [False, True])
@pytest.mark.parametrize("yaw", [0, 45, 90])
def test_squats_are_counted_and_timed_but_not_the_wave_before_them(yaw, deep):
    times = clock(15)
    phase = np.clip(times - 3, 0, 12) % 3  # 1.5 s down, 1 s up, and a rest
    depth = np.sin(np.pi / 2 * np.interp(phase, [0, 1.5, 2.5], [0, 1, 2])) ** 2
    metres = solid(squatting(depth))
    wave = (times < 3) * np.sin(np.pi * times / 0.6) ** 2
    for part, rise in (("elbow", 0.2), ("wrist", 0.5)):
        joint(metres, f"right_{part}")[:, 1] += rise * wave
    found = examined(times, filmed(turned(metres, yaw), deep))
    table = found.repetitions
    assert (found.activity, found.figures["repetitions"]) == ("repetitions", 4)
    expected = np.add.outer([3, 6, 9, 12], [0, 1.5, 2.5])
    np.testing.assert_allclose(table[["start", "turn", "end"]], expected, atol=0.2)
    np.testing.assert_allclose(table[["down_time_s", "up_time_s"]], [[1.5, 1]] * 4, atol=0.25)
    if deep or not yaw:
        assert table["joint"][0].endswith("knee")
        assert table["range_degrees"].tolist() == pytest.approx([96] * 4, abs=3)
        speeds = table[["mean_speed_m_per_s", "peak_speed_m_per_s"]]
        np.testing.assert_allclose(speeds, [[0.4, 0.2 * np.pi]] * 4, rtol=0.1)


@pytest.mark.parametrize("seconds", [9, 10])
def test_five_sit_to_stands_give_their_time_whether_they_end_seated_or_standing(seconds):
    times = clock(12)
    found = examined(times, squatting(np.cos(np.pi * np.clip(times - 1, 0, seconds) / 2) ** 2))
    assert found.figures["repetitions"] == 5
    assert found.figures["repetitions_total_time_s"] == pytest.approx(seconds, abs=0.15)


def test_the_sides_ranges_are_compared_only_over_cycles_that_both_mostly_show():
    times = clock(12)
    name, sets = "knee_range_asymmetry_percent", squatting(np.sin(np.pi * times / 2) ** 2)
    assert examined(times, sets).figures[name] == pytest.approx(0, abs=1)
    assert name not in examined(times[:60], sets[:60]).figures
    joint(sets, "right_ankle")[(times > 4) & (np.abs(times % 2 - 1) < 0.3)] = np.nan
    figures = examined(times, sets).figures
    assert ("right_knee_range_degrees" in figures, name in figures) == (True, False)


def test_a_repetitions_figures_come_from_no_hidden_wrist_and_no_idle_joint():
    times = clock(8)
    depth = np.sin(np.pi * times / 2) ** 2
    points, scores = squatting(depth), np.ones((len(times), 23))
    clean = examined(times, points).figures["repetition_mean_speed_m_per_s"]
    assert "repetition_range_degrees" not in examined(times, from_the_front(points)).figures
    for side in SIDES:
        joint(points, f"{side}_wrist")[:, 1] += 0.25 * SCALE * depth
        joint(scores, f"{side}_wrist")[depth > 0.4] = 0.3
    found = examine(replace(body_of(times, points), scores=scores), metres_a_pixel=1 / SCALE)
    assert found.figures["repetition_mean_speed_m_per_s"] == pytest.approx(clean, rel=0.02)


def test_steps_toward_the_camera_do_not_take_the_range_of_the_squats_after_them():
    times = clock(14)
    points = squatting(np.sin(np.pi * np.maximum(times - 4, 0) / 2) ** 2)
    points[times < 4] = stepping(times[times < 4], treadmill=True)
    found = examined(times, filmed(turned(solid(points), 90), deep=True))
    assert found.activity == "walk+repetitions"
    assert found.figures["left_knee_max_degrees"] == pytest.approx(108, abs=3)


def hanging(rise, swings):
    """From a bar, by (T,) metres up, and each ankle's (T,) metres forward."""
    hip = np.column_stack([0 * rise, 1.2 + rise])
    points = figure(hip, [hip + np.column_stack([x, -np.sqrt(0.7 - x**2)]) for x in swings])
    for side in SIDES:
        for part in ("elbow", "wrist"):
            joint(points, f"{side}_{part}")[:] = [330, 450 - SCALE * (2 + 0.25 * (part == "wrist"))]
    return points


def test_pull_ups_are_counted_though_the_feet_swing():
    times = clock(8)
    pull = np.sin(np.pi * times / 2) ** 2
    found = examined(times, hanging(0.5 * pull, [0.6 * pull] * 2))
    assert (found.activity, found.figures["repetitions"]) == ("repetitions", 4)


def test_a_step_or_two_in_the_air_is_no_walk():
    times = clock(1.1)
    points = stepping(times + 0.1)
    assert examined(times, points).activity == "walk"
    assert examined(times, points - np.outer(times, [0, 0.6 * SCALE])[:, None]).events == []


def test_a_swaying_camera_repeats_nothing():
    times = clock(8)
    sway = np.outer(np.sin(4 * times), [30, 40])[:, None]
    assert examined(times, squatting(0 * times) + sway).activity == "none"


def test_curls_are_counted_with_no_legs_in_view_and_one_curl_is_no_set():
    times = clock(8)
    for count, found in ((4, 4), (1, None)):
        points = squatting(0 * times)
        bend = 2.2 * np.sin(np.pi * np.minimum(times / 2, count)) ** 2
        for side in SIDES:
            forearm = 0.25 * SCALE * np.column_stack([np.sin(bend), np.cos(bend)])
            joint(points, f"{side}_wrist")[:] = joint(points, f"{side}_elbow") + forearm
            for part in ("hip", "knee", "ankle", "heel", "big_toe"):
                joint(points, f"{side}_{part}")[:] = np.nan
        assert examined(times, points).figures.get("repetitions") == found


@pytest.mark.parametrize("view", [np.copy, from_the_front])
@pytest.mark.parametrize("fps", [30, 240])
def test_a_jumps_height_comes_from_its_flight(view, fps):
    times = clock(2.5, fps)
    found = examine(body_of(times, view(jumping(times))))
    assert [event.time for event in found.events] == pytest.approx([1, 1, 1.5, 1.5], abs=0.02)
    assert found.figures["best_jump_height_m"] == pytest.approx(9.81 / 32, abs=0.04)


def test_a_jump_on_to_a_box_has_no_height():
    times = clock(2.5)
    found = examine(body_of(times, jumping(times, landing_height=0.25)))
    assert found.figures["jumps"] == 1
    assert "best_jump_height_m" not in found.figures


def test_one_misplaced_leg_does_not_take_a_jumps_height():
    times = clock(2.5)
    points = jumping(times)
    for part in ("knee", "ankle"):
        joint(points, f"right_{part}")[:, 1] -= SCALE * np.interp(
            times, [1, 1.5, 2.5], [0, 1.2, 1.2]
        )
    assert find_movement(body_of(times, points)).jumps[0].height == pytest.approx(0.31, abs=0.04)


def test_standing_still_and_rising_on_the_arms_have_no_events():
    times = clock(30)
    still = jumping(0 * times)
    lifted = still + np.outer(np.sin(4 * times), [0, 0.3 * SCALE])[:, None]
    for points in (still, lifted):
        noisy = points + np.random.default_rng(0).normal(0, 3, points.shape)
        assert find_movement(body_of(times, noisy)).events() == []


def test_no_event_is_timed_across_a_long_gap_but_a_short_one_is_crossed():
    times = clock(6)
    points = stepping(times)
    points[(times > 1.8) & (times < 2.25)] = points[120] = np.nan
    events = find_movement(body_of(times, points)).events()
    strikes = [round(event.time) for event in events if event[1:] == ("left", "strike")]
    assert (2 in strikes, 4 in strikes) == (False, True)


def test_without_feet_there_are_strikes_and_a_reason():
    times = clock(6)
    found = examine(body_of(times, stepping(times), LSP_JOINTS))
    assert {event.kind for event in found.events} == {"strike"}
    assert found.figures["cadence_steps_per_min"] == pytest.approx(120, abs=1)
    assert "no ankle angle" in " ".join(found.notes)
    assert "need toes" in " ".join(found.notes)


def approaching(times):
    return (stepping(times, treadmill=True) - 300) * (1 + times / 8)[:, None, None]


def jittering(times):
    points = stepping(times)
    return points + np.random.default_rng(0).normal(0, 12, points.shape)


@pytest.mark.parametrize(
    ("make", "fps", "reason", "withheld"),
    [
        (lambda times: stepping(times, **RUN), 15, "too few to time", "left_contact_time_s"),
        (lambda times: stepping(times / 4, **RUN), 30, "too slow", "cadence_steps_per_min"),
        (lambda times: stepping(times, **RUN), 10, "can be missed", "left_contact_time_s"),
        (approaching, 30, "toward or away", "speed_m_per_s"),
        (jittering, 30, "not well tracked", "left_knee_max_degrees"),
        (lambda times: from_the_front(stepping(times)), 30, "no flexion", "left_hip_max_degrees"),
    ],
)
def test_no_number_rather_than_a_wrong_one(make, fps, reason, withheld):
    times = clock(8, fps)
    found = examine(body_of(times, make(times)), metres_a_pixel=1 / SCALE)
    assert reason in " ".join(found.notes)
    assert withheld not in found.figures
    times = clock(8)
    clean = examine(body_of(times, stepping(times)), metres_a_pixel=1 / SCALE)
    assert withheld in clean.figures
    assert clean.notes == []


def test_legs_that_are_badly_tracked_are_withheld_everywhere():
    times = clock(8)
    found = examined(times, jittering(times))
    assert not [name for name in found.angles if name.endswith(("knee", "hip", "ankle", "thigh"))]
    assert np.isnan(joint(found.metres, "left_ankle")).all()
    assert (found.events, len(found.steps), found.cycles) == ([], 0, {})


def test_real_pull_ups_and_vaults_give_no_step_repetition_or_jump_height():
    paths = list(real_data("parkour").glob("[kmp]*.npz"))
    for name, clip in ((path.name, np.load(path)) for path in paths):
        body = Body(np.arange(len(clip["xy"])) / 25, clip["names"].tolist(), clip["xy"])
        found = examine(body)
        assert found.activity in (("none", "jump") if name.startswith("kv") else ("none",))
        assert "best_jump_height_m" not in found.figures
    assert paths


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(12))
def test_any_length_with_any_gaps_gives_only_finite_figures(seed):
    random = np.random.default_rng(seed)
    for count in (1, 2, 5, 90):
        times = np.cumsum(random.uniform(0.02, 0.05, count))
        points = [stepping, jumping][seed % 2](times) * (seed != 0)
        points += random.normal(0, random.choice([0, 2, 50]), points.shape)
        points = np.dstack([points, random.normal(0, 20, (count, 23))])[..., : 2 + (seed % 4 > 1)]
        for shape in ((count,), (1, 23), (count, 23)):
            absent = random.random(shape) < random.choice([0, 0.05, 0.5])
            points[np.broadcast_to(absent.reshape(shape[0], -1), (count, 23))] = np.nan
        found = examined(times, points, size=[None, (900, 700)][seed % 3 == 0])
        assert np.isfinite([*found.figures.values(), *found.intervals.values()]).all()
        assert all(times[0] <= event.time <= times[-1] for event in found.events)
