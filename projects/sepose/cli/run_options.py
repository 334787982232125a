"""The flags that `train` and `test` share."""

import os
import sys
from argparse import ArgumentParser, Namespace

from mmengine.config import Config, DictAction

from sepose.errors import InputError
from sepose.loading.configs import read_config, work_dir
from sepose.loading.data_paths import move_data_root


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("config", help="a config file, or the name of a shipped one")
    add("--data-root", metavar="DIR", help="the data folder, for every loader and evaluator")
    add("--work-dir", metavar="DIR", help="for logs and checkpoints (default: work_dirs/CONFIG)")
    add("--cfg-options", nargs="+", action=DictAction, metavar="KEY=VALUE", help="config overrides")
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
