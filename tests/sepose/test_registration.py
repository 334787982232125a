import builtins

import pytest

from sepose import registration
from tests.forking import forked
from tests.support import python

IS_REGISTERED = """
from mmengine.registry import HOOKS, MODELS, TRANSFORMS
assert "SSPHead" in MODELS.children["mmpose"].module_dict
assert "EgoSTANHead" in MODELS.children["mmpose"].module_dict
assert "EquivarianceHook" in HOOKS.children["mmpose"].module_dict
assert "SnappedTopdownAffine" in TRANSFORMS.children["mmpose"].module_dict
"""


@pytest.mark.parametrize(
    "order",
    [
        "import egostan, mmdet.models, mmpose",  # mmdet's models need the stand-in for mmcv's ops
        "import mmpose, egostan",
        "import egostan, sepose; sepose.models.SSPHead",  # ours is what first imports MMPose
        "import egostan, sepose.loading.configs",  # and here, one that our parts import
    ],
)
def test_the_parts_are_registered_whatever_is_imported_first(order):
    forked("-c", order + IS_REGISTERED)


def test_help_and_the_study_of_motion_load_no_torch():
    script = """
import contextlib, sys, egostan.cli, sepose.cli, sepose.motion.media.footage
for main, arguments in [
    (sepose.cli.main, ["--help"]), (egostan.cli.main, ["--help"]),
    (sepose.cli.main, ["convert", "--help"]), (sepose.cli.main, ["filter", "--help"]),
]:
    with contextlib.suppress(SystemExit):
        main(arguments)
print(sorted({"torch", "mmengine"} & sys.modules.keys()))
"""
    printed = python("-c", script)
    assert "Train a model." in printed
    assert "--butterworth" in printed
    assert printed.splitlines()[-1] == "[]"


def test_a_missing_libgl_gets_the_remedy(monkeypatch):
    real_import = builtins.__import__

    def without_libgl(name, *rest):
        if name != "cv2":
            return real_import(name, *rest)
        raise ImportError("libGL.so.1: cannot open shared object file: No such file or directory")

    with pytest.raises(ImportError, match="apt-get install libgl1"), monkeypatch.context() as patch:
        patch.setattr(builtins, "__import__", without_libgl)
        registration.prepare_for_openmmlab()
