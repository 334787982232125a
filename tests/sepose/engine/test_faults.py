import os
import shutil
from unittest.mock import Mock

import pytest
import torch
from mmpose.models import TopdownPoseEstimator

from sepose import InputError
from sepose.cli import main
from sepose.engine.runner import latest_checkpoint
from sepose.engine.training_hooks import FiniteHook
from sepose.loading.checkpoints import read_checkpoint
from tests.forking import forked
from tests.support import TWO_PLAIN_EPOCHS, refusal, run

DIE_WHILE_WRITING = """
import os, sys
from mmengine.fileio.backends import LocalBackend
from sepose.cli import main

put = LocalBackend.put
def dying(self, data, path):
    fatal = "epoch_2" in str(path)
    put(self, data[: len(data) // 2] if fatal else data, path)
    if fatal:
        os._exit(9)
LocalBackend.put = dying
main(sys.argv[1:])
"""


def training(coco, work):
    saving = ("default_hooks.checkpoint.interval=1", "default_hooks.checkpoint.max_keep_ckpts=1")
    places = ("--data-root", str(coco), "--work-dir", str(work))
    return [
        "train",
        "demo_sepose",
        *places,
        "--resume",
        "--cfg-options",
        *TWO_PLAIN_EPOCHS,
        *saving,
    ]


def test_a_kill_in_the_middle_of_a_write_loses_only_that_epoch(coco, checkpoint, tmp_path):
    forked("-c", DIE_WHILE_WRITING, *training(coco, tmp_path), status=9)
    half, whole = sorted(path.name for path in tmp_path.glob("*.pth"))
    assert (half[0], whole) == (".", "epoch_1.pth")
    (tmp_path / "last_checkpoint").write_text("")  # as a kill leaves it, just after it is opened
    run(*training(coco, tmp_path))
    assert not (tmp_path / half).exists()
    resumed, unbroken = (read_checkpoint(path) for path in (tmp_path / "epoch_2.pth", checkpoint))
    torch.testing.assert_close(resumed["state_dict"], unbroken["state_dict"])


def test_the_newest_checkpoint_serves_where_the_pointer_is_lost(tmp_path):
    assert latest_checkpoint(tmp_path) is None
    for age, name in enumerate(("best_epoch_10.pth", "epoch_10.pth", "epoch_9.pth")):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (0, 1000 - age))
    (tmp_path / "last_checkpoint").write_text("moved/away/epoch_10.pth")
    assert latest_checkpoint(tmp_path) == str(tmp_path / "epoch_10.pth")


@pytest.mark.parametrize("fault", ["loss", "gradient"])
def test_a_nan_stops_the_run_and_keeps_the_last_good_checkpoint(fault, coco, tmp_path, monkeypatch):
    loss, steps = TopdownPoseEstimator.loss, iter(range(1, 99))

    def spoilt(*arguments):
        value = loss(*arguments)["loss_kpt"]
        if next(steps) == 4:  # the second epoch's last
            value = value * torch.nan if fault == "loss" else value + (0 * value).sqrt()
        return {"loss_kpt": value}

    monkeypatch.setattr(TopdownPoseEstimator, "loss", spoilt)
    message = refusal(main, *training(coco, tmp_path))
    assert "is nan" in message
    assert ("the loss" in message) == (fault == "loss")
    (kept,) = tmp_path.glob("*.pth")
    assert message.endswith(f"load_from={kept}")
    assert all(values.isfinite().all() for values in read_checkpoint(kept)["state_dict"].values())


@pytest.mark.parametrize(("scaling", "last_step"), [(True, 42), (False, 1)])
def test_only_a_loss_scaler_is_allowed_a_few_overflows(scaling, last_step, tmp_path):
    runner, hook = Mock(iter=0, work_dir=tmp_path), FiniteHook()
    runner.optim_wrapper.loss_scaler = torch.amp.GradScaler("cpu", enabled=scaling)
    hook.before_train(runner)
    with pytest.raises(InputError, match=f"iteration {last_step}, since the loss is inf"):
        for runner.iter, loss in enumerate([torch.inf] * 20 + [1.0] + [torch.inf] * 30):
            hook.after_train_iter(runner, 0, outputs={"loss": torch.tensor(loss)})


def test_a_nan_does_not_offer_an_earlier_runs_checkpoint(coco, checkpoint, tmp_path):
    shutil.copy(checkpoint, tmp_path)
    afresh = [word for word in training(coco, tmp_path) if word != "--resume"]
    assert "Nothing has been saved" in refusal(main, *afresh, "model.head.loss.loss_weight=nan")


def test_a_named_checkpoint_is_resumed_whatever_load_from_says(coco, checkpoint, tmp_path):
    first = checkpoint.with_name("epoch_1.pth")
    run(*training(coco, tmp_path), f"load_from={checkpoint}", "--resume", first)
    assert [path.name for path in tmp_path.glob("epoch*")] == ["epoch_2.pth"]


def test_a_fine_tune_refuses_another_networks_weights(coco, tmp_path):
    assert "for another network" in refusal(main, *training(coco, tmp_path), "load_from=starter")


def test_with_nothing_to_resume_a_fine_tune_starts_from_its_weights(coco, checkpoint, tmp_path):
    run(*training(coco, tmp_path), f"load_from={checkpoint}", "param_scheduler.0.eta_max=1e-9")
    before, after = (
        read_checkpoint(path)["state_dict"]["backbone.conv1.weight"]
        for path in (checkpoint, tmp_path / "epoch_1.pth")
    )
    torch.testing.assert_close(after, before)
