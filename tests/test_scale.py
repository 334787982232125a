"""Work that is spread over real processes, and what lets it run on any device."""

import json
import multiprocessing
import runpy
import socket

import pytest
import torch

from sepose import load_model
from sepose.loading.checkpoints import read_checkpoint
from tests.egostan.conftest import _private_cache, xregopose  # noqa: F401
from tests.egostan.reduced import reduced
from tests.forking import forked
from tests.support import ROOT, python, run

ODD = "test_dataloader.dataset.indices=5"


def torchrun(tool, *arguments, cwd):
    launch = ("-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2")
    return python(*launch, "--local-addr=127.0.0.1", ROOT / "tools" / tool, *arguments, cwd=cwd)


def on_two(tool, *arguments, cwd):
    """Two forks, with the variables that `torchrun` would give them."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    group = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "WORLD_SIZE": "2"}
    ranks = [{**group, "RANK": rank, "LOCAL_RANK": rank} for rank in "01"]
    command = (ROOT / "tools" / tool, *arguments, "--launcher", "pytorch")
    return forked(*command, cwd=cwd, environments=ranks)


def same_metrics_alone_and_on_two(config, checkpoint, folder, *flags):
    arguments = (config, checkpoint, "--work-dir", folder, *flags, "--cfg-options", ODD, "--out")
    run("test", *arguments, folder / "one.json")
    assert "GPU number: 2" in on_two("test.py", *arguments, folder / "two.json", cwd=folder)
    one, two = (json.loads((folder / f"{name}.json").read_text()) for name in ("one", "two"))
    assert two == pytest.approx(one, rel=1e-4, abs=1e-4)
    return one


def test_sepose_trains_on_two_and_tests_as_on_one(coco, tmp_path):
    settings = ("train_cfg.max_epochs=3", "default_hooks.equivariance.modes=[window,box,pan]")
    arguments = ("--data-root", coco, "--work-dir", tmp_path, "--cfg-options", *settings)
    torchrun("train.py", "demo_sepose", *arguments, cwd=tmp_path)
    checkpoint = tmp_path / "epoch_3.pth"
    assert read_checkpoint(checkpoint)["meta"]["iter"] == 3  # alone, an epoch has two steps
    metrics = same_metrics_alone_and_on_two(tmp_path / "demo_sepose.py", checkpoint, tmp_path)
    assert metrics["EE/pan/mean"] > 0.1
    assert "PCK" in metrics


def test_egostan_changes_stage_on_two_and_tests_as_on_one(xregopose, tmp_path):  # noqa: F811
    cfg = reduced("egostan_res101_xregopose", xregopose, tmp_path)
    cfg.log_level, cfg.train_cfg.max_epochs, cfg.param_scheduler[0].end = "INFO", 4, 2
    cfg.default_hooks.schedule.update(iters_2d=2, freeze_2d=True)
    cfg.default_hooks.checkpoint.max_keep_ckpts, cfg.val_dataloader.dataset.indices = -1, 3
    cfg.dump(tmp_path / "ego.py")
    on_two("train.py", "ego.py", cwd=tmp_path)
    saved = [read_checkpoint(tmp_path / f"epoch_{n}.pth")["state_dict"] for n in (1, 2, 4)]

    def moved(name):
        return [not torch.equal(saved[n][name], saved[n + 1][name]) for n in (0, 1)]

    assert moved("backbone.frame_encoder.conv1.weight") == [True, False]
    assert moved("head.lifter.layers.0.weight") == [False, True]
    metrics = same_metrics_alone_and_on_two(tmp_path / "ego.py", tmp_path / "epoch_4.pth", tmp_path)
    assert metrics["MPJPE"] > 1


@pytest.mark.parametrize(
    ("config", "shape"),
    [
        ("demo_sepose", (2, 3, 64, 64)),
        ("steady_res18_lsp", (2, 3, 128, 128)),
        ("egostan_demo", (2, 3, 3, 64, 64)),
    ],
)
def test_a_forward_pass_is_one_graph_that_never_reads_a_value(config, shape, shallow):
    model, crops = load_model(config, device="cpu"), torch.randn(shape)
    with torch.no_grad():
        whole = torch.compile(model._forward, fullgraph=True, backend="eager")
        torch.testing.assert_close(whole(crops), model._forward(crops))
        # Tensors on this device have no values, so any wait for one fails.
        model.to("meta")._forward(crops.to("meta"))


def test_the_compile_option_reaches_the_network_in_training_and_testing(coco, shallow, tmp_path):
    graphs = []

    @torch._dynamo.register_backend
    def counting(graph, example):
        graphs.append(graph)
        return graph.forward

    flags = (
        "--data-root",
        coco,
        "--work-dir",
        tmp_path,
        "--cfg-options",
        "compile.backend=counting",
    )
    for command in (
        ("train", "demo_stock", "--no-validate", *flags, "train_cfg.max_epochs=2"),
        (
            "test",
            "demo_stock",
            tmp_path / "epoch_2.pth",
            *flags,
            "default_hooks.equivariance.modes=[box]",
        ),
    ):
        torch.compiler.reset()
        graphs.clear()
        run(*command)
        assert any("conv2d" in graph.code for graph in graphs)


def test_loader_workers_that_inherit_nothing_give_the_same(coco, checkpoint, tmp_path):
    """As on Windows and macOS, they import our code themselves and get their data by pickle."""
    apart = ("env_cfg.mp_cfg.mp_start_method=forkserver", "test_dataloader.num_workers=1")
    try:
        for name, options in (("alone", ()), ("apart", apart)):
            flags = (
                "--data-root",
                coco,
                "--work-dir",
                tmp_path,
                "--out",
                tmp_path / f"{name}.json",
            )
            run("test", "demo_sepose", checkpoint, *flags, "--cfg-options", ODD, *options)
        assert multiprocessing.get_start_method() == "forkserver"
    finally:
        multiprocessing.set_start_method(None, force=True)
    alone, apart = (json.loads((tmp_path / f"{n}.json").read_text()) for n in ("alone", "apart"))
    assert apart == pytest.approx(alone, abs=1e-4)


@pytest.mark.parametrize("tool", ["train.py", "test.py"])
def test_a_tool_does_not_run_again_in_a_worker_that_imports_it(tool, monkeypatch):
    commands = []
    monkeypatch.setattr("sepose.cli.main", commands.append)
    for name in ("__main__", "__mp_main__"):
        runpy.run_path(str(ROOT / "tools" / tool), run_name=name)
    assert len(commands) == 1
