import shutil
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from mmengine.logging import MessageHub
from mmengine.optim import LinearLR

from egostan import PoseStream
from egostan.engine import EgoSTANScheduleHook
from egostan.evaluation import EgoPoseError
from sepose import InputError, load_model
from sepose.loading.checkpoints import read_checkpoint
from sepose.training.jobs import prepare_test, train
from tests.egostan.reduced import reduced

# By epoch. The first two epochs are 2D only, and the fourth is the best.
ERRORS = {3: 50.0, 4: 40.0, 5: 45.0, 6: 44.0, 7: 43.0, 8: 42.0}


@pytest.fixture
def run(xregopose, monkeypatch):
    """Train with scripted validation results; return the runner, and the epochs that validated."""

    def run(work, resume=None, interrupt_at=None):
        validated = []

        def scripted(self, results):
            epoch = (MessageHub.get_current_instance().get_info("iter") + 1) // 2
            if epoch == interrupt_at:
                raise KeyboardInterrupt
            validated.append(epoch)
            return {"MPJPE": ERRORS[epoch]}

        monkeypatch.setattr(EgoPoseError, "compute_metrics", scripted)
        cfg = reduced("egostan_res101_xregopose", xregopose, work)
        cfg.model.backbone.transformer.dropout = 0.0
        cfg.param_scheduler[0].end, cfg.param_scheduler[1].patience = 4, 1
        cfg.default_hooks.schedule.update(iters_2d=4, patience=3)
        cfg.default_hooks.checkpoint.max_keep_ckpts = -1
        cfg.resume, cfg.load_from = bool(resume), resume and str(resume)
        return train(cfg), validated

    return run


def test_validation_decay_and_stopping_wait_for_the_warm_up(run, tmp_path):
    runner, validated = run(tmp_path)
    assert validated == [3, 4, 5, 6, 7]
    assert [path.name for path in tmp_path.glob("best_*")] == ["best_MPJPE_epoch_4.pth"]
    rates = runner.message_hub.get_scalar("train/lr").data[0]
    assert rates[0] < rates[1] < rates[3]
    assert list(rates[3:]) == pytest.approx([1e-4] * 9 + [1e-5] * 2)
    first, second, third = (
        read_checkpoint(tmp_path / f"epoch_{n}.pth")["state_dict"] for n in (1, 2, 3)
    )
    lifter, stem = "head.lifter.layers.0.weight", "backbone.frame_encoder.conv1.weight"
    assert torch.equal(first[lifter], second[lifter])
    assert not torch.equal(first[stem], second[stem])
    assert not torch.equal(second[lifter], third[lifter])


def test_a_run_resumed_at_any_epoch_ends_the_same(run, tmp_path):
    unbroken, _ = run(tmp_path)
    for epoch in (1, 2, 3, 4, 6, 7):
        resumed, _ = run(tmp_path / f"from_{epoch}", tmp_path / f"epoch_{epoch}.pth")
        assert resumed.epoch == 7
        assert list(resumed.message_hub.get_scalar("val/MPJPE").data[0]) == [50, 40, 45, 44, 43]
        torch.testing.assert_close(
            resumed.model.state_dict(), unbroken.model.state_dict(), rtol=0, atol=1e-7
        )


@pytest.mark.parametrize("epoch", [3, 4])
def test_a_best_validation_that_was_interrupted_is_made_up(epoch, run, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, interrupt_at=epoch)
    _, validated = run(tmp_path, tmp_path / f"epoch_{epoch}.pth")
    assert validated == list(range(epoch, 8))
    assert [path.name for path in tmp_path.glob("best_*")] == ["best_MPJPE_epoch_4.pth"]


