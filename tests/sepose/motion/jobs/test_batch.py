import csv
import json
import subprocess
import sys

import numpy as np
import pytest

from sepose import Predictor
from sepose.cli import main
from sepose.motion.jobs.batch import inputs_in
from sepose.motion.media.images import write_image
from sepose.motion.results.folder import claiming
from sepose.motion.results.trust import write_trust
from tests.sepose.motion.jobs.clips import encode

pytestmark = pytest.mark.filterwarnings("ignore:.* export")
GREYS = [np.full((48, 64, 3), level, np.uint8) for level in (40, 80, 120)]
QUICK = ("--box", 10, 10, 50, 40, "--no-steady")


class Stand:
    """A pose model whose score is the frame's brightness, and which can be interrupted."""

    calls, stop_at = 0, None

    def __call__(self, image, boxes):
        self.calls += 1
        if self.calls == self.stop_at:
            raise KeyboardInterrupt
        return np.array([[[10, 10, image.mean()], [50, 40, 1]]] * len(boxes))


@pytest.fixture
def model(monkeypatch):
    model = Stand()
    predictor = Predictor(model, joints=["nose", "neck"], steady=False)
    monkeypatch.setattr("sepose.cli.predict._predictor", lambda options: predictor)
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda _, path: path.touch())
    return model


def sepose(*arguments):
    main(list(map(str, arguments)))


def predict(source, output, *flags):
    sepose("predict", source, "-o", output, *QUICK, *flags)


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def listing(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def places(source, *options):
    found = inputs_in(source, source / "out", *options).items()
    return {str(a.relative_to(source)): str(b.relative_to(source / "out")) for a, b in found}


@pytest.mark.filterwarnings("error")
def test_subfolders_are_searched_and_no_two_clips_share_a_folder(tmp_path):
    expected = {
        "a.mov": "a_mov",
        "a.mp4": "a.mp4",
        "a_mp4.avi": "a_mp4.avi",
        "ann.mp4": "ann_mp4",
        "ann/jump.mp4": "ann/jump",
        "bo/day 2/jump.MOV": "bo/day 2/jump",
    }
    touch(tmp_path, *expected, ".trash/old.mp4", "out/analysis/index.html")
    touch(tmp_path / "bo", "run.json", "overlay.mp4", "trajectories/person_0.png")
    (tmp_path / "ann/loop").symlink_to(tmp_path)
    assert places(tmp_path) == expected


def test_numbered_images_are_one_clip_with_fps(model, tmp_path):
    (frames := tmp_path / "in/take").mkdir(parents=True)
    for number, image in enumerate(GREYS, 9):
        write_image(frames / f"frame_{number}.png", image)
    with pytest.warns(UserWarning, match="give their rate with --fps"):
        assert list(places(frames).values()) == ["frame_9", "frame_10", "frame_11"]
    assert places(tmp_path / "in", True) == {"take": "take"}
    predict(frames, tmp_path / "out", "--fps", 50)
    with (tmp_path / "out/keypoints.csv").open() as file:
        rows = [(float(row["time"]), float(row["score"])) for row in csv.DictReader(file)]
    assert rows[::2] == [(0, 40), (0.02, 80), (0.04, 120)]
    (tmp_path / "out/overlay.mp4").unlink()
    sepose("refine", tmp_path / "out", "--overwrite")  # which has to find the frames again
    assert (tmp_path / "out/overlay.mp4").is_file()
    with pytest.raises(SystemExit, match="--fps is for a folder"):
        predict(frames / "frame_9.png", tmp_path / "other", "--fps", 50)


@pytest.mark.parametrize("stage", ["posing", "refining"])
def test_an_interrupted_batch_carries_on(stage, model, tmp_path, monkeypatch, capsys):
    (clips := tmp_path / "in").mkdir()
    for name in "ab":
        encode(clips / f"{name}.mp4", GREYS)
    out = tmp_path / "out"

    def stop_in_b(folder, trust):
        if "b" in folder.parts:
            raise KeyboardInterrupt
        write_trust(folder, trust)

    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="130"):
        patch.setattr(model, "stop_at", 5 if stage == "posing" else None)
        patch.setattr("sepose.motion.results.stored.write_trust", stop_in_b)
        predict(clips, out)
    touch(
        out / "b", ".overlay.77.partial.mp4", ".stage.77.partial/refined/keypoints.csv"
    )  # by a kill
    model.calls = 0
    predict(clips, out)
    assert model.calls == len(GREYS) * (stage == "posing")
    assert f"Kept {out / 'a'}" in capsys.readouterr().out
    assert listing(out / "b") == listing(out / "a")

    encode(clips / "b.mp4", GREYS[:2])
    with pytest.raises(SystemExit, match="2 of its 2 files failed"):
        predict(clips, out, "--start", 0.01)
    assert "made with another start" in capsys.readouterr().err
    with pytest.raises(SystemExit, match="1 of its 2 files failed"):
        predict(clips, out)
    assert "of another file than b.mp4 now is" in capsys.readouterr().err


def test_a_second_run_is_refused_until_the_first_has_ended(model, tmp_path):
    clip, out = encode(tmp_path / "a.mp4", GREYS), tmp_path / "out"
    predict(clip, out, "--no-overlay")
    hold = "import sys, filelock\nwith filelock.FileLock(sys.argv[1]): print(); input()"
    command = [sys.executable, "-uc", hold, out / ".sepose.lock"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        with pytest.raises(SystemExit, match="another run is writing in it"):
            predict(clip, out, "--overwrite")
        first.kill()
    with claiming(out), pytest.raises(SystemExit, match="another run is writing in it"):
        sepose("convert", out / "refined", "--export", "dlc")
    sepose("convert", out / "refined", "--export", "dlc")
    assert not list(out.rglob(".*"))


def test_overwriting_deletes_only_what_was_written(model, tmp_path):
    clip, out = encode(tmp_path / "a [1].mp4", GREYS), tmp_path / "out"
    flags = ("--no-overlay", "--overwrite")
    touch(out, "deeplabcut.csv")
    predict(clip, out, *flags, "--one-euro", 0.5, "--export", "openpose", "trc")
    assert (out / "deeplabcut.csv").exists()
    own = {
        *("trajectories/person_0 annotated.png", "trc/person_0_cleaned_px.trc"),
        *("openpose/a [1]_json/calibration.json", "openpose/a [1]_json/a [1]_000001 copy.json"),
        *("openpose/cam2_json/cam2_000000.json", "openpose/cam2_skeleton.toml"),
        *("one_euro_kept_1hz/keypoints.csv", "analysis/person_ann_m.trc", "refined/notes.txt"),
    }
    touch(out, *own)
    sepose("convert", out, "--export", "openpose", "trc", "--overwrite")
    sepose("refine", out, "--no-video", "--overwrite")
    predict(clip.rename(tmp_path / "b.mp4"), out, *flags, "--no-refine")
    written = {
        "keypoints.csv",
        "frames.csv",
        "run.json",
        "provenance.json",
        "trajectories/person_0.png",
    }
    assert listing(out) == own | written | {"corrections.txt", "deeplabcut.csv"}
    assert json.loads((out / "run.json").read_text())["rows"] == 6
