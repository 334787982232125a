"""Train a small Ego-STAN on rendered sequences, or run the shipped one, through the real reader."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from mmpose.registry import DATASETS

from egostan import THIN_WEIGHTS
from egostan.datasets.windows import FrameWindowDataset
from egostan.experiments.variants import VARIANTS, on_every_dataset, train_and_test
from egostan.synthetic.headset import FPS
from egostan.synthetic.xregopose import MOTIONS, MOTIONS_FPS, write_xregopose
from egostan.video.attention import save_attention
from egostan.video.predict import predict_footage
from sepose import load_model
from sepose.experiments.paper.seeds import require_seeds
from sepose.loading.configs import read_config
from sepose.loading.data_paths import move_data_root

CHARACTERS = {"TrainSet": 900, "ValSet": 20, "TestSet": 80}
FRAMES = 14
_CLIP, _CLIP_FRAMES = "upper_stretching", 90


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
        cfg.merge_from_dict(on_every_dataset(cache_dir=str(folder / "index")))
        trained, tester, metrics = train_and_test(cfg)
        training, testing = _poses(trained.train_dataloader.dataset), tester.test_dataloader.dataset
        baseline = 1000 * np.linalg.norm(_poses(testing) - training.mean(0), axis=-1).mean()
        config, clip = str(work / "egostan_demo.py"), testing.sequences[0].source
        predict_footage(config, cfg.load_from, clip, work / "prediction", FPS, overwrite=True)
        yield name, metrics["MPJPE"], float(baseline)


def run_video_demo(folder: Path) -> dict[str, float]:
    """Run the shipped model on a new person. Returns its MPJPE on all, hidden and seen joints."""
    # A split's name seeds its people, so no training has had this one.
    write_xregopose(
        folder / "data", {"Demo": 1}, _CLIP_FRAMES, {_CLIP: MOTIONS[_CLIP]}, MOTIONS_FPS
    )
    model = load_model("egostan_thin", THIN_WEIGHTS)
    place = {"data_root": str(folder / "data"), "cache_dir": str(folder / "data"), "split": "Demo"}
    dataset = DATASETS.build({**model.cfg.test_dataloader.dataset, **place})
    (clip,) = dataset.sequences
    predict_footage(
        "egostan_thin", str(THIN_WEIGHTS), clip.source, folder, MOTIONS_FPS, overwrite=True
    )
    save_attention(model, dataset, ["RightHand", "LeftFoot"], MOTIONS_FPS, folder / "attention.png")
    truth = clip.keypoints_3d - clip.keypoints_3d[:, [dataset.ROOT_JOINT]]
    found = pd.read_csv(folder / "poses.csv")[["x", "y", "z"]].to_numpy().reshape(truth.shape)
    errors = 1000 * np.linalg.norm(found - truth, axis=-1)
    parts = {"all": errors, "hidden": errors[clip.hidden == 1], "seen": errors[clip.hidden == 0]}
    return {name: float(part.mean()) for name, part in parts.items()}


def _poses(dataset: FrameWindowDataset) -> np.ndarray:
    return np.concatenate([dataset.get_data_info(i)["keypoints_3d"] for i in range(len(dataset))])
