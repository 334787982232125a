import json
import pickle
import shutil

import numpy as np
import pytest
import torch
import yaml
from PIL import Image

from sepose import load_model
from sepose.cli import main
from sepose.evaluation.disturbances import MODES
from tests.support import MMPOSE_FILES, enliven, refusal

NO_CURVE = ("--cfg-options", "default_hooks.equivariance.curve=False")


def metrics_of(config, checkpoint, data, work, *rest):
    out = work / "out" / "metrics.json"
    flags = ("--data-root", data, "--work-dir", work, "--out", out)
    main([str(argument) for argument in ("test", config, checkpoint, *flags, *rest)])
    return json.loads(out.read_text())


def test_metrics_curve_pictures_and_predictions(coco, checkpoint, tmp_path):
    flags = ("--dump", tmp_path / "all.pkl", "--show-dir", "shown", "--badcase")
    metrics = metrics_of("demo_sepose", checkpoint, coco, tmp_path, *flags)
    assert "PCK" in metrics
    assert metrics["EE/circular(1-8)/p95"] < 0.001 < metrics["EE/window(1,1)/mean"]
    (run,) = {log.parent for log in tmp_path.glob("*/*.log")}
    assert "EE/circular(1,1)/mean" in next(run.glob("*.log")).read_text()
    assert Image.open(run / "ee_curve.png").width > 500
    assert len(list(run.glob("shown/*.jpg"))) == 6
    assert (run / "badcase/results.json").is_file()
    assert len(pickle.loads((tmp_path / "all.pkl").read_bytes())) == 6


def test_the_printed_metrics_show_a_stock_model_not_equivariant(coco, checkpoint, tmp_path, capsys):
    metrics_of("demo_stock", checkpoint, coco, tmp_path, *NO_CURVE)
    printed = capsys.readouterr().out
    (line,) = (line for line in printed.splitlines() if line.startswith("EE/circular(1,1)/mean"))
    assert float(line.split()[1]) > 0.5


@pytest.mark.parametrize(
    ("stock", "switch"),
    [
        ("rtmpose/coco/rtmpose-s_8xb256-420e_coco-256x192.py", "flag"),
        (
            "topdown_regression/coco/td-reg_mobilenetv2_rle-pretrained-8xb64-210e_coco-256x192.py",
            "line",
        ),
    ],
)
def test_ee_joins_any_top_down_config(stock, switch, coco, tmp_path):
    config = tmp_path / "mine.py"
    lines = [f"_base_ = [{str(MMPOSE_FILES / 'configs/body_2d_keypoint' / stock)!r}]"]
    lines += ["default_hooks = dict(equivariance=dict(type='EquivarianceHook'))"] * (
        switch == "line"
    )
    config.write_text("\n".join(lines))
    weights = enliven(load_model(config)).state_dict()
    torch.save({"state_dict": weights}, tmp_path / "weights.pth")
    flags = ["--ee"] * (switch == "flag") + [*NO_CURVE, "test_dataloader.dataset.indices=2"]
    flags += ["test_dataloader.num_workers=1"]
    metrics = metrics_of(config, tmp_path / "weights.pth", coco, tmp_path, *flags)
    assert "coco/AP" in metrics
    assert ("coco/uses_labelled_boxes" in metrics) == ("regression" in stock)  # it names detections
    measured = {key.split("/")[1].split("(")[0] for key in metrics if key.startswith("EE/")}
    assert measured == set(MODES)
    log = next(tmp_path.glob("*/*.log")).read_text()
    assert ("EMAHook" in log.split("Hooks will be executed")[1]) == ("rtmpose" in stock)


def test_with_a_detectors_boxes_ee_still_uses_the_labelled_people(coco, checkpoint, tmp_path):
    boxes = [{"image_id": 1, "category_id": 1, "bbox": [9, 9, 90, 90], "score": 0.9}]
    (tmp_path / "boxes.json").write_text(json.dumps(boxes))
    option = f"test_dataloader.dataset.bbox_file={tmp_path / 'boxes.json'}"
    detected = metrics_of("demo_sepose", checkpoint, coco, tmp_path, *NO_CURVE, option)
    labelled = metrics_of("demo_sepose", checkpoint, coco, tmp_path, *NO_CURVE)
    assert detected["EE/window(1,1)/mean"] == labelled["EE/window(1,1)/mean"]
    assert "coco/uses_labelled_boxes" not in detected


def test_mpii_without_head_boxes(coco, checkpoint, tmp_path):
    shutil.copytree(coco / "val2017", tmp_path / "mpii/images")
    person = {"image": "000000000001.jpg", "center": [96, 90], "scale": 0.7}
    person |= {"joints": [[60 + 4 * j, 50 + 5 * j] for j in range(16)], "joints_vis": [1] * 16}
    (tmp_path / "mpii/annotations").mkdir()
    (tmp_path / "mpii/annotations/mpii_val.json").write_text(json.dumps([person]))
    torch.save(enliven(load_model("sepose_res50_mpii")).state_dict(), tmp_path / "weights.pth")
    flags = (*NO_CURVE, "default_hooks.equivariance.modes=circular")
    metrics = metrics_of(
        "sepose_res50_mpii", tmp_path / "weights.pth", tmp_path / "mpii", tmp_path, *flags
    )
    assert [key for key in metrics if "PCK" in key] == ["box-normalised/PCK"]
    assert metrics["EE/circular(1,1)/p95"] < 0.001


def test_photos_as_people_save_them_give_the_clean_result(coco, checkpoint, tmp_path):
    def turned(image, path):
        exif = Image.Exif()
        exif[0x0112] = 6
        image.transpose(Image.Transpose.ROTATE_90).save(path, "PNG", exif=exif)

    forms = {
        "clean": lambda image, path: image.convert("RGB").save(path, "PNG"),
        "grey": lambda image, path: image.save(path, "PNG"),
        "alpha": lambda image, path: image.convert("RGBA").save(path, "PNG"),
        "deep": lambda image, path: Image.fromarray(np.array(image, np.uint16) * 257).save(
            path, "PNG"
        ),
        "turned": turned,
    }
    results = []
    for name, save in forms.items():
        data = shutil.copytree(coco, tmp_path / name)
        for path in (data / "val2017").iterdir():
            save(Image.open(path).convert("L"), path)
        results.append(metrics_of("demo_sepose", checkpoint, data, data, *NO_CURVE))
    assert all(result == results[0] for result in results)


def test_bad_arguments_are_named_before_the_run(coco, checkpoint, tmp_path):
    def message(config, *rest):
        return refusal(main, "test", config, *rest, "--data-root", coco, "--work-dir", tmp_path)

    assert "none.pth: no such checkpoint" in message("demo_sepose", tmp_path / "none.pth")
    assert "--out takes a file" in message("demo_sepose", checkpoint, "--out", "metrics.txt")
    assert "does not fit" in message("sepose_res50_coco", checkpoint)


def test_yaml_metrics_are_plain_numbers(coco, checkpoint, tmp_path):
    flags = ("--data-root", coco, "--work-dir", tmp_path, "--out", tmp_path / "m.yaml", *NO_CURVE)
    main([str(argument) for argument in ("test", "demo_sepose", checkpoint, *flags)])
    metrics = yaml.safe_load((tmp_path / "m.yaml").read_text())
    assert {type(value) for value in metrics.values()} == {float}
