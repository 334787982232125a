import numpy as np
import pytest

from sepose.motion.analysis.angles import angles
from sepose.motion.analysis.body import Body
from sepose.motion.analysis.events import find_movement
from sepose.motion.analysis.findings import examine
from sepose.motion.analysis.summary import cycles
from sepose.motion.skeleton import ATHLETE_JOINTS, LSP_JOINTS
from tests.sepose.motion.analysis.people import (
    SCALE,
    body_of,
    clock,
    from_the_front,
    jumping,
    stepping,
)
from tests.support import real_data

RUN = {"stride": 0.7, "contacts": (0.25, 0.25), "speed": 2.5}


def posed(direction=1, turned=0):
    """Trunk 20° forward, thigh 50° forward, shank 30° forward, foot flat, arm overhead."""
    points = {"hip": 0j}
    for joint, parent, bone, degrees in (
        *(("shoulder", "hip", 50, 70), ("knee", "hip", 40, -40), ("ankle", "knee", 40, -120)),
        *(("heel", "ankle", 8, -130), ("big_toe", "heel", 20, 0)),
        *(("elbow", "shoulder", 30, 80), ("wrist", "elbow", 25, 125)),
    ):
        points[joint] = points[parent] + bone * np.exp(1j * np.radians(degrees))
    flat = np.array(list(points.values())) * np.exp(1j * np.radians(turned))
    pixels = np.column_stack([direction * flat.real, -flat.imag])[None]
    return angles(Body(np.zeros(1), [f"left_{joint}" for joint in points], pixels))


@pytest.mark.parametrize("direction", [1, -1])
def test_angles_worked_by_hand_whichever_way_the_person_faces(direction):
    joints = {"knee": 80, "hip": 70, "ankle": 30, "shoulder": 190, "elbow": 45}
    joints = {f"left_{name}": degrees for name, degrees in joints.items()}
    found = {name: degrees[0] for name, degrees in posed(direction).items()}
    assert found == pytest.approx(joints | {"left_thigh": 50, "left_shank": 30, "trunk": 20})
    upside_down = posed(direction, turned=170)
    assert {name: upside_down[name][0] for name in joints} == pytest.approx(joints)


def test_the_front_gives_its_own_angles_and_no_flexion():
    times = clock(0.5)
    points = from_the_front(jumping(times))
    knee, hip = (points[0, ATHLETE_JOINTS.index(f"left_{part}")] for part in ("knee", "hip"))
    points[:, ATHLETE_JOINTS.index("left_knee"), 0] -= np.tan(np.radians(5)) * (knee - hip)[1]
    for direction in (1, -1):  # from the front, and from behind
        found = angles(body_of(times, points * [direction, 1]))
        assert "left_knee" not in found
        assert found["left_hip_abduction"] == pytest.approx(-5)
        assert found["left_knee_valgus"] == pytest.approx(10)
        assert found["right_knee_valgus"] == pytest.approx(0)


def test_a_limb_that_points_at_the_camera_has_no_angle():
    times = clock(1)
    points = stepping(times)
    wrist, elbow = (ATHLETE_JOINTS.index(f"left_{part}") for part in ("wrist", "elbow"))
    points[5, wrist] = points[5, elbow] + 3
    assert np.flatnonzero(np.isnan(angles(body_of(times, points))["left_elbow"])).tolist() == [5]


@pytest.mark.parametrize("treadmill", [False, True])
@pytest.mark.parametrize(("activity", "gait"), [("walk", {"direction": -1}), ("run", RUN)])
def test_steps_are_timed_and_measured(activity, gait, treadmill):
    times = clock(6)
    points = stepping(times, treadmill=treadmill, **gait)
    points += np.random.default_rng(0).normal(0, 0.8, points.shape)
    found = examine(body_of(times, points), metres_a_pixel=1 / SCALE)
    stride, speed = gait.get("stride", 1), gait.get("speed", 1)
    contact = gait.get("contacts", [0.6])[0]
    events = found.movement.events()
    assert found.movement.activity == activity
    assert len(events) >= 4 * 6 / stride - 3
    for time, side, kind in events:
        since = time - stride / 2 * (side == "right") - contact * (kind == "lift_off")
        assert abs((since + stride / 2) % stride - stride / 2) < 0.03
    assert found.figures["cadence_steps_per_min"] == pytest.approx(120 / stride, rel=0.01)
    assert found.figures["speed_m_per_s"] == pytest.approx(speed, rel=0.05)
    assert found.figures["left_step_length_m"] == pytest.approx(speed * stride / 2, rel=0.05)
    assert ("flight_time_s" in found.figures) == (activity == "run")


