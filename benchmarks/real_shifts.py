"""Pretrained models as they are, with APS and in the locked crop: accuracy, EE and time.

Each model has no flip test. Rows that the work folder holds already are only printed.
"""

import json
import time
from argparse import ArgumentParser
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sepose.deploy.opening import open_detector
from sepose.evaluation.accuracy import correct_joints, pck
from sepose.evaluation.disturbances import list_disturbances, with_box
from sepose.evaluation.equivariance_error import pooled
from sepose.evaluation.fixed_pose import FixedPose
from sepose.evaluation.measure import measure_equivariance
from sepose.experiments.robustness.boxes import match_people
from sepose.experiments.shared.contenders import Contender, Entry, Setting, load_contenders
from sepose.experiments.shared.reports import markdown_table, save_json
from sepose.motion.media.images import read_image
from sepose.swapping import swap

REAL = ("window", "box", "pan")
ALL = ("circular", *REAL, "noise")
APS = {"model.type": "APSPoseEstimator"}
SIZES = {"input_size": (256, 256), "heatmap_size": (64, 64), "sigma": 1.5}


class Row(NamedTuple):
    config: str
    modes: tuple[str, ...]
    overrides: dict = {}
    locked: bool = False
    detected: bool = False


def decoded(**codec: object) -> Row:
    """Table 4: the paper's bilinear SSP, under which the decoder affects circular EE."""
    decoder = {"_delete_": True, **SIZES, **codec}
    return Row(
        "athlete", ("circular",), {**APS, "model.ssp": "bilinear", "model.head.decoder": decoder}
    )


VIT = str(Path(__file__).with_name("transformer_config.py"))
ROWS = {
    "athlete": Row("athlete", ALL, detected=True),
    "athlete, locked": Row("athlete", ALL, locked=True, detected=True),
    "starter": Row("starter", REAL),
    "starter, locked": Row("starter", REAL, locked=True),
    "athlete, exact APS": Row("athlete", ALL, APS, detected=True),
    "ViT": Row(VIT, REAL),
    "ViT, locked": Row(VIT, REAL, locked=True),
    "athlete, tapered APS": Row(
        "athlete", ALL, {**APS, "model.taper": True, "model.wrap": False}, detected=True
    ),
    "argmax": decoded(type="MSRAHeatmap"),
    "DARK": decoded(type="MSRAHeatmap", unbiased=True, blur_kernel_size=9),
    "UDP": decoded(type="StrideUDPHeatmap", blur_kernel_size=9),
    "equation 9": decoded(type="GDPEHeatmap", solver="newton", wrap=True),
    "least squares": decoded(type="GDPEHeatmap", wrap=True),
    "default": Row("blaze-heavy", REAL),
    "default, locked": Row("blaze-heavy", REAL, locked=True),
    "default, tapered APS": Row("blaze-heavy_aps", ("window",)),
}


def figures(correct: np.ndarray, errors: list, modes: tuple[str, ...]) -> dict[str, str]:
    columns = {d.mode: pooled(errors, [d]) for d in list_disturbances(modes, [1])}
    ee = {mode: f"{e.mean():.2f} / {np.median(e):.2f}" for mode, e in columns.items()}
    return {"PCK": f"{pck(correct):.1f}", **ee}


def detected_pck(model: Contender, cache: Path) -> float:
    """Table 6: in DETR's boxes, where a missed person is wrong at every joint."""
    people = [model.dataset.get_data_info(index) for index in range(len(model.dataset))]
    if not cache.exists():
        detector, found = open_detector("detr"), {}
        for photo in (Path(person["img_path"]) for person in people):
            if (key := photo.read_bytes()) not in found:
                found[key] = detector(read_image(photo))
        boxes = [found[Path(person["img_path"]).read_bytes()] for person in people]
        cache.write_text(json.dumps([own[own[:, 4] >= 0.3].tolist() for own in boxes]))
    boxes = [np.reshape(own, (-1, 5)) for own in json.loads(cache.read_bytes())]
    matches = [match_people([p], own)[0] for p, own in zip(people, boxes, strict=True)]
    moved = [p if box is None else with_box(p, box) for p, box in zip(people, matches, strict=True)]
    samples = model.predict(moved)
    for sample, person, box in zip(samples, people, matches, strict=True):
        sample["gt_instances"]["bboxes"] = person["bbox"]
        if box is None:
            sample["pred_instances"]["keypoints"] += np.inf
    return pck(correct_joints(samples))


def measure(name: str, root: Path, vit: str, folder: Path) -> dict[str, dict[str, str]]:
    row = ROWS[name]
    weights = vit if row.config == VIT else row.config.removesuffix("_aps")
    config = (
        swap(row.config, folder / "locked.py", steady=True, overwrite=True)
        if row.locked
        else row.config
    )
    lsp = "test_dataloader.dataset" + ("" if row.config in ("starter", VIT) else ".datasets.0")
    overrides = {"model.test_cfg.flip_test": False, f"{lsp}.photos": (1, -1), **row.overrides}
    (model,), data = load_contenders([Entry(name, config, weights)], Setting(None, root, overrides))
    disturbances, everyone = list_disturbances(row.modes, [1]), range(data["people"])
    start = time.process_time()
    correct = correct_joints(model.predict())
    each = 1000 * (time.process_time() - start) / len(everyone)
    errors = list(measure_equivariance(model.model, model.dataset, disturbances, everyone, 0, 4))
    rows = {name: {**figures(correct, errors, row.modes), "ms": f"{each:.1f}"}}
    if row.detected:
        rows[name]["PCK, detected"] = f"{detected_pck(model, folder / 'boxes.json'):.1f}"
    if name in ("athlete", "starter", "ViT"):
        fixed = FixedPose(model.dataset, model.input_size)
        blind = list(fixed.errors(disturbances, everyone))
        rows[f"fixed pose at {model.input_size[0]} px"] = figures(
            fixed.correct_joints(), blind, row.modes
        )
    return rows


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data_root", type=Path, help="an LSP folder, as from coco_as_lsp.py")
    parser.add_argument("transformer", help="the checkpoint from transformer.py")
    parser.add_argument("work_dir", type=Path)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    options, rows = parser.parse_args(), {}
    options.work_dir.mkdir(parents=True, exist_ok=True)
    for name in options.rows:
        if not (file := options.work_dir / f"{name}.json").exists():
            save_json(measure(name, options.data_root, options.transformer, options.work_dir), file)
        rows |= json.loads(file.read_bytes())
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    cells = [[name, *(row.get(column, "") for column in columns)] for name, row in rows.items()]
    print(markdown_table([["Model", *columns], *cells]))


if __name__ == "__main__":
    main()
