"""Train a small stock model and ours on the rendered figure, and compare them."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from mmengine.config import Config
from mmengine.runner import Runner
from mmpose.apis import inference_topdown

from sepose.evaluation import EquivarianceError
from sepose.evaluation.curve import save_curves
from sepose.files import replacing
from sepose.loading.configs import read_config
from sepose.loading.data_paths import move_data_root
from sepose.loading.models import load_model
from sepose.motion.media.images import read_image
from sepose.synthetic.coco import write_coco
from sepose.training.jobs import prepare_test, train

MODELS = {"Stock": "demo_stock", "SEPose": "demo_sepose"}
PICTURED_PEOPLE = 6


def run_demo(
    folder: Path, train_photos: int = 1600, val_photos: int = 100, overrides: Mapping | None = None
) -> dict[str, dict[str, float]]:
    """Return each model's metrics, and leave data, checkpoints and pictures in `folder`."""
    write_coco(folder / "data", train_photos, val_photos)
    metrics, curves, pictures = {}, {}, {}
    for name, config in MODELS.items():
        cfg = read_config(config)
        cfg.merge_from_dict({"work_dir": str(folder / config), **(overrides or {})})
        move_data_root(cfg, folder / "data")
        print(f"Training and testing {name}")
        train(cfg.copy())
        checkpoint = Path(cfg.work_dir, f"epoch_{cfg.train_cfg.max_epochs}.pth")
        runner = prepare_test(cfg, checkpoint)
        metrics[name] = runner.test()
        measured = runner.test_evaluator.metrics
        curves[name] = next(m.curves for m in measured if isinstance(m, EquivarianceError))
        pictures[name] = _predictions(cfg, checkpoint, runner)
    save_curves(curves, folder / "ee_curve.png")
    _save_predictions(pictures, runner.test_evaluator.dataset_meta, folder / "predictions.png")
    with replacing(folder / "metrics.json") as partial:
        partial.write_text(json.dumps({"version": 1, "metrics": metrics}, indent=2))
    return metrics


def _predictions(
    cfg: Config, checkpoint: Path, runner: Runner
) -> list[tuple[np.ndarray, np.ndarray]]:
    model, dataset = load_model(cfg, checkpoint), runner.test_dataloader.dataset
    pictures = []
    for index in range(min(PICTURED_PEOPLE, len(dataset))):
        person = dataset.get_data_info(index)
        image = read_image(person["img_path"])
        (result,) = inference_topdown(model, image, person["bbox"])
        pictures.append((image, result.pred_instances.keypoints[0]))
    return pictures


def _save_predictions(pictures: dict[str, list], skeleton: dict, path: Path) -> None:
    figure = Figure(figsize=(2 * PICTURED_PEOPLE, 2 * len(pictures)), layout="constrained")
    rows = figure.subplots(len(pictures), PICTURED_PEOPLE)
    for row, (name, people) in zip(rows, pictures.items(), strict=True):
        row[0].set_ylabel(name)
        for panel, (image, joints) in zip(row, people, strict=False):
            panel.imshow(image[..., ::-1])
            for link in skeleton["skeleton_links"]:
                panel.plot(*joints[list(link)].T, "w.-", linewidth=0.8, markersize=3)
            panel.set(xticks=[], yticks=[])
    with replacing(path) as partial:
        figure.savefig(partial, dpi=130)
