import io
import json
import shutil
import sys

import pytest
import torch
from PIL import Image

from sepose.cli import main
from sepose.loading.checkpoints import read_checkpoint
from sepose.training import jobs
from tests.forking import forked
from tests.support import MMPOSE_FILES, ROOT, TWO_PLAIN_EPOCHS, refusal

LABELS = "annotations/person_keypoints_train2017.json"
CROP = "train_dataloader.dataset.pipeline.3"
ONE_EPOCH = ("--cfg-options", "train_cfg.max_epochs=1")


def arguments(data, work, *rest):
    return [
        str(a) for a in ("train", "demo_sepose", "--data-root", data, "--work-dir", work, *rest)
    ]


@pytest.fixture
def data(coco, tmp_path):
    return shutil.copytree(coco, tmp_path / "coco")


def test_a_resumed_run_ends_with_the_same_weights(coco, checkpoint, tmp_path):
    shutil.copy(checkpoint.with_name("epoch_1.pth"), tmp_path)
    (tmp_path / "last_checkpoint").write_text(str(tmp_path / "epoch_1.pth"))
    main(arguments(coco, tmp_path, "--resume", "--cfg-options", *TWO_PLAIN_EPOCHS))
    resumed, unbroken = read_checkpoint(tmp_path / "epoch_2.pth"), read_checkpoint(checkpoint)
    torch.testing.assert_close(resumed["state_dict"], unbroken["state_dict"])
    assert "resumed epoch: 1, iter: 2" in next(tmp_path.glob("*/*.log")).read_text()


@pytest.mark.parametrize(("device", "capable"), [("cpu", True), ("cpu", False), ("mps", False)])
def test_amp_is_bfloat16_only_on_a_cpu_that_has_it(device, capable, coco, tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "cpu_has_bfloat16", lambda: capable or device == "mps")
    monkeypatch.setattr(jobs, "get_device", lambda: device)
    seen = set()

    def record(layer, _, output):
        if isinstance(layer, torch.nn.Conv2d):
            seen.add(output.dtype)

    small = ("train_dataloader.batch_size=2", "train_dataloader.dataset.indices=4")
    with torch.nn.modules.module.register_module_forward_hook(record):
        main(arguments(coco, tmp_path, "--amp", *ONE_EPOCH, *small))
    assert seen == {torch.bfloat16 if capable else torch.float32}
    assert ("--amp is ignored" in next(tmp_path.glob("*/*.log")).read_text()) != capable


def test_mmposes_own_script_trains_our_config(coco, tmp_path):
    script, config = MMPOSE_FILES / "tools/train.py", ROOT / "configs/demo_sepose.py"
    shutil.copytree(coco, tmp_path / "data/coco")
    forked(script, config, *ONE_EPOCH, cwd=tmp_path)
    assert read_checkpoint(tmp_path / "work_dirs/demo_sepose/epoch_1.pth")["meta"]["iter"] == 2


def test_training_needs_nothing_of_the_locales_encoding(data, tmp_path, monkeypatch):
    def open_as_on_windows(file, mode="r", buffering=-1, encoding=None, *rest, **options):
        if "b" not in mode and encoding in (None, "locale"):
            encoding = "cp1252"
        return io.open(file, mode, buffering, encoding, *rest, **options)  # noqa: UP020

    (data / "train2017/000000000007.jpg").rename(data / "train2017/步行.jpg")
    text = (data / LABELS).read_text().replace("000000000007", "步行")
    (data / LABELS).write_text(text, "utf-8")
    monkeypatch.setattr("builtins.open", open_as_on_windows)
    main(arguments(data, work := tmp_path / "步行", *ONE_EPOCH))
    assert (work / "last_checkpoint").read_text("utf-8") == str(work / "epoch_1.pth")
    assert f"saved to {work}" in next(work.glob("*/*.log")).read_text("utf-8")


