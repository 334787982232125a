from dataclasses import replace

import numpy as np
import pytest

from sepose.motion.analysis.angles import angles
from sepose.motion.analysis.body import Body
from sepose.motion.analysis.findings import examine
from sepose.motion.skeleton import ATHLETE_JOINTS, SIDES
from tests.sepose.motion.analysis.people import (
    SCALE,
    body_of,
    clock,
    examined,
    filmed,
    from_the_front,
    joint,
    jumping,
    solid,
    squatting,
    stepping,
    turned,
)


def posed(direction=1, turned=0):
    """Trunk 20° forward, thigh 50° forward, shank 30° forward, foot flat, arm overhead."""
    points = {"hip": 0j}
    for part, parent, bone, degrees in (
        *(("shoulder", "hip", 50, 70), ("knee", "hip", 40, -40), ("ankle", "knee", 40, -120)),
        *(("heel", "ankle", 8, -130), ("big_toe", "heel", 20, 0)),
        *(("elbow", "shoulder", 30, 80), ("wrist", "elbow", 25, 125)),
    ):
        points[part] = points[parent] + bone * np.exp(1j * np.radians(degrees))
    flat = np.array(list(points.values())) * np.exp(1j * np.radians(turned))
    pixels = np.column_stack([direction * flat.real, -flat.imag])[None]
    return angles(Body(np.zeros(1), [f"left_{part}" for part in points], pixels))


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


def with_the_right_arm(times, directions):
    """Somebody standing, in metres, whose straight arm points along (T, 3) `directions`."""
    metres = solid(squatting(0 * times))
    for part, reach in (("elbow", 0.304), ("wrist", 0.554)):
        joint(metres, f"right_{part}")[:] = joint(metres, "right_shoulder") + reach * directions
    return metres


@pytest.mark.parametrize("yaw", [0, 45, 90, 150, 180, 250])
def test_with_depth_flexion_is_the_same_from_any_view_and_is_never_valgus(yaw):
    times = clock(3)
    depth = np.sin(np.pi * times / 3) ** 2
    found = angles(body_of(times, filmed(turned(solid(squatting(depth)), yaw), deep=True)))
    # The legs are a triangle of two bones, on the line from the hip to the ankle.
    line = (0.2 * depth) + 1j * (0.4 * depth - 0.855)
    half = np.degrees(np.arccos(np.abs(line) / 0.86))
    thigh = np.angle(line, deg=True) + 90 + half
    for name, true in {"knee": 2 * half, "hip": thigh, "thigh": thigh, "elbow": 90}.items():
        assert found[f"left_{name}"] == pytest.approx(true, abs=0.5)
    for name in ("left_knee_valgus", "right_hip_abduction", "trunk_side_lean"):
        assert (name in found) == (yaw in (45, 90, 250))
        assert found.get(name, 0) == pytest.approx(0, abs=0.1)


@pytest.mark.parametrize("yaw", [50, 90, 270])
@pytest.mark.parametrize(("moved", "still"), [("", "_abduction"), ("_abduction", "")])
def test_an_arm_raised_overhead_one_way_is_not_raised_the_other(moved, still, yaw):
    times = clock(2)
    raised = np.radians(85 * times)
    way = [0, 0, 1] if moved else [1, 0, 0]
    arm = np.outer(np.sin(raised), way) - np.outer(np.cos(raised), [0, 1, 0])
    found = angles(body_of(times, filmed(turned(with_the_right_arm(times, arm), yaw), deep=True)))
    assert found[f"right_shoulder{moved}"] == pytest.approx(85 * times, abs=0.1)
    assert found[f"right_shoulder{still}"] == pytest.approx(0, abs=0.1)


def test_from_the_side_an_arm_that_went_overhead_sideways_does_not_read_as_hanging():
    times = clock(2)
    raised = np.radians(88 * times)
    arm = np.column_stack([0.1 * np.sin(raised), -np.cos(raised), np.sin(raised)])
    found = angles(body_of(times, filmed(with_the_right_arm(times, arm), deep=True)))
    assert found["right_shoulder"][[0, -1]] == pytest.approx([0, 180], abs=2)
    assert np.isnan(found["right_shoulder"][30])  # as it points at the camera


@pytest.mark.parametrize("hip_seen", [True, False])
def test_a_leg_drawn_upside_down_has_no_thigh_or_shank_angle(hip_seen):
    times = clock(2)
    points = squatting(0 * times)
    hip = joint(points, "right_hip")[20:30]
    for part in ("knee", "ankle", "heel", "big_toe"):
        joint(points, f"right_{part}")[20:30] = 2 * hip - joint(points, f"right_{part}")[20:30]
        joint(points, f"right_{part}")[20:30, 0] -= 0.2 * SCALE
    hip *= 1 if hip_seen else np.nan
    found = angles(body_of(times, points))
    assert np.isnan([found[f"right_{name}"][20:30] for name in ("thigh", "shank")]).all()
    assert not np.isnan([found["right_shank"][:15], found["left_thigh"][20:35]]).any()


