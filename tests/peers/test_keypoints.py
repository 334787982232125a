"""Sports2D, Pose2Sim and movement."""

import shutil

import cv2
import numpy as np
import pytest
import rtoml

from sepose.motion.media.encoder import video_writer
from sepose.motion.results.stored import Results
from sepose.motion.skeleton import ATHLETE, marker_names
from sepose.motion.track import FILLED, Table
from tests.sepose.motion.analysis.people import stepping
from tests.support import run

NUMBERS = np.arange(10, 40)  # as after --start
KNEE = ATHLETE.place("left_knee")


def exported(folder, points, kind, video="clip"):
    """One person, whose left knee is filled in one frame and has a failing score there."""
    poses, marks = np.insert(points, 2, 0.9, -1), np.zeros(points.shape[:2], np.uint8)
    poses[5, KNEE, 2], marks[5, KNEE] = 0.05, FILLED
    rows = np.arange(len(NUMBERS))
    table = Table(ATHLETE, NUMBERS, NUMBERS / 30, rows, 0 * rows, poses, marks)
    Results(table, folder, {"source": f"{video}.mp4", "joints": list(ATHLETE)}).write()
    run("convert", folder, "--export", kind)


def test_movement_finds_each_pose_in_its_frame(tmp_path):
    from movement.io.load_poses import from_dlc_file

    exported(tmp_path, points := stepping(NUMBERS / 30), "dlc")
    poses = from_dlc_file(tmp_path / "deeplabcut.csv", fps=30)
    knee = poses.position.where(poses.confidence > 0.6).sel(keypoints="left_knee").squeeze()
    assert np.isnan(knee[:10]).all()
    np.testing.assert_allclose(knee.sel(time=NUMBERS / 30), points[:, KNEE], atol=1e-3)


def test_sports2d_draws_the_skeleton_and_finds_the_knee(tmp_path, monkeypatch):
    from Sports2D import Sports2D, process

    exported(tmp_path, points := stepping(NUMBERS / 30), "trc")
    with video_writer(tmp_path / "clip.mp4", 30) as append:
        for _ in range(40):
            append(np.zeros((480, 640, 3), np.uint8))
    drawn, draw = [], process.draw_skel

    def draw_alone(image, *rest):
        drawn.append(draw(np.zeros_like(image), *rest))
        return image

    monkeypatch.setattr(process, "draw_skel", draw_alone)
    base = {"video_input": ["clip.mp4"], "load_trc_px": "trc/person_0_px.trc", "save_img": False}
    Sports2D.process(
        {
            "base": base | {"show_realtime_results": False},
            "pose": {"device": "cpu", "backend": "onnxruntime"},
            "px_to_meters_conversion": {"to_meters": False},
            "post-processing": dict.fromkeys(
                ("filter", "reject_outliers", "show_graphs", "save_graphs"), False
            ),
        }
    )
    last, pose = drawn[-1], points[-2].round().astype(int)  # it leaves out the last frame
    bones = np.zeros(last.shape[:2], np.uint8)
    middles = [pose[ATHLETE.places(*ends)].mean(0) for ends in [("left_hip", "right_hip")]]
    for start, end in (*pose[np.array(ATHLETE.links)], (middles[0], pose[12]), pose[[13, 14]]):
        cv2.line(bones, np.int32(start), np.int32(end), 1, 7)
    assert bones[last.any(-1)].all()
    for side, colour in (("left", (0, 255, 0)), ("right", (255, 128, 0))):
        x, y = pose[ATHLETE.places(f"{side}_knee", f"{side}_ankle")].mean(0).astype(int)
        assert (last[y - 2 : y + 3, x - 2 : x + 3] == colour).all(-1).any()

    lines = next(tmp_path.rglob("*angles_person00.mot")).read_text().split("endheader\n")[1]
    names, *rows = (line.split("\t") for line in lines.splitlines())
    thigh, shank = np.diff(
        points[-1, ATHLETE.places("left_hip", "left_knee", "left_ankle")], axis=0
    )
    knee = np.degrees(np.arccos(thigh @ shank / np.linalg.norm(thigh) / np.linalg.norm(shank)))
    assert float(rows[-1][names.index("left knee")]) == pytest.approx(knee, abs=0.1)


def test_pose2sim_triangulates_three_cameras(tmp_path):
    from Pose2Sim.common import read_trc
    from Pose2Sim.triangulation import triangulate_all

    world = np.random.default_rng(0).uniform(-0.5, 0.5, (23, 3)) + NUMBERS[:, None, None] / 100
    matrix, cameras = [[900.0, 0, 320], [0, 900, 240], [0, 0, 1]], {}
    for name, turn in (("cam1", 0.0), ("cam2", 0.8), ("cam3", -0.9)):
        placing = {"rotation": [0.0, turn, 0.0], "translation": [0.0, 0.0, 4.0]}
        lens = {"name": name, "size": [640.0, 480.0], "matrix": matrix, "distortions": [0.0] * 4}
        cameras[name] = lens | placing
        arrays = map(np.array, (*placing.values(), matrix))
        points = cv2.projectPoints(world.reshape(-1, 3), *arrays, None)[0].reshape(-1, 23, 2)
        exported(tmp_path / name, points, "openpose", name)
        shutil.copytree(tmp_path / name / f"openpose/{name}_json", f"pose/{name}_json")
    (tmp_path / "calibration").mkdir()
    rtoml.dump(cameras, tmp_path / "calibration/Calib.toml")
    (tmp_path / "Config.toml").touch()
    config = rtoml.load(tmp_path / "cam1/openpose/cam1_skeleton.toml")
    config["pose"]["pose_model"] = "CUSTOM"
    strict = {"make_c3d": False, "interpolation": "none", "fill_large_gaps_with": "nan"}
    triangulate_all(config | {"project": {"project_dir": str(tmp_path)}, "triangulation": strict})

    found, frames, _, markers, _ = read_trc(next(tmp_path.glob("pose-3d/*.trc")))
    assert frames.tolist() == NUMBERS.tolist()
    expected = world[:, [marker_names(ATHLETE).index(marker) for marker in markers]]
    # It writes Y up.
    np.testing.assert_allclose(found, expected[..., [1, 2, 0]].reshape(30, -1), atol=1e-4)