def test_images_of_another_size_than_was_labelled_are_refused(data, tmp_path):
    image = data / "train2017/000000000007.jpg"
    Image.open(image).resize((96, 96)).save(image)
    assert f"{image} is 96×96, but was labelled at" in refusal(main, *arguments(data, tmp_path))


def test_a_missing_albumentations_is_named_with_its_extra(coco, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "albumentations", None)
    config = "rtmpose-t_8xb256-420e_coco-256x192"
    message = refusal(main, "train", config, "--data-root", coco, "--work-dir", tmp_path)
    assert message.endswith('pip install ".[albumentations]"')


def test_a_wrong_or_missing_data_folder(tmp_path):
    assert f"{LABELS}: no such annotation file" in refusal(main, *arguments(tmp_path, tmp_path))
    assert "data/coco: no such data folder" in refusal(
        main, "train", "demo_sepose", "--work-dir", tmp_path
    )


@pytest.mark.parametrize("keep", [0, 0.5, None])
def test_a_damaged_or_missing_image_stops_the_run_before_it_starts(keep, data, tmp_path):
    image = data / "train2017/000000000007.jpg"
    content = image.read_bytes()
    image.unlink()
    if keep is not None:
        image.write_bytes(content[: int(keep * len(content))])
    cause = "no such image" if keep is None else "the image is damaged"
    assert f"{image}: {cause}" in refusal(main, *arguments(data, tmp_path))


@pytest.mark.parametrize("content", ["", '{"images": [', "[]", '{"images": [], "annotations": []}'])
def test_a_damaged_annotation_file(content, data, tmp_path):
    (data / LABELS).write_text(content)
    assert f"{data / LABELS}: " in refusal(main, *arguments(data, tmp_path))


def test_a_keypoint_count_that_does_not_match_the_head(data, tmp_path):
    labels = json.loads((data / LABELS).read_text())
    del labels["annotations"][20]["keypoints"][-3:]
    (data / LABELS).write_text(json.dumps(labels))
    assert "000000000021.jpg has 16 keypoints" in refusal(main, *arguments(data, tmp_path))


@pytest.mark.parametrize(
    ("override", "message"),
    [
        (f"{CROP}.input_size=(60,64) model.head.decoder.input_size=(60,64)", "60×64 is not a"),
        (f"{CROP}.input_size=(96,64) model.head.decoder.input_size=(96,64)", "makes 24×16"),
        (f"{CROP}.input_size=(96,64)", "decoder has input_size=(64, 64)"),
        ("optim_wrapper.optimizer.type=Adamw", "cannot build its optimizer"),
        ("model.head.ssp=cubic", "ssp is 'cubic'"),
        ("model.head.type=HeatmapHead", "needs an SSPHead"),
    ],
)
def test_settings_that_do_not_fit(override, message, coco, tmp_path):
    assert message in refusal(main, *arguments(coco, tmp_path, "--cfg-options", *override.split()))


def test_resuming_from_a_truncated_checkpoint(coco, checkpoint, tmp_path):
    (tmp_path / "cut.pth").write_bytes(checkpoint.read_bytes()[:5000])
    message = refusal(main, *arguments(coco, tmp_path, "--resume", tmp_path / "cut.pth"))
    assert "cut.pth: the checkpoint is truncated" in message


def test_resuming_from_another_models_checkpoint(coco, checkpoint, tmp_path):
    deeper = ("--resume", checkpoint, "--cfg-options", "model.backbone.depth=34")
    assert "does not fit" in refusal(main, *arguments(coco, tmp_path, *deeper))


def test_initial_weights_that_match_nothing(coco, checkpoint, tmp_path):
    init = "model.backbone.init_cfg"
    options = (*ONE_EPOCH, f"{init}.type=Pretrained", f"{init}.checkpoint={checkpoint}")
    options += (f"{init}._delete_=True",)
    assert "is for another network" in refusal(main, *arguments(coco, tmp_path, *options))
    main(arguments(coco, tmp_path, *options, f"{init}.prefix=backbone"))
    assert (tmp_path / "epoch_1.pth").is_file()
