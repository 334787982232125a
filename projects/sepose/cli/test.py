"""Test a checkpoint: accuracy and, on request, the Equivariance Error."""

from argparse import ArgumentParser, Namespace
from numbers import Real
from pathlib import Path

import mmengine
import numpy as np
from mmengine.config import Config
from mmengine.dist import is_main_process
from mmengine.evaluator import DumpResults

from sepose.cli import config_options
from sepose.errors import InputError
from sepose.files import replacing
from sepose.loading.configs import apply_overrides, as_list, parts_of_type
from sepose.training.data_checks import draw_people
from sepose.training.jobs import prepare_test

_PICKLE = (".pkl", ".pickle")


def add_arguments(parser: ArgumentParser) -> None:
    config_options.add_run(parser)
    add = parser.add_argument
    add("checkpoint", help="a checkpoint file or URL")
    add("--ee", action="store_true", help="also measure EE, in its default modes")
    add("--out", metavar="FILE", help="save the metrics as .json, .yaml or .pkl")
    add("--dump", metavar="FILE", help="save the predictions as .pkl")
    add("--badcase", action="store_true", help="picture the worst predictions")


def run(options: Namespace) -> None:
    _check_output("--out", options.out, (".json", ".yaml", ".yml", *_PICKLE))
    _check_output("--dump", options.dump, _PICKLE)
    cfg = config_options.configure(options)
    if options.ee and not _measures_ee(cfg):
        cfg.setdefault("default_hooks", {})
        cfg.default_hooks["equivariance"] = {"type": "EquivarianceHook"}
    apply_overrides(cfg, options.cfg_options)
    if options.ee and not _measures_ee(cfg):
        raise InputError("--ee needs the EquivarianceHook, which --cfg-options switches off")
    if options.badcase:
        _enable_badcase(cfg, options)
    runner = prepare_test(cfg, options.checkpoint)
    if options.check:
        print(draw_people(runner, "test"))
        return
    if options.dump:
        runner.test_evaluator.metrics.append(DumpResults(options.dump))
    metrics = {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in runner.test().items()
    }
    if is_main_process():
        width = max(map(len, metrics), default=0)
        for name, value in metrics.items():
            print(
                f"{name:<{width}}  {value:.6g}" if isinstance(value, Real) else f"{name}  {value}"
            )
        if options.out:
            with replacing(options.out) as partial:
                mmengine.dump(metrics | runner.message_hub.get_info("metric_notes", {}), partial)


def _measures_ee(cfg: Config) -> bool:
    hooks = [cfg.get("default_hooks"), cfg.get("custom_hooks")]
    return bool(parts_of_type(hooks, ["EquivarianceHook"]))


def _check_output(flag: str, path: str | None, suffixes: tuple[str, ...]) -> None:
    if path is None:
        return
    if Path(path).suffix not in suffixes or Path(path).is_dir():
        raise InputError(f"{path}: {flag} takes a file that ends in {' or '.join(suffixes)}")
    Path(path).parent.mkdir(parents=True, exist_ok=True)


def _enable_badcase(cfg: Config, options: Namespace) -> None:
    hook = config_options.enable_pictures(cfg, "badcase", options)
    by_loss = hook.get("metric_type", "loss") == "loss"
    default = cfg.model.head.get("loss") if by_loss else as_list(cfg.test_evaluator)[0]
    hook.metric = hook.get("metric") or default
    if not hook.metric:
        raise InputError(f"{cfg.filename}: its head has no `loss` by which --badcase could judge")
    if options.show:  # the window is for the bad cases alone
        cfg.default_hooks.visualization.update(show=False, enable=bool(options.show_dir))
