"""The models that the appendix compares, as changes to an FMT config, and running one."""

from pathlib import Path

from mmengine.config import Config
from mmengine.runner import Runner

from sepose.experiments.shared.reports import save_json
from sepose.loading.data_paths import PHASES
from sepose.training.jobs import prepare_test, train


def on_every_dataset(**options: object) -> dict:
    return {
        f"{p}_dataloader.dataset.{key}": value for p in PHASES for key, value in options.items()
    }


def with_length(length: int) -> dict:
    return {"model.backbone.length": length, **on_every_dataset(length=length)}


_DIRECT = with_length(1) | {"model.backbone.transformer": None}
VARIANTS: dict[str, dict] = {
    "fmt": {},
    "shortcut": {"model.backbone.transformer.shortcut": True},
    "slice": {"model.backbone.transformer.readout": "slice"},
    "avg": {"model.backbone.transformer.readout": "avg"},
    "spatial": with_length(1),
    "direct": _DIRECT,
    "dual_branch": {
        **_DIRECT,
        "model.head.lifter.type": "DualBranchLifter",
        "model.head.loss_3d.norm": "l2",
        "model.head.loss_reconstruction": {"type": "HeatmapReconstructionLoss"},
    },
}


def train_and_test(cfg: Config) -> tuple[Runner, Runner, dict]:
    """The two runners, and the best checkpoint's metrics, which `metrics.json` gets too."""
    trainer = train(cfg.copy())
    tester = prepare_test(cfg, trainer.message_hub.get_info("best_ckpt"))
    metrics = tester.test()
    notes = tester.message_hub.get_info("metric_notes")
    save_json(metrics | notes, Path(cfg.work_dir, "metrics.json"))
    return trainer, tester, metrics
