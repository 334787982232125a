"""Train a small Ego-STAN on rendered fisheye sequences, through the real reader."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from egostan.datasets.windows import FrameWindowDataset
from egostan.synthetic.headset import FPS
from egostan.synthetic.xregopose import write_xregopose
from egostan.video.predict import predict_footage
from sepose.experiments.paper.seeds import require_seeds
from sepose.files import replacing
from sepose.loading.configs import read_config
from sepose.loading.data_paths import move_data_root
from sepose.training.jobs import prepare_test, train

CHARACTERS = {"TrainSet": 900, "ValSet": 20, "TestSet": 80}
FRAMES = 14
_LOADERS = ("train_dataloader", "val_dataloader", "test_dataloader")
VARIANTS: dict[str, dict] = {
    "fmt": {},
    "shortcut": {"model.backbone.transformer.shortcut": True},
    "slice": {"model.backbone.transformer.readout": "slice"},
    "avg": {"model.backbone.transformer.readout": "avg"},
    "spatial": {"model.backbone.length": 1, **{f"{name}.dataset.length": 1 for name in _LOADERS}},
}


def run_demo(
    folder: Path,
    variants: Sequence[str] = ("fmt",),
    characters: Mapping[str, int] = CHARACTERS,
    overrides: Mapping | None = None,
    seeds: Sequence[int] = (),
) -> Iterator[tuple[str, float, float]]:
    """Yield each run's folder name, its test MPJPE, and that of always answering the mean pose."""
    require_seeds(seeds)
    runs = {
        f"{variant}_{seed}": VARIANTS[variant] | {"randomness.seed": seed}
        for variant, seed in product(variants, seeds)
    } or {variant: VARIANTS[variant] for variant in variants}
    write_xregopose(folder / "data", characters, FRAMES)
    for name, settings in runs.items():
        cfg, work = read_config("egostan_demo"), folder / name
        cfg.merge_from_dict({"work_dir": str(work), **settings, **(overrides or {})})
        move_data_root(cfg, folder / "data")
        for loader in _LOADERS:
            cfg[loader].dataset.cache_dir = str(folder / "index")
        trained = train(cfg.copy())
        checkpoint = trained.message_hub.get_info("best_ckpt")
        tester = prepare_test(cfg, checkpoint)
        metrics = tester.test()
        with replacing(work / "metrics.json") as partial:
            partial.write_text(json.dumps(metrics, indent=2))
        training, testing = _poses(trained.train_dataloader.dataset), tester.test_dataloader.dataset
        baseline = 1000 * np.linalg.norm(_poses(testing) - training.mean(0), axis=-1).mean()
        config, clip = str(work / "egostan_demo.py"), testing.sequences[0].source
        predict_footage(config, checkpoint, clip, work / "prediction", FPS, overwrite=True)
        yield name, metrics["MPJPE"], float(baseline)


def _poses(dataset: FrameWindowDataset) -> np.ndarray:
    return np.concatenate([dataset.get_data_info(i)["keypoints_3d"] for i in range(len(dataset))])