@pytest.mark.parametrize(("batch", "processes", "steps"), [(2, 1, 8), (2, 2, 4), (4, 1, 4)])
def test_the_stage_and_the_warm_up_count_samples(batch, processes, steps):
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=1.0)
    warm_up = LinearLR(optimizer, start_factor=0.1, end=4, by_epoch=False)
    runner = Mock(iter=0, max_iters=99, world_size=processes, val_loop=None)
    runner.train_loop.val_begin = runner.train_loop.val_interval = 1
    runner.train_dataloader.batch_sampler.batch_size = batch
    runner.param_schedulers, runner.auto_scale_lr = [warm_up], {"base_batch_size": 4}
    hook = EgoSTANScheduleHook(samples_2d=16)
    hook.before_train(runner)
    rates, stages = [], []
    for runner.iter in range(steps + 1):
        hook.before_train_iter(runner, runner.iter)
        rates.append(optimizer.param_groups[0]["lr"])
        stages.append(runner.model.head.trains_3d)
        optimizer.step()
        warm_up.step()
    assert stages == [False] * steps + [True]
    assert rates == pytest.approx([*np.linspace(0.1, 1, steps), 1])


@pytest.mark.parametrize("variant", ["", "_dual_branch", "_martinez"])
def test_a_checkpoint_from_the_2d_stage_gives_no_3d(variant, xregopose, tmp_path):
    cfg = reduced(f"egostan_res101_xregopose{variant}", xregopose, tmp_path)
    cfg.train_cfg.max_epochs, cfg.default_hooks.schedule.samples_2d = 2, 4
    train(cfg.copy())
    early, late = (tmp_path / f"epoch_{n}.pth" for n in (1, 2))
    PoseStream(load_model(cfg, late))
    with pytest.raises(InputError, match="no 3D training"):
        PoseStream(load_model(cfg, early))
    if not variant:
        with pytest.raises(InputError, match=r"epoch_1\.pth: these weights have had no 3D"):
            prepare_test(cfg, early).test()


def test_validations_within_an_epoch_count_and_leave_its_checkpoint_alone(
    xregopose, tmp_path, monkeypatch
):
    errors, validated = iter([50.0, 40, 45, 44, 43]), []

    def scripted(self, results):
        validated.append(MessageHub.get_current_instance().get_info("egostan_validated_at"))
        return {"MPJPE": next(errors)}

    monkeypatch.setattr(EgoPoseError, "compute_metrics", scripted)
    cfg = reduced("egostan_res101_xregopose", xregopose, tmp_path)
    cfg.train_dataloader.batch_size, cfg.default_hooks.checkpoint.max_keep_ckpts = 1, -1
    cfg.default_hooks.schedule.update(iters_2d=2, patience=3, validations_per_epoch=2)
    model = train(cfg).model
    assert validated == [4, 6, 8, 10, 12]
    assert read_checkpoint(tmp_path / "epoch_1.pth")["meta"]["iter"] == 4
    assert [read_checkpoint(path)["meta"]["iter"] for path in tmp_path.glob("best_*")] == [6]
    assert model.backbone.frame_encoder.bn1.num_batches_tracked == 12  # it trained on after each


def test_a_damaged_validation_frame_is_found_before_training(xregopose, tmp_path):
    root = shutil.copytree(xregopose, tmp_path / "copy")
    image = next(root.glob("ValSet/*/*/*/rgba/*000002.png"))
    image.write_bytes(image.read_bytes()[:100] + bytes(200) + image.read_bytes()[300:])
    with pytest.raises(InputError, match=r"000002\.png: the image is damaged"):
        train(reduced("egostan_res101_xregopose", root, tmp_path))
    assert not list(tmp_path.glob("*.pth"))


@pytest.mark.parametrize("iteration", [1, 3])
def test_the_frozen_stage_survives_a_resume(iteration, mo2cap2, tmp_path):
    cfg = reduced("egostan_res101_mo2cap2", mo2cap2, tmp_path)
    cfg.model.backbone.transformer.dropout = 0.0
    cfg.param_scheduler, cfg.train_cfg.max_iters = [], 4
    cfg.default_hooks.schedule.iters_2d = 2
    cfg.default_hooks.checkpoint.update(interval=1, max_keep_ckpts=-1)
    unbroken = train(cfg.copy()).model.state_dict()
    cfg.update(
        resume=True,
        load_from=str(tmp_path / f"iter_{iteration}.pth"),
        work_dir=str(tmp_path / "again"),
    )
    torch.testing.assert_close(train(cfg).model.state_dict(), unbroken, rtol=0, atol=1e-7)
