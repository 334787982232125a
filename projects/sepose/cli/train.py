"""Train a model."""

from argparse import ArgumentParser, Namespace

from sepose.cli import config_options
from sepose.engine.runner import latest_checkpoint
from sepose.loading.configs import apply_overrides
from sepose.training.data_checks import draw_people
from sepose.training.jobs import checked_runner, train, training_phases


def add_arguments(parser: ArgumentParser) -> None:
    config_options.add_run(parser)
    add = parser.add_argument
    add("--resume", nargs="?", const="auto", metavar="CHECKPOINT", help="default: the latest")
    add("--amp", action="store_true", help="mixed precision: bfloat16 on a CPU that has it")
    add("--no-validate", action="store_true", help="skip validation")
    add("--auto-scale-lr", action="store_true", help="scale the learning rate to the batch size")


def run(options: Namespace) -> None:
    cfg = config_options.configure(options)
    if options.no_validate:
        cfg.val_cfg = cfg.val_dataloader = cfg.val_evaluator = None
    if options.auto_scale_lr:
        cfg.merge_from_dict({"auto_scale_lr.enable": True})
    apply_overrides(cfg, options.cfg_options)
    # With nothing to resume, the run starts as it would without the flag, from any `load_from`.
    if source := latest_checkpoint(cfg.work_dir) if options.resume == "auto" else options.resume:
        cfg.resume, cfg.load_from = True, source
    if "preprocess_cfg" in cfg:  # where older MMPose configs keep it
        cfg.model.setdefault("data_preprocessor", cfg.preprocess_cfg)
    if options.check:
        runner = checked_runner(cfg, training_phases(cfg), [])
        for phase in training_phases(cfg):
            print(draw_people(runner, phase))
    else:
        train(cfg, options.amp)
