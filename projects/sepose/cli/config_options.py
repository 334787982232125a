"""The flags that the commands on configs share: `train`, `test`, and the experiments."""

import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mmengine.config import Config, DictAction

from sepose.errors import InputError
from sepose.experiments.robustness.job import BoxSource
from sepose.experiments.shared.contenders import Entry, Setting
from sepose.loading.configs import read_config, work_dir
from sepose.loading.data_paths import move_data_root


def _add_overrides(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--data-root", metavar="DIR", help="the data folder, for every loader and evaluator")
    add("--cfg-options", nargs="+", action=DictAction, metavar="KEY=VALUE", help="config overrides")


def add_setting(parser: ArgumentParser) -> None:
    _add_overrides(parser)
    parser.add_argument("--device", help="for testing (default: the GPU if there is one)")


def add_models(parser: ArgumentParser, default_output: str, required: bool = True) -> None:
    add_entries(parser, "repeat it for each model", required)
    parser.add_argument(
        "--dataset", metavar="CONFIG", help="use this config's test set, not the first model's"
    )
    add_setting(parser)
    add_output(parser, default_output)


def add_entries(parser: ArgumentParser, about: str, required: bool = False) -> None:
    parts = ("NAME", "CONFIG", "CHECKPOINT")
    parser.add_argument(
        "--model", nargs=3, action="append", required=required, metavar=parts, help=about
    )


def add_output(parser: ArgumentParser, default_output: str) -> None:
    add = parser.add_argument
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


def add_run(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("config", help="a config file, or the name of a shipped one")
    _add_overrides(parser)
    add("--work-dir", metavar="DIR", help="for logs and checkpoints (default: work_dirs/CONFIG)")
    add("--check", action="store_true", help="only check the data, and picture a few labels")
    add("--show-dir", metavar="DIR", help="save pictures of the predictions here")
    add("--show", action="store_true", help="show the predictions in a window")
    add("--interval", type=int, default=1, metavar="N", help="picture every Nth person")
    add("--wait-time", type=float, default=1, metavar="SECONDS", help="for each shown picture")
    add("--launcher", choices=["none", "pytorch", "slurm", "mpi"], default="none")
    add("--local-rank", "--local_rank", type=int, default=0, help="set by the launcher")


def configure(options: Namespace) -> Config:
    """The config with the shared flags applied, apart from `--cfg-options`."""
    os.environ.setdefault("LOCAL_RANK", str(options.local_rank))
    has_screen = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if options.show and not has_screen:
        raise InputError("--show needs a screen, and there is none. Use --show-dir")
    cfg = read_config(options.config)
    # Left at 'none', torchrun's processes would each train alone, in the same folder.
    by_torchrun = options.launcher == "none" and "TORCHELASTIC_RUN_ID" in os.environ
    cfg.launcher = "pytorch" if by_torchrun else options.launcher
    cfg.work_dir = options.work_dir or work_dir(cfg)
    if options.data_root:
        move_data_root(cfg, options.data_root)
    if options.show or options.show_dir:
        enable_pictures(cfg, "visualization", options).out_dir = options.show_dir
    return cfg


def enable_pictures(cfg: Config, hook_name: str, options: Namespace) -> Config:
    """Switch on one of MMPose's drawing hooks, and return its config."""
    hook = cfg.get("default_hooks", {}).get(hook_name)
    if not hook:
        raise InputError(f"{cfg.filename}: default_hooks has no '{hook_name}' hook to draw with")
    hook.update(enable=True, show=options.show, interval=options.interval)
    if options.show:
        hook.wait_time = options.wait_time
    return hook
