"""From a video to the files of its 3D poses."""

import csv
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from mmpose.registry import DATASETS
from tqdm import tqdm

from egostan.video.overlay import beside_skeleton
from egostan.video.streaming import PoseStream
from sepose import load_model
from sepose.files import replacing
from sepose.media.reading import open_footage
from sepose.media.writing import video_writer
from sepose.results.claiming import claiming
from sepose.results.folder import RECORD, earlier_results, write_record
from sepose.results.trc import trc_writer

OUTPUTS = ("poses.csv", "poses.trc", "poses.mp4", RECORD)


def predict_footage(
    config: str,
    checkpoint: str,
    source: Path,
    folder: Path,
    folder_fps: float = 30.0,
    device: str | None = None,
    overwrite: bool = False,
) -> int:
    """Write `OUTPUTS` in `folder`, and return the number of frames."""
    with claiming(folder):
        earlier_results(folder, OUTPUTS, overwrite)
        return _write(config, checkpoint, source, folder, folder_fps, device)


def _write(
    config: str, checkpoint: str, source: Path, folder: Path, folder_fps: float, device: str | None
) -> int:
    table, trc, video, _ = (folder / name for name in OUTPUTS)
    footage = open_footage(source, folder_fps)
    model = load_model(config, checkpoint, device)
    stream = PoseStream(model, str(source), checkpoint)
    joints = list(model.dataset_meta["keypoint_id2name"].values())
    to_upright = np.array(DATASETS.get(model.cfg.test_dataloader.dataset.type).UPRIGHT)

    count = 0
    with ExitStack() as files:
        partial_table = files.enter_context(replacing(table))
        rows = csv.writer(
            files.enter_context(partial_table.open("w", encoding="utf-8", newline=""))
        )
        add_markers = files.enter_context(trc_writer(trc, joints, footage.fps))
        partial_video = files.enter_context(replacing(video))
        add_picture = files.enter_context(video_writer(partial_video, footage.fps))
        rows.writerow(["frame", "time", "keypoint", "x", "y", "z"])
        for _, time, image in tqdm(footage.frames, source.name, footage.count, unit="frame"):
            pose = stream(image)
            for joint, position in zip(joints, pose, strict=True):
                rows.writerow(
                    [count, f"{time:.6f}", joint, *(f"{value:.6f}" for value in position)]
                )
            upright = pose @ to_upright.T
            add_markers(time, upright)
            add_picture(beside_skeleton(image, upright, model.dataset_meta))
            count += 1
    facts = {"config": config, "checkpoint": checkpoint, "source": str(source), "fps": footage.fps}
    write_record(folder, {**facts, "frames": count})
    return count
