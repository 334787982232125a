"""MMEngine's runner, with checkpoints that survive a kill, and with processes on a CPU."""

import os
from pathlib import Path
from typing import Any

import torch
from mmengine.device import get_device
from mmengine.dist import is_main_process
from mmengine.logging import MMLogger
from mmengine.model import MMDistributedDataParallel, is_model_wrapper, revert_sync_batchnorm
from mmengine.runner import Runner
from torch import nn

from sepose.compat import launching_without_cuda
from sepose.files import replacing
from sepose.loading.checkpoints import set_all_weights

_OWN_HOOKS = ("runtime_info", "timer", "sampler_seed", "logger", "param_scheduler", "checkpoint")


class SafeRunner(Runner):
    """Any file that has a checkpoint's name holds all of that checkpoint."""

    _taken: dict | None = None

    def take_checkpoint(self, checkpoint: dict) -> None:
        """Check `load_from`, which has been read already, and keep it until the run loads it."""
        set_all_weights(bare_model(self), checkpoint, self.cfg.load_from)
        checkpoint.get("meta", {}).pop("config", None)  # `resume` would run it as Python
        self._taken = checkpoint

    def load_checkpoint(self, filename: str, *args: Any, **options: Any) -> dict:
        if self._taken is None or filename != self.cfg.load_from:
            return super().load_checkpoint(filename, *args, **options)
        checkpoint, self._taken, self._has_loaded = self._taken, None, True
        self.call_hook("after_load_checkpoint", checkpoint=checkpoint)  # EMA's swaps its weights
        set_all_weights(bare_model(self), checkpoint, filename)
        self.logger.info(f"Load checkpoint from {filename}")
        return checkpoint

    def build_logger(self, *args: Any, **options: Any) -> MMLogger:
        # The locale's encoding may not spell a path. With no size, this handler never rotates.
        log = {"type": "RotatingFileHandler", "encoding": "utf-8"}
        return super().build_logger(*args, file_handler_cfg=log, **options)

    def register_default_hooks(self, hooks: dict | None = None) -> None:
        # MMEngine lets None switch off only its own.
        wanted = {name: hook for name, hook in (hooks or {}).items() if hook or name in _OWN_HOOKS}
        super().register_default_hooks(wanted)

    def save_checkpoint(self, out_dir: str, filename: str, *args: Any, **options: Any) -> None:
        if not is_main_process() or "://" in str(out_dir):  # an object store writes all or nothing
            super().save_checkpoint(out_dir, filename, *args, **options)
            return
        with replacing(Path(out_dir, filename)) as partial:
            super().save_checkpoint(str(partial.parent), partial.name, *args, **options)
            with partial.open("r+b") as file:
                os.fsync(file)

    def setup_env(self, env_cfg: dict) -> None:
        if get_device() != "cpu":
            super().setup_env(env_cfg)
            return
        gloo = {**env_cfg.get("dist_cfg", {}), "backend": "gloo"}
        with launching_without_cuda():
            super().setup_env({**env_cfg, "dist_cfg": gloo})

    def wrap_model(self, model_wrapper_cfg: dict | None, model: nn.Module) -> nn.Module:
        if not self.distributed or get_device() != "cpu" or model_wrapper_cfg is not None:
            return super().wrap_model(model_wrapper_cfg, model)
        # MMEngine's own wrapping names a GPU, and SyncBN needs one.
        return MMDistributedDataParallel(
            module=revert_sync_batchnorm(model),
            broadcast_buffers=False,
            find_unused_parameters=self.cfg.get("find_unused_parameters", False),
        )

    def test(self) -> dict:
        self._maybe_compile("test_step")
        return super().test()

    def _maybe_compile(self, target: str) -> None:
        # MMEngine compiles the whole step, whose copying of data samples the tracer cannot follow.
        options = self.cfg.get("compile")
        options = {} if options is True else options
        if isinstance(options, dict):
            for part in map(bare_model(self)._modules.get, ("backbone", "neck", "head")):
                if part is not None:
                    part.forward = torch.compile(part.forward, **options)


def bare_model(runner: Runner) -> Any:
    """The runner's pose estimator itself, without any distributed wrapper."""
    return runner.model.module if is_model_wrapper(runner.model) else runner.model


def latest_checkpoint(work_dir: str | Path) -> str | None:
    """What MMEngine's `last_checkpoint` names, or the newest one, if a kill has spoilt that."""
    pointer = Path(work_dir, "last_checkpoint")
    named = pointer.read_text("utf-8", "replace").strip() if pointer.is_file() else ""
    if "://" in named:
        return named
    for path in (Path(work_dir, Path(named).name), Path(named)):  # the folder may be a copy
        if path.is_file():
            return str(path)
    saved = [*Path(work_dir).glob("epoch_*.pth"), *Path(work_dir).glob("iter_*.pth")]
    return str(max(saved, key=os.path.getmtime)) if saved else None
