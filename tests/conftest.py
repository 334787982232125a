import functools
import gc

import pytest
from mmengine.config import utils as config_utils
from mmengine.registry import init_default_scope

import sepose.models  # noqa: F401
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
        # MMEngine lays out the whole config for each log and checkpoint,
        patch.setattr("mmengine.config.config.FormatCode", lambda text, **_: (text, False))
        # and reads MMPose's whole model index for each `mmpose::` base.
        find = functools.cache(config_utils._get_external_cfg_path)
        patch.setattr("mmengine.config.config._get_external_cfg_path", find)
        yield


@pytest.fixture(autouse=True)
def _mmpose_scope():
    init_default_scope("mmpose")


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
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEPOSE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