def test_with_depth_a_knee_that_falls_inward_is_valgus_and_not_flexion():
    times = clock(0.5)
    metres = solid(squatting(0 * times - 0.0125))  # which straightens the legs
    joint(metres, "left_knee")[:, 2] += 0.43 * np.tan(np.radians(5))
    found = angles(body_of(times, filmed(turned(metres, 60), deep=True)))
    assert found["left_knee_valgus"] == pytest.approx(10, abs=0.1)
    assert found["left_knee"] == pytest.approx(0, abs=0.5)


def test_without_depth_an_oblique_squat_gives_no_valgus():
    times = clock(6)
    metres = solid(squatting(np.sin(np.pi * times / 2) ** 2))
    oblique, square = (examined(times, filmed(turned(metres, yaw))) for yaw in (60, 90))
    assert "left_knee_valgus" not in oblique.angles
    assert "read as valgus" in " ".join(oblique.notes)
    assert np.nanmax(np.abs(square.angles["left_knee_valgus"])) < 0.1


@pytest.mark.parametrize("deep", [False, True])
def test_an_arm_that_circles_has_a_continuous_angle(deep):
    times = clock(4)
    arm = np.column_stack([np.sin(np.pi * times), -np.cos(np.pi * times), 0 * times])
    found = examined(times, filmed(with_the_right_arm(times, arm), deep))
    assert found.angles["right_shoulder"] == pytest.approx(180 * times, abs=0.5)
    assert found.figures["right_shoulder_range_degrees"] >= 350


@pytest.mark.parametrize("deep", [False, True])
def test_a_flat_foot_reads_as_flat_though_its_heels_point_is_high(deep):
    times = clock(1)
    metres = solid(squatting(0 * times - 0.0125))
    for side in SIDES:
        joint(metres, f"{side}_heel")[:, 1] += 0.03  # which tips the sole by 8°
    assert examined(times, filmed(metres, deep)).angles["left_ankle"] == pytest.approx(0, abs=0.5)
    near = examined(times, filmed(metres, deep, distance=2.2)).angles  # the far foot seems raised
    assert near["left_ankle"] == pytest.approx(0, abs=1)


def test_a_range_keeps_each_strides_brief_peak_and_no_bad_frame():
    times = clock(8, 60)
    points = stepping(times)
    clean = examined(times, points).angles["left_ankle"]
    flick = np.radians(40) * np.exp(-(((times % 1 - 0.85) / 0.025) ** 2))
    joint(points, "left_big_toe")[:, 1] += 0.22 * SCALE * np.tan(flick)
    lowest = (clean - np.degrees(flick))[60:120].min()
    joint(points, "left_big_toe")[200:206, 1] += 0.5 * SCALE
    assert lowest < np.nanmin(clean) - 10
    figures = examined(times, points).figures
    assert figures["left_ankle_min_degrees"] == pytest.approx(lowest, abs=1)


def test_a_leg_at_the_pictures_edge_or_out_of_shape_has_no_angle():
    times = clock(2)
    points = squatting(0 * times)
    joint(points, "right_ankle")[20:30] = joint(points, "right_knee")[20:30] - [SCALE * 0.43, 0]
    beyond = points - [joint(points, "right_ankle")[20, 0], 0]
    knees = [
        examined(times, beyond, size=size).figures["right_knee_max_degrees"]
        for size in (None, (640, 480))
    ]
    assert knees == pytest.approx([96, 12], abs=1)
    joint(points, "right_ankle")[20:30, 0] -= SCALE * 0.3
    assert np.isnan(examined(times, points).angles["right_knee"][20:30]).all()


def test_a_joint_of_which_the_model_is_unsure_has_no_angle_whatever_its_scale_of_scores():
    times = clock(2)
    body, scores = body_of(times, stepping(times)), np.full((len(times), 23), 0.4)
    joint(scores, "left_wrist")[20:40] = 0.2
    found = examine(replace(body, scores=scores))
    assert np.flatnonzero(np.isnan(found.angles["left_elbow"])).tolist() == list(range(18, 42))
    assert not np.isnan(found.angles["left_shoulder"]).any()


def test_bones_lengths_mend_a_depth_that_is_too_shallow():
    times = clock(6)
    true = filmed(turned(solid(squatting(np.sin(np.pi * times / 2) ** 4)), 90), deep=True)
    shallow = true * [1, 1, 0.6]
    plain, mended = angles(body_of(times, shallow)), examined(times, shallow).angles
    truth = angles(body_of(times, true))["left_knee"].max()
    assert abs(mended["left_knee"].max() - truth) < 0.7 * abs(plain["left_knee"].max() - truth)


@pytest.mark.parametrize("roll", [5, -3])
def test_a_rolled_camera_is_levelled(roll):
    times = clock(4)
    found = examined(times, filmed(solid(stepping(times)), roll=roll))
    floor = np.nanmin(found.metres[..., 1], 1)
    assert np.abs(floor).max() < 0.01
    assert found.angles["trunk"] == pytest.approx(0, abs=0.3)
    assert f"slopes by {abs(roll)}°" in " ".join(found.notes)


def test_with_depth_the_metres_are_the_persons_own_and_their_feet_stay_put():
    times = clock(6)
    true = turned(solid(squatting(np.sin(np.pi * times / 2) ** 2)), 60)
    metres = examined(times, filmed(true, deep=True)).metres
    errors = metres - true
    assert np.abs(errors - errors[0, 0] * [1, 0, 1]).max() < 0.03
