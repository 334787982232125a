import math

import pytest
import torch
from mmpose.registry import DATASETS, MODELS

from egostan.cli.cost import count_cost
from sepose.loading.checkpoints import read_checkpoint
from sepose.loading.configs import SHIPPED, read_config
from sepose.training.jobs import prepare_test, train
from tests.egostan.reduced import reduced

NAMES = sorted(path.stem for path in SHIPPED.glob("egostan_*_*.py"))


def data_for(name, request):
    data = next(key for key in ("pretrain", "xregopose", "mo2cap2", "h36m") if key in name)
    return request.getfixturevalue("mpii_and_lsp" if data == "pretrain" else data)


@pytest.mark.parametrize("name", NAMES)
def test_every_config_trains_and_tests(name, request, tmp_path):
    cfg = reduced(name, data_for(name, request), tmp_path)
    if cfg.train_cfg.by_epoch:
        cfg.train_cfg.max_epochs = 1
    else:
        cfg.train_cfg.max_iters = 2
    if cfg.model.head.lifter:
        cfg.default_hooks.schedule.iters_2d = 1
    runner = train(cfg.copy())
    assert all(
        parameter in runner.optim_wrapper.optimizer.state for parameter in runner.model.parameters()
    )
    metrics = prepare_test(cfg, next(tmp_path.glob("best_*.pth"))).test()
    assert ("MPJPE" if cfg.model.head.lifter else "PCK") in metrics
    assert all(map(math.isfinite, metrics.values()))


@pytest.mark.parametrize(
    ("variant", "parameters"),
    [
        ("", 110_463_813),
        ("_slice", 110_316_357),
        ("_avg", 110_316_357),
        ("_spatial", 110_168_901),
        ("_direct", 101_544_261),
        ("_dual_branch", 141_550_820),
    ],
)
def test_parameter_counts_under_the_released_choices(variant, parameters, tmp_path):
    cfg = read_config(f"egostan_res101_xregopose{variant}")
    cfg.model.head.update(joints_without_heatmap=[], deconv_prelu=False)
    cfg.dump(tmp_path / "variant.py")
    config = str(tmp_path / "variant.py") if variant else "egostan_res101_xregopose_released"
    assert count_cost(config)[0] == parameters


@pytest.mark.parametrize(("variant", "bound"), [("", (6 / 9 / 80) ** 0.5), ("_released", 1 / 12)])
def test_the_transposed_convs_start_from_xaviers_weights_or_torchs(variant, bound):
    head = read_config(f"egostan_res101_xregopose{variant}").model.head
    head = MODELS.build({**head, "in_channels": 64, "deconv_channels": 16, "lifter": None})
    head.init_weights()
    assert head.heatmap_layers[0].weight.abs().max().item() == pytest.approx(bound, rel=0.01)


def test_the_transformers_macs_worked_by_hand():
    with_it, without = (
        count_cost(f"egostan_res101_xregopose_{v}")[1] for v in ("spatial", "direct")
    )
    tokens, width = 288, 512
    block = tokens * (4 * width * width + 2 * width * 1024) + 2 * tokens * tokens * width
    unkept = block // 2 - 144 * 3 * width * width  # the last block only projects those tokens
    assert with_it - without == 3 * block - unkept + 2 * 144 * 2048 * width


@pytest.mark.parametrize("name", [name for name in NAMES if "pretrain" not in name])
def test_validation_shares_no_sequence_with_training_or_testing(name, request, tmp_path):
    cfg = reduced(name, data_for(name, request), tmp_path)
    train_set, val_set, test_set = (
        {
            sequence.source
            for sequence in DATASETS.build(cfg[f"{phase}_dataloader"].dataset).sequences
        }
        for phase in ("train", "val", "test")
    )
    assert all((train_set, val_set, test_set))
    assert not val_set & (train_set | test_set)
    assert not train_set & test_set


def test_mo2cap2s_recipe_from_pretraining_to_the_frozen_stage(mpii_and_lsp, mo2cap2, tmp_path):
    first = reduced("egostan_res101_mo2cap2_pretrain", mpii_and_lsp, tmp_path / "first")
    first.train_cfg.max_epochs = 1
    train(first)
    cfg = reduced("egostan_res101_mo2cap2", mo2cap2, tmp_path)
    cfg.model.backbone.frame_encoder.init_cfg = {
        **read_config("egostan_res101_mo2cap2").model.backbone.frame_encoder.init_cfg,
        "checkpoint": str(tmp_path / "first/epoch_1.pth"),
    }
    cfg.param_scheduler, cfg.train_cfg.max_iters = [], 3
    cfg.default_hooks.schedule.iters_2d = 1
    cfg.default_hooks.checkpoint.max_keep_ckpts, cfg.default_hooks.checkpoint.interval = -1, 1
    train(cfg)
    files = ("first/epoch_1.pth", "iter_1.pth", "iter_3.pth")
    pretrained, after_2d, last = (read_checkpoint(tmp_path / file)["state_dict"] for file in files)

    # Adam's first step moves a weight by the learning rate.
    for layer, rate in (("conv1", 1e-4 / 50), ("layer4.1.conv2", 1e-4)):
        key = f"backbone.frame_encoder.{layer}.weight"
        assert 0 < (after_2d[key] - pretrained[key]).abs().max() < 1.1 * rate
    assert (after_2d[key] - pretrained[key]).abs().max() > 1e-4 / 50
    changed = {key for key in last if not torch.equal(last[key], after_2d[key])}
    assert changed == {key for key in last if key.startswith("head.lifter.")}
