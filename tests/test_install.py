import os
import re
import shutil
import zipfile

from tests.forking import forked
from tests.support import ROOT, python


def test_the_wheel_works_outside_the_checkout(tmp_path):
    clutter = shutil.ignore_patterns(
        ".*", "__pycache__", "*.egg-info", "build", "work_dirs", "data"
    )
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=clutter)
    python("-m", "build", "--wheel", "--no-isolation", "--skip-dependency-check", cwd=source)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    shutil.rmtree(source)
    printed = forked(
        "-c",
        "import sys, sepose; print(sepose.load_model('starter').cfg.filename);"
        "print([name for name in ('av', 'h5py', 'onnx') if name in sys.modules])",
        cwd=tmp_path / "site",
    )
    config, optional_imports = printed.splitlines()[-2:]
    assert os.path.samefile(config, tmp_path / "site/sepose/configs/starter.py")
    assert optional_imports == "[]"
    for file in (
        "configs/paper/lsp/ours.py",
        "experiments/comparison/page.html",
        "analysis/report.html",
        "athlete.safetensors",
        "NOTICE",
    ):
        assert (tmp_path / "site/sepose" / file).is_file()


def test_the_guides_python_runs_in_a_fresh_process(coco, tmp_path):
    shutil.copytree(coco, tmp_path / "work_dirs/demo/data")
    inference, config = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/researchers.md").read_text(), re.DOTALL
    )
    assert "(14, 2)" in forked("-c", inference, cwd=tmp_path)

    (tmp_path / "mine.py").write_text(config)
    check = "from mmengine.config import Config; from mmengine.runner import Runner;"
    check += "cfg = Config.fromfile('mine.py'); cfg.work_dir = '.';"
    check += "print([type(hook).__name__ for hook in Runner.from_cfg(cfg).hooks])"
    hooks = forked("-c", check, cwd=tmp_path).splitlines()[-1]
    assert "EquivarianceHook" in hooks
    assert "SyncBuffersHook" in hooks
