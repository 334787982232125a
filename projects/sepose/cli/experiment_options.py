"""The flags that `compare`, `robustness` and `paper` share."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mmengine.config import DictAction

from sepose.errors import InputError
from sepose.experiments.robustness.measuring import BoxSource
from sepose.experiments.shared.contenders import Entry, Setting


def add_setting(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--data-root", metavar="DIR", help="the data folder")
    add("--device", help="for testing (default: the GPU if there is one)")
    add("--cfg-options", nargs="+", action=DictAction, metavar="KEY=VALUE", help="for every config")


def add_models(parser: ArgumentParser, default_output: str, required: bool = True) -> None:
    add = parser.add_argument
    add(
        "--model",
        nargs=3,
        action="append",
        required=required,
        metavar=("NAME", "CONFIG", "CHECKPOINT"),
        help="repeat it for each model",
    )
    add("--dataset", metavar="CONFIG", help="use this config's test set, not the first model's")
    add_setting(parser)
    add(
        "-o",
        "--output",
        type=Path,
        default=default_output,
        metavar="DIR",
        help="default: %(default)s",
    )
    add("--overwrite", action="store_true", help="replace the results in DIR")


def add_people(parser: ArgumentParser) -> None:
    parser.add_argument("--people", type=int, metavar="N", help="measure EE on only N people")


def add_boxes(parser: ArgumentParser, default_detector: str) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--detector", help=f"detr, yolox or an mmdet config (default: {default_detector})"
    )
    ids = "COCO-format detections; for LSP and MPII, image_id is the number in the photo's name"
    source.add_argument("--boxes", type=Path, metavar="FILE", help=ids)
    add = parser.add_argument
    add("--detector-checkpoint", metavar="FILE", help="the detector's weights")
    add("--min-score", type=float, default=BoxSource.min_score, help="default: %(default)s")
    add("--cache-dir", type=Path, metavar="DIR", help="for detections (default: the user's cache)")


def entries(options: Namespace) -> list[Entry]:
    return [Entry(*model) for model in options.model or []]


def setting(options: Namespace) -> Setting:
    dataset = getattr(options, "dataset", None)
    return Setting(dataset, options.data_root, options.cfg_options or {}, options.device)


def boxes(options: Namespace, default_detector: str) -> BoxSource:
    if options.boxes and options.detector_checkpoint:
        raise InputError("--boxes takes the place of a detector, so drop --detector-checkpoint")
    return BoxSource(
        options.detector or default_detector,
        options.detector_checkpoint,
        options.boxes,
        options.min_score,
        options.cache_dir,
    )
