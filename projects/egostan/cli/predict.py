"""Write the 3D pose and 2D keypoints of every frame, as CSV and TRC, with a video."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from egostan.video.own_camera import AHEAD
from egostan.video.predict import OwnCamera, predict_footage
from sepose.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("config", help="a config file, or the name of a shipped one")
    add("checkpoint")
    add(
        "source",
        type=Path,
        help="a video, or a folder of frames. For a Human3.6M model, the whole frame is the box",
    )
    add("-o", "--out", type=Path, metavar="DIR", help="default: work_dirs/predict/SOURCE")
    add("--fps", type=float, default=30.0, help="of a folder of frames (default: 30)")
    add(
        "--camera",
        type=Path,
        metavar="FILE",
        help="the JSON calibration of your own fisheye camera: OpenCV's image_width, image_height, "
        "camera_matrix and four distortion_coefficients, or Scaramuzza's size, intrinsic and "
        "polynomialW2C, as in Mo2Cap2",
    )
    add("--ahead", choices=AHEAD, help="with --camera, where the wearer faces in its picture")
    add("--device", help="such as cpu or cuda:0 (default: the GPU if there is one)")
    add("--overwrite", action="store_true", help="replace earlier results")


def run(options: Namespace) -> None:
    if not 0.01 <= options.fps <= 10_000:
        raise InputError(f"--fps must be between 0.01 and 10000, not {options.fps}")
    if (options.camera is None) != (options.ahead is None):
        raise InputError(
            "--camera and --ahead go together. Pass --ahead up if the wearer's chest is at the "
            "bottom of the picture, and their toes point to its top"
        )
    folder = options.out or Path("work_dirs/predict", options.source.resolve().stem)
    frames = predict_footage(
        options.config,
        options.checkpoint,
        options.source,
        folder,
        options.fps,
        options.device,
        options.overwrite,
        OwnCamera(options.camera, options.ahead) if options.camera else None,
    )
    print(f"Wrote the poses of {frames} frames to {folder}")
