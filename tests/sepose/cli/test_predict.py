import csv
import json
import resource

import av
import cv2
import numpy as np
import pytest
import torch
from mmpose.apis import inference_topdown
from PIL import Image

from sepose import InputError, Predictor, load_model
from sepose.cli import main
from sepose.loading.configs import aliased_config
from sepose.motion.inference.posing import BodyModel
from sepose.motion.media.footage import open_footage
from sepose.motion.media.images import write_image
from sepose.synthetic import walk
from sepose.synthetic.figure import walking
from tests.forking import forked
from tests.sepose.motion.jobs.clips import BOX, PHOTO, encode, panned
from tests.support import enliven, real_data, refusal, run

LIGHT = ("--model", "blaze")
FOLLOW = (*LIGHT, "--box", *BOX, "--min-score", 0)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return encode(tmp_path_factory.mktemp("in") / "ma vidéo.MOV", panned(12))


def rows_of(folder):
    with (folder / "keypoints.csv").open() as file:
        return list(csv.DictReader(file))


def positions(folder, joints=23):
    cells = [(row["x"] or "nan", row["y"] or "nan") for row in rows_of(folder)]
    return np.array(cells, float).reshape(-1, joints, 2)


def gap_to_mmpose(config, checkpoint, **options):
    stock = inference_topdown(load_model(config, checkpoint), PHOTO, [BOX])[0].pred_instances
    (frame,) = Predictor(config, checkpoint, min_score=-1, **options).stream([(0, PHOTO)], box=BOX)
    return np.nanmedian(np.abs(frame.people[0].keypoints - stock.keypoints[0]))


@pytest.mark.filterwarnings("ignore:.* export")
def test_a_video_gives_every_file_and_python_gives_the_same(clip, tmp_path, capsys):
    run("predict", clip, "-o", tmp_path, *FOLLOW, "--butterworth", 6, "--export", "trc", "dlc")
    assert "frames: 12, people: 1" in capsys.readouterr().out
    assert ",".join(rows_of(tmp_path)[0]) == "frame,time,person,keypoint,x,y,score,z"
    raw, joints = positions(tmp_path), [row["keypoint"] for row in rows_of(tmp_path)]
    assert np.nanmedian(raw[-1] - raw[0], 0) == pytest.approx([16.5, 0], abs=1.5)
    streamed = list(Predictor("blaze", min_score=0).stream(clip, box=BOX, one_euro=1))
    np.testing.assert_allclose([frame.people[0].keypoints for frame in streamed], raw, atol=1e-3)
    assert 0 < np.nanmedian(raw[-1, :, 0] - streamed[-1].people[0].filtered[:, 0]) < 8
    assert 0 < np.nanmedian(np.abs(positions(tmp_path / "butterworth_6hz") - raw)) < 1
    for name in ("trajectories/person_0.png", "trc/person_0_px.trc", "deeplabcut.csv"):
        assert (tmp_path / name).is_file()
        assert (tmp_path / "butterworth_6hz" / name).is_file()
    assert (tmp_path / "refined/trc/person_0_px.trc").is_file()
    with av.open(tmp_path / "overlay.mp4") as overlay:
        assert overlay.streams.video[0].codec_context.name == "h264"
        times = [frame.time for frame in overlay.decode()]
    assert times == pytest.approx(np.arange(12) / 30, abs=1e-4)
    record = json.loads((tmp_path / "run.json").read_text())
    assert (record["version"], record["frames"], record["complete"]) == (1, 12, True)
    assert record["checkpoint"].startswith("blaze.safetensors (")

    assert "earlier results" in refusal(main, "predict", clip, "-o", tmp_path, *FOLLOW)
    (tmp_path / "notes.txt").touch()
    part = ("--start", 0.1, "--end", 0.2, "--capture-fps", 240, "--no-overlay", "--overwrite")
    run("predict", clip, "-o", tmp_path, *FOLLOW, *part, "--no-refine", "--model", "starter")
    assert "no feet" in capsys.readouterr().out
    assert [row["keypoint"] for row in rows_of(tmp_path)[:14]] == joints[:14]
    kept = {
        "keypoints.csv",
        "frames.csv",
        "run.json",
        "trajectories",
        "notes.txt",
        "provenance.json",
        "corrections.txt",
    }
    assert {path.name for path in tmp_path.iterdir()} == kept
    moments = {int(row["frame"]): float(row["time"]) for row in rows_of(tmp_path)}
    assert moments == pytest.approx({n: n / 240 for n in (3, 4, 5)}, abs=1e-6)


