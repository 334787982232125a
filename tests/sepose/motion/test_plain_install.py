"""What must hold where neither torch nor OpenMMLab is installed."""

import hashlib
import http.server
import io
import sys
import threading
from importlib.util import find_spec

import cv2
import numpy as np
import pytest

import egostan.cli
import sepose.cli
from sepose import extras
from sepose.errors import blaming
from sepose.files import command_line
from tests.support import python, refusal, run

without_torch = pytest.mark.skipif(find_spec("torch") is not None, reason="torch is installed")
REMEDY = 'run: pip install ".[mmpose]"'


@without_torch
@pytest.mark.parametrize(
    ("package", "command"),
    [
        *((sepose, name) for name in ("train", "test", "finetune", "swap", "compare", "export")),
        (egostan, "demo"),
    ],
)
def test_a_command_of_the_plugin_says_what_to_install(package, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    message = refusal(package.cli.main, command)
    assert message.startswith(f"{package.__name__} {command}: error: this needs torch and MMPose")
    assert message.endswith('pip install ".[mmpose]"')


@without_torch
@pytest.mark.parametrize(
    "use",
    [lambda: sepose.load_model, lambda: egostan.PoseStream, lambda: sepose.Predictor("body26")],
)
def test_so_does_the_api(use):
    with pytest.raises(ImportError, match=r'pip install "\.\[mmpose\]"$'):
        use()


@pytest.mark.parametrize(
    ("minor", "advice"),
    [(11, f"folder, {REMEDY}"), (12, "isolation xtcocotools && pip"), (13, "With Python 3.11")],
)
def test_the_advice_suits_the_python(minor, advice, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(sepose.InputError) as refused:
        patch.setattr(extras, "find_spec", lambda name: None)
        patch.setattr(sys, "version_info", (3, minor))
        extras.require_extra("a.py", "torch", "mmpose")
    assert advice in str(refused.value)


def test_any_other_missing_module_is_a_bug():
    with pytest.raises(ModuleNotFoundError), extras.needing_mmpose():
        import sepose.nothing  # noqa: F401


def blamed_on_a_file(_):
    with blaming("a.pth", "it is damaged", RuntimeError):
        raise RuntimeError("DefaultCPUAllocator: can't allocate memory: you tried to allocate 9")


@pytest.mark.parametrize(
    "work",
    [
        lambda _: np.empty(2**60, np.uint8),
        lambda _: cv2.resize(np.ones((1, 1)), (2**28, 2**28)),
        blamed_on_a_file,
    ],
)
def test_running_out_of_memory_takes_one_line(work, monkeypatch):
    monkeypatch.setattr("sepose.cli.refine.run", work)
    assert "error: there is not enough memory" in refusal(sepose.cli.main, "refine", "out")


def test_a_bug_keeps_its_traceback(monkeypatch):
    monkeypatch.setattr("sepose.cli.refine.run", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run("refine", "out")


def test_a_name_that_the_terminal_cannot_show_stops_nothing(monkeypatch):
    terminal = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", terminal)
    monkeypatch.setattr("sepose.cli.refine.run", lambda _: print("é步行", end=""))
    run("refine", "out")
    assert terminal.buffer.getvalue() == b"\xe9\\u6b65\\u884c"


@pytest.mark.parametrize(
    ("platform", "line"),
    [("linux", r"-o 'a b' 'R&D' 'c\d'"), ("win32", r'-o "a b" "R&D" c\d')],
)
def test_a_printed_command_is_quoted_for_its_shell(platform, line, monkeypatch):
    monkeypatch.setattr(sys, "platform", platform)
    assert command_line("-o", "a b", "R&D", "c\\d") == line


PINNED = "491b427b45c94c7fb0e78b5474cc919aff584bbf"
FETCH = """
import huggingface_hub.constants, sepose, sepose.loading.sources as sources
for name in ["timm/resnet18.a1_in1k"] * 2 + ["me/mine@v2/a.bin", "me/down"]:
    try:
        print(sources.local_checkpoint("hf://" + name).read_text())
    except sepose.InputError as error:
        print(error)
"""


def test_the_hub_is_asked_only_for_a_file_that_we_lack(tmp_path, monkeypatch):
    requests, agents = [], set()

    class Hub(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(f"{self.command} {self.path}")
            agents.add(self.headers["User-Agent"])
            self.send_response(503 if "down" in self.path else 200)
            self.send_header("X-Repo-Commit", PINNED)
            self.send_header("ETag", hashlib.sha256(b"weights").hexdigest())
            self.send_header("Content-Length", "7")
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(b"weights")

    with http.server.HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        *found, refused = python("-c", FETCH).splitlines()
        hub.shutdown()
    assert found == ["weights"] * 3
    assert refused.startswith("hf://me/down: cannot download it")
    files = (
        f"/timm/resnet18.a1_in1k/resolve/{PINNED}/model.safetensors",
        "/me/mine/resolve/v2/a.bin",
    )
    once = [f"{method} {file}" for file in files for method in ("HEAD", "HEAD", "GET")]
    assert requests == [*once, "HEAD /me/down/resolve/main/model.safetensors"]
    assert not any("torch" in agent or "agent" in agent for agent in agents)
