"""From a video to the files of its 3D poses."""

import csv
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np
from mmpose.registry import DATASETS
from tqdm import tqdm

from egostan.video.overlay import beside_skeleton
from egostan.video.own_camera import AHEAD, TrainingView, read_calibration
from egostan.video.streaming import PoseStream
from sepose import load_model
from sepose.errors import InputError
from sepose.files import replacing, require_free
from sepose.motion.media.encoder import video_writer
from sepose.motion.media.footage import images_in, open_footage
from sepose.motion.media.frames import Footage
from sepose.motion.media.images import read_photo
from sepose.motion.results.folder import RECORD, claiming, write_record
from sepose.motion.results.trc import trc_writer

OUTPUTS = ("poses.csv", "poses.trc", "poses.mp4", RECORD)


class OwnCamera(NamedTuple):
    """A head-mounted camera that is not the model's. `ahead` is one of `AHEAD`'s keys."""

    calibration: Path
    ahead: str


def predict_footage(
    config: str,
    checkpoint: str,
    source: Path,
    folder: Path,
    folder_fps: float = 30.0,
    device: str | None = None,
    overwrite: bool = False,
    camera: OwnCamera | None = None,
) -> int:
    """Write `OUTPUTS` in `folder`, and return the number of frames."""
    with claiming(folder):
        for name in OUTPUTS:
            require_free(folder / name, overwrite)
        return _write(config, checkpoint, source, folder, folder_fps, device, camera)


def _write(
    config: str,
    checkpoint: str,
    source: Path,
    folder: Path,
    folder_fps: float,
    device: str | None,
    camera: OwnCamera | None,
) -> int:
    table, trc, video, _ = (folder / name for name in OUTPUTS)
    footage = open_footage(source, folder_fps)
    model = load_model(config, checkpoint, device)
    stream = PoseStream(model, name=checkpoint)
    joints = list(model.dataset_meta["keypoint_id2name"].values())
    dataset = DATASETS.get(model.cfg.test_dataloader.dataset.type)
    to_upright, view = np.array(dataset.UPRIGHT), None
    if camera:
        if dataset.CAMERA is None:
            raise InputError(f"{config}: --camera needs a model of a head-mounted camera")
        lens, ahead = read_calibration(camera.calibration), AHEAD[camera.ahead]
        view = TrainingView(lens, ahead, dataset.CAMERA, dataset.UPRIGHT[0])

    count = 0
    with ExitStack() as files:
        partial_table = files.enter_context(replacing(table))
        rows = csv.writer(
            files.enter_context(partial_table.open("w", encoding="utf-8", newline=""))
        )
        add_markers = files.enter_context(trc_writer(trc, joints, footage.fps))
        partial_video = files.enter_context(replacing(video))
        add_picture = files.enter_context(video_writer(partial_video, footage.fps))
        rows.writerow(["frame", "time", "keypoint", "x", "y", "z", "x_px", "y_px", "score"])
        frames = _named_frames(source, footage)
        for name, time, image in tqdm(frames, source.name, footage.count, unit="frame"):
            pose, keypoints = stream.with_keypoints(
                view.frame(image, name) if view else image, name
            )
            upright = pose @ to_upright.T
            if view:
                pose, keypoints[:, :2] = pose @ view.turn.T, view.keypoints(keypoints[:, :2], image)
            for joint, values in zip(joints, np.hstack([pose, keypoints]), strict=True):
                cells = ("" if np.isnan(value) else f"{value:.6f}" for value in values)
                rows.writerow([count, f"{time:.6f}", joint, *cells])
            add_markers(time, upright)
            add_picture(beside_skeleton(image, keypoints[:, :2], upright, model.dataset_meta))
            count += 1
    facts = {"config": config, "checkpoint": checkpoint, "source": str(source), "fps": footage.fps}
    write_record(folder, {**facts, "frames": count, "camera": camera and camera._asdict()})
    return count


def _named_frames(source: Path, footage: Footage) -> Iterator[tuple[str, float, np.ndarray]]:
    if not source.is_dir():
        return ((str(source), time, image) for _, time, image in footage.frames)
    # As they are stored: fitting a frame to the first one's shape would hide that its lens differs.
    files = enumerate(images_in(source))
    return ((str(file), number / footage.fps, read_photo(file)) for number, file in files)