def test_a_folder_goes_on_past_bad_files_and_turns_photos_upright(clip, tmp_path, capsys):
    inputs = tmp_path / "in"
    inputs.mkdir()
    (inputs / "a empty.mp4").touch()
    (inputs / "b text.mov").write_text("not a video\n" * 99)
    write_image(inputs / "photo.png", PHOTO)
    exif = Image.Exif()
    exif[0x0112] = 6
    sideways = Image.fromarray(np.rot90(PHOTO)[..., ::-1].copy())
    sideways.save(inputs / "photo.JPG", exif=exif, quality=100, subsampling=0)
    encode(inputs / "phone.mp4", [np.rot90(PHOTO)] * 2, rotation=-90)
    assert "2 of its 5 files failed" in refusal(main, "predict", inputs, "-o", tmp_path, *FOLLOW)
    errors = capsys.readouterr().err
    assert "a empty.mp4: the file is empty" in errors
    assert "b text.mov: not a video" in errors
    upright = positions(tmp_path / "photo_png")
    assert np.nanmedian(np.abs(positions(tmp_path / "photo_JPG") - upright)) < 0.5
    assert np.nanmedian(np.abs(positions(tmp_path / "phone") - upright)) < 2
    assert (tmp_path / "photo_png/overlay.jpg").is_file()


def test_ctrl_c_leaves_the_frames_so_far(clip, tmp_path, monkeypatch):
    pose, calls = BodyModel.sight, iter(range(99))

    def interrupted(*arguments):
        if next(calls) == 5:
            raise KeyboardInterrupt
        return pose(*arguments)

    monkeypatch.setattr(BodyModel, "sight", interrupted)
    with pytest.raises(SystemExit, match="130"):
        run("predict", clip, "-o", tmp_path, *FOLLOW, "--no-refine")
    assert 2 < len(positions(tmp_path)) < 12
    with pytest.warns(UserWarning, match="stopped before the end"):
        run("convert", tmp_path, "--export", "dlc")


def test_a_full_disk_leaves_whole_frames(clip, tmp_path, monkeypatch):
    # Or the limit would cut short the bytecode of a module that is first imported here.
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (6500, limits[1]))
    try:
        message = refusal(main, "predict", clip, "-o", tmp_path, *FOLLOW, "--no-overlay")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "keypoints.csv" in message
    assert 3 < len(positions(tmp_path)) < 12
    assert (tmp_path / "keypoints.csv").read_text().endswith("\n")


