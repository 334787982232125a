"""Training and testing a config, with its input checked first."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from mmengine.config import Config
from mmengine.device import get_device
from mmengine.hooks import Hook
from mmengine.runner import Runner

from sepose.compat import TORCH_FUSES_CPU_OPTIMIZERS, pointing_in_utf8
from sepose.engine.cpu import cpu_has_bfloat16, reuse_freed_memory
from sepose.engine.runner import SafeRunner, bare_model, latest_checkpoint
from sepose.engine.training_hooks import FiniteHook
from sepose.errors import BAD_CONFIG, InputError, blaming
from sepose.extras import require_extra
from sepose.files import remove_partial_files
from sepose.loading.checkpoints import guard_all_loading, local_checkpoint, read_checkpoint
from sepose.loading.configs import parts_of_type
from sepose.loading.data_paths import do_without_absent_files
from sepose.loading.model_checks import check_model, check_starting_weights
from sepose.motion.skeleton import Skeleton
from sepose.training.data_checks import check_data, skeleton_note
from sepose.training.label_checks import mend_labels, skeleton_of

_RUNS = itertools.count()


def train(cfg: Config, amp: bool = False, hooks: Sequence[Hook] = ()) -> Runner:
    """Train in `cfg.work_dir`, and return the finished runner."""
    notes = _use_mixed_precision(cfg) if amp else []
    if not TORCH_FUSES_CPU_OPTIMIZERS:
        cfg.optim_wrapper.get("optimizer", {}).pop("fused", None)
    saving = cfg.get("default_hooks", {}).get("checkpoint") or {}
    if saving.get("max_keep_ckpts") == 1:
        saving["max_keep_ckpts"] = 2
        notes.append("Keeping 2 checkpoints, since MMEngine deletes one before it writes the next.")
    if cfg.get("resume") and not cfg.get("load_from"):
        cfg.load_from = latest_checkpoint(cfg.work_dir)
    resumed = None
    if cfg.get("load_from"):
        cfg.load_from = str(local_checkpoint(cfg.load_from))
        if cfg.get("resume") and "optimizer" not in (resumed := read_checkpoint(cfg.load_from)):
            raise InputError(
                f"{cfg.load_from}: it holds no optimizer state, so training cannot resume from "
                "it. To start from its weights, use --cfg-options load_from=FILE"
            )
    runner = checked_runner(cfg, training_phases(cfg), notes)
    if resumed:
        runner.take_checkpoint(resumed)
        del resumed
    else:
        check_starting_weights(bare_model(runner), cfg.get("load_from"))
    with blaming(cfg.filename, "cannot build its optimizer", BAD_CONFIG):
        runner.optim_wrapper = runner.build_optim_wrapper(runner.optim_wrapper)
    for hook in (FiniteHook(), *hooks):
        runner.register_hook(hook)
    if runner.rank == 0:
        remove_partial_files(runner.work_dir, ".pth")
    with pointing_in_utf8():
        runner.train()
    return runner


def prepare_test(cfg: Config, checkpoint: str | Path) -> Runner:
    """A runner whose `test()` returns the metrics of `checkpoint`."""
    cfg.load_from, cfg.resume = str(local_checkpoint(checkpoint)), False
    saved = read_checkpoint(cfg.load_from)
    learnt = saved.get("meta", {}).get("dataset_meta") or {}
    runner = checked_runner(cfg, ["test"], [], skeleton_of(learnt))
    runner.take_checkpoint(saved)
    if note := skeleton_note(cfg.load_from, learnt, runner.test_dataloader.dataset):
        runner.logger.warning(note)
    return runner


def training_phases(cfg: Config) -> list[str]:
    return ["train", "val"] if cfg.get("val_cfg") is not None else ["train"]


def checked_runner(
    cfg: Config, phases: list[str], notes: list[str], learnt: Skeleton | None = None
) -> SafeRunner:
    """A runner whose data for `phases` has been checked. `learnt` is as for `mend_labels`."""
    pipelines = [cfg.get(f"{phase}_dataloader") for phase in phases]
    pipelines.append("train" in phases and cfg.get("custom_hooks"))  # some switch to another
    if parts_of_type(pipelines, ["Albumentation"]):
        require_extra(cfg.filename, "albumentations", "albumentations")
    reuse_freed_memory()
    guard_all_loading()
    notes = notes + do_without_absent_files(cfg, phases)
    summaries, warnings = mend_labels(cfg, phases, Path(cfg.work_dir, "mended_labels"), learnt)
    for loader in (cfg.get(f"{phase}_dataloader") or {} for phase in phases):
        if not loader.get("num_workers"):  # torch refuses to keep no workers alive
            loader["persistent_workers"] = False
    # MMEngine names a run by its second, and runs of one name share their log and their history.
    if run := next(_RUNS):
        name = cfg.get("experiment_name") or Path(cfg.filename or "run").stem
        cfg.experiment_name = f"{name}_{run}"
    with blaming(cfg.filename, "cannot set up the run", BAD_CONFIG):
        runner = SafeRunner.from_cfg(cfg)
    check_model(bare_model(runner), cfg, phases)
    for summary in summaries:
        runner.logger.info(summary)
    for phase in phases:
        check_data(runner, phase)
    for note in notes + warnings:
        runner.logger.warning(note)
    return runner


def _use_mixed_precision(cfg: Config) -> list[str]:
    wrapper = cfg.optim_wrapper
    kind = wrapper.get("type", "OptimWrapper")
    if getattr(kind, "__name__", kind) not in ("OptimWrapper", "AmpOptimWrapper"):
        raise InputError(f"{cfg.filename}: --amp cannot replace its optimizer wrapper, {kind}")
    if (device := get_device()) not in ("cpu", "mps"):
        wrapper.type = "AmpOptimWrapper"
        wrapper.setdefault("loss_scale", "dynamic")
        return []
    for gpu_option in ("loss_scale", "dtype"):
        wrapper.pop(gpu_option, None)
    if device == "cpu" and cpu_has_bfloat16():
        wrapper.type = "CpuAmpOptimWrapper"
        return []
    wrapper.type = "OptimWrapper"
    cause = (
        "This CPU has no bfloat16 instructions"
        if device == "cpu"
        else "MMEngine cannot use it on MPS"
    )
    return [f"--amp is ignored, and training is in float32. {cause}."]