def test_a_limp_shows_as_asymmetry():
    times = clock(8, 60)
    figures = examine(body_of(times, stepping(times, contacts=(0.66, 0.54)))).figures
    assert figures["contact_time_asymmetry_percent"] == pytest.approx(20, abs=3)
    assert figures["step_time_asymmetry_percent"] == pytest.approx(0, abs=3)
    assert "speed_m_per_s" not in figures


def test_a_mean_cycle_starts_at_the_strike():
    times = clock(6)
    (bout,) = find_movement(body_of(times, stepping(times))).bouts
    strides = cycles(times, np.sin(2 * np.pi * times), [bout], side=1)
    np.testing.assert_allclose(strides.mean(0)[[0, 25, 75]], [0, -1, 1], atol=0.1)


@pytest.mark.parametrize("view", [np.copy, from_the_front])
@pytest.mark.parametrize("fps", [30, 240])
def test_a_jumps_height_comes_from_its_flight(view, fps):
    times = clock(2.5, fps)
    found = examine(body_of(times, view(jumping(times))))
    assert [event.time for event in found.movement.events()] == pytest.approx(
        [1, 1, 1.5, 1.5], abs=0.02
    )
    assert found.figures["best_jump_height_m"] == pytest.approx(9.81 / 32, abs=0.04)


def test_a_jump_on_to_a_box_has_no_height():
    times = clock(2.5)
    found = examine(body_of(times, jumping(times, landing_height=0.25)))
    assert found.figures["jumps"] == 1
    assert "best_jump_height_m" not in found.figures


def test_standing_still_and_rising_on_the_arms_have_no_events():
    times = clock(30)
    still = jumping(0 * times)
    hanging = still + np.outer(np.sin(4 * times), [0, 0.3 * SCALE])[:, None]
    for points in (still, hanging):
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
    assert {event.kind for event in found.movement.events()} == {"strike"}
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
        (lambda times: stepping(times / 4, **RUN), 30, "--capture-fps", "cadence_steps_per_min"),
        (approaching, 30, "toward or away", "speed_m_per_s"),
        (jittering, 30, "not well tracked", "left_knee_max_degrees"),
        (lambda times: from_the_front(stepping(times)), 30, "not seen from the side", "steps"),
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


def test_real_pull_ups_and_vaults_are_neither_steps_nor_jumps():
    paths = [path for path in real_data("parkour").glob("*.npz") if not path.name.startswith("sv")]
    for clip in map(np.load, paths):
        body = Body(np.arange(len(clip["xy"])) / 25, clip["names"].tolist(), clip["xy"])
        assert find_movement(body).activity == "none"
    assert paths


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(12))
def test_any_length_with_any_gaps_gives_only_finite_figures(seed):
    random = np.random.default_rng(seed)
    for count in (1, 2, 5, 90):
        times = np.cumsum(random.uniform(0.02, 0.05, count))
        points = [stepping, jumping][seed % 2](times) * (seed != 0)
        points += random.normal(0, random.choice([0, 2, 50]), points.shape)
        for shape in ((count,), (1, 23), (count, 23)):
            absent = random.random(shape) < random.choice([0, 0.05, 0.5])
            points[np.broadcast_to(absent.reshape(shape[0], -1), (count, 23))] = np.nan
        found = examine(body_of(times, points), metres_a_pixel=1 / SCALE)
        assert np.isfinite(list(found.figures.values())).all()
        assert all(times[0] <= event.time <= times[-1] for event in found.movement.events())
