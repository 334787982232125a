import os
import re
import shutil
import zipfile

from tests.forking import forked
from tests.support import ROOT, python


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def test_the_wheel_holds_every_file_and_works_outside_the_checkout(tmp_path):
    clutter = shutil.ignore_patterns(
        ".*", "__pycache__", "*.egg-info", "build", "work_dirs", "data"
    )
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=clutter)
    (source / "projects/egostan/models/any kind.of_file").touch()
    wanted = files_in(source / "projects") | {
        f"sepose/configs/{f}" for f in files_in(source / "configs")
    }
    python("-m", "build", "--wheel", "--no-isolation", "--skip-dependency-check", cwd=source)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == wanted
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