def test_memory_is_flat(tmp_path):
    for count in (15, 150):
        encode(tmp_path / f"{count}.mp4", [cv2.resize(PHOTO, (960, 540))] * count)
    script = """
import resource, sepose.cli
for count in (15, 150):
    flags = "--model blaze --box 300 90 700 480 --min-score 0"
    sepose.cli.main(f"predict {count}.mp4 -o {count} {flags}".split())
    print("peak", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
    # A new interpreter would not do: on Linux its peak starts at that of the process that ran it.
    printed = forked("-c", script, cwd=tmp_path).splitlines()
    short, long = (int(line[5:]) for line in printed if line.startswith("peak"))
    assert len(positions(tmp_path / "150")) == 150
    assert long < 1.1 * short


@pytest.mark.filterwarnings("error:.* export")
def test_the_halpe_alias_gives_feet_that_the_tools_know(clip, tmp_path):
    model = enliven(load_model(aliased_config("body26")))
    torch.save({"state_dict": model.state_dict()}, tmp_path / "local.pth")
    chosen = ("--model", "body26", "--checkpoint", tmp_path / "local.pth", "--end", 0.06)
    exports = ("--min-score=-1e9", "--export", "trc", "openpose")
    run("predict", clip, "-o", tmp_path, "--box", *BOX, *chosen, *exports)
    assert positions(tmp_path, 26).shape == (2, 26, 2)
    assert "\tLBigToe\t" in (tmp_path / "trc/person_0_px.trc").read_text()


@pytest.mark.parametrize("config", ["demo_stock", "demo_sepose"])
@pytest.mark.parametrize("runtime", ["torch", "onnxruntime", "openvino"])
def test_unsteadied_keypoints_are_mmposes(config, runtime, checkpoint):
    assert gap_to_mmpose(config, checkpoint, steady=False, runtime=runtime) < 1e-2


def test_bfloat16_and_steadying_leave_keypoints_near_mmposes():
    assert gap_to_mmpose("starter", "starter", steady=False, runtime="openvino-bfloat16") < 0.5
    assert gap_to_mmpose("starter", "starter") < 1.5  # half a heatmap cell


def test_a_scene_with_nobody_gives_no_people(tmp_path):
    backdrop = cv2.GaussianBlur(PHOTO[:24].repeat(8, 0), (0, 0), 3)
    with pytest.warns(UserWarning, match="nobody was found"):
        run("predict", encode(tmp_path / "a.mp4", [backdrop] * 3), "-o", tmp_path, *LIGHT)
    assert rows_of(tmp_path) == []
    assert len((tmp_path / "frames.csv").read_text().splitlines()) == 4


def test_real_people_keep_their_numbers_and_go_at_a_cut():
    frames = open_footage(real_data("video") / "lab_two_people.mp4", end=0.1).frames
    images = [frame.image for frame in frames]
    pairs = [(n / 60, image) for n, image in enumerate([*images, np.full_like(images[0], 128)])]
    *before, after = (sorted(frame.people) for frame in Predictor("blaze").stream(pairs))
    assert all(people[:2] == [0, 1] for people in before)
    assert after == []


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--box", 9, 9, 5, 50], "X1 < X2"),
        (["--box", 900, 9, 950, 50], "outside the frame"),
        ([*FOLLOW, "--person", 1], "--person cannot be 1"),
        ([*FOLLOW, "--detector", "yolox"], "uses no detector"),
        (["--butterworth", 1e-9], "at least 0.01"),
        (["--start", 2, "--end", 1], "before --end"),
        ([*FOLLOW, "--start", 60], "no frame between"),
        (["--butterworth", 20], "half the frame rate"),
        (["--model", "demo_stock"], "name its weights with --checkpoint"),
        (["--model", "rtmo"], "not a top-down model"),
    ],
)
def test_bad_flags_are_explained_and_nothing_is_written(flags, cause, clip, tmp_path):
    assert cause in refusal(main, "predict", clip, "-o", tmp_path / "out", *LIGHT, *flags)
    assert not (tmp_path / "out").exists()


def test_a_cameras_frames_are_checked():
    predictor = Predictor("blaze")
    for frames, cause in (
        ([PHOTO], "pairs"),
        ([(0, PHOTO / 255)], "8-bit"),
        ([(1, PHOTO)] * 2, "after"),
    ):
        with pytest.raises(InputError, match=cause):
            list(predictor.stream(frames, box=BOX))


def test_the_demos_walk_is_followed_and_analysed(tmp_path, monkeypatch):
    monkeypatch.setattr(walk, "FRAMES", 60)
    run("demo", "--video", "--work-dir", tmp_path)
    joints = [row["keypoint"] for row in rows_of(tmp_path / "walk")[:23]]
    legs = [f"{side}_{part}" for part in ("hip", "knee", "ankle") for side in ("left", "right")]
    found = positions(tmp_path / "walk/refined")[:, list(map(joints.index, legs))]
    truth = np.array([walk.CAMERA.project(walking(n / 30).points(legs)) for n in range(60)])
    assert np.median(np.linalg.norm(found - truth, axis=-1)) < 10
    lead, true_lead = (points[:, -2, 0] - points[:, -1, 0] for points in (found, truth))
    assert abs(np.corrcoef(lead, true_lead)[0, 1]) > 0.9  # the leading leg alternates
    assert (tmp_path / "walk/analysis/report.html").is_file()
