"""Fixtures import OpenMMLab only when they run, since `sepose/motion` is tested without it."""

import gc
import os

import pytest

from sepose.cli import main
from sepose.synthetic.coco import write_coco
from tests.support import TWO_PLAIN_EPOCHS


def pytest_addoption(parser):
    parser.addoption("--whole-zoo", action="store_true", help="swap every config in MMPose's wheel")


@pytest.fixture(scope="session", autouse=True)
def _without_repeated_chores():
    """Most of a tiny training's time goes on these. Tests in a fresh process still do them."""
    gc.freeze()  # or each collection would walk every imported module
    with pytest.MonkeyPatch.context() as patch:
        # MMEngine lays out the whole config for each log and checkpoint.
        patch.setattr("mmengine.config.config.FormatCode", lambda text, **_: (text, False))
        yield


@pytest.fixture(autouse=True)
def _mmpose_scope():
    from mmengine.registry import init_default_scope

    init_default_scope("mmpose")


@pytest.fixture
def shallow(monkeypatch):
    """ResNets get one block in each stage but the first, which leaves every kind of block."""
    from sepose.models import APSResNet

    layouts = APSResNet.arch_settings  # which it shares with MMPose's ResNet
    for depth, (block, _) in list(layouts.items()):
        monkeypatch.setitem(layouts, depth, (block, (2, 1, 1, 1)))


@pytest.fixture(scope="session")
def coco(tmp_path_factory):
    """A rendered COCO folder, with a space and an accent in its path."""
    root = tmp_path_factory.mktemp("data") / "mes données"
    write_coco(root, train=32, val=6)
    return root


@pytest.fixture(scope="session")
def checkpoint(coco, tmp_path_factory):
    """`demo_sepose` after two short epochs. `demo_stock` loads it too."""
    work = tmp_path_factory.mktemp("trained")
    overrides = [*TWO_PLAIN_EPOCHS, "default_hooks.checkpoint.interval=1"]
    arguments = ["--data-root", str(coco), "--work-dir", str(work), "--cfg-options", *overrides]
    main(["train", "demo_sepose", *arguments])
    return work / "epoch_2.pth"


@pytest.fixture(scope="session", autouse=True)
def _own_model_cache(tmp_path_factory):
    """One for the whole run, which drops nothing, so that each model is converted once."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEPOSE_CACHE", str(shared / "cache"))
        patch.setattr("sepose.deploy.cache.KEPT", 1000)
        yield
