import functools
import http.server
import os
import threading

import pytest
import torch
from huggingface_hub.utils import LocalEntryNotFoundError
from mmengine.logging import HistoryBuffer
from safetensors.torch import save_file

from sepose import InputError, compat, load_model
from sepose.loading.checkpoints import read_checkpoint
from sepose.loading.configs import read_config


@pytest.fixture(params=["this torch", "an older torch"])
def _either_loader(request, monkeypatch):
    if request.param == "an older torch":
        monkeypatch.setattr(compat, "TORCH_RESTRICTS_PICKLES", False)


class Call:
    def __init__(self, function, *arguments):
        self.reduced = function, arguments

    def __reduce__(self):
        return self.reduced


@pytest.mark.usefixtures("_either_loader")
def test_mmengines_own_checkpoint_opens(checkpoint):
    assert read_checkpoint(checkpoint)["message_hub"]["log_scalars"]["train/loss"].mean() > 0


@pytest.mark.usefixtures("_either_loader")
def test_a_pickled_call_is_refused_and_not_run(tmp_path):
    torch.save({"state_dict": Call(os.mkdir, str(tmp_path / "ran"))}, tmp_path / "bad.pth")
    with pytest.raises(InputError, match=r"bad\.pth: refused"):
        read_checkpoint(tmp_path / "bad.pth")
    assert not (tmp_path / "ran").exists()


@pytest.mark.usefixtures("_either_loader")
def test_getattr_hands_out_only_the_statistics(tmp_path):
    torch.save({"meta": Call(getattr, HistoryBuffer, "__init__")}, tmp_path / "bad.pth")
    with pytest.raises(InputError, match=r"bad\.pth"):
        read_checkpoint(tmp_path / "bad.pth")


@pytest.mark.parametrize("length", [0, 3, 100_000])
def test_a_truncated_checkpoint_is_named(length, checkpoint, tmp_path):
    (tmp_path / "cut.pth").write_bytes(checkpoint.read_bytes()[:length])
    with pytest.raises(InputError, match=r"cut\.pth: the checkpoint is truncated"):
        load_model("demo_sepose", tmp_path / "cut.pth")


def test_a_checkpoint_that_leaves_a_weight_unset_is_refused(checkpoint, tmp_path):
    weights = read_checkpoint(checkpoint)["state_dict"]
    del weights["head.final_layer.bias"]
    torch.save(weights, tmp_path / "part.pth")
    with pytest.raises(InputError, match=r"lacks 1 .* head\.final_layer\.bias"):
        load_model("demo_sepose", tmp_path / "part.pth")


def test_a_url_is_downloaded_and_checked(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    torch.save({"weight": torch.ones(2)}, tmp_path / "good.pth")
    torch.save({"weight": Call(os.getcwd)}, tmp_path / "bad.pth")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        assert read_checkpoint(f"{address}/good.pth")["weight"].tolist() == [1, 1]
        with pytest.raises(InputError, match="refused"):
            read_checkpoint(f"{address}/bad.pth")
        server.shutdown()


def test_a_hub_name_asks_for_its_safetensors(tmp_path, monkeypatch):
    save_file({"weight": torch.ones(2)}, tmp_path / "model.safetensors")
    files = {("timm/resnet18.a1_in1k", "model.safetensors"): tmp_path / "model.safetensors"}

    def download(*key, revision):
        if key not in files:
            raise LocalEntryNotFoundError("it is not in the cache, and there is no connection")
        return files[key]

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert read_checkpoint("hf://timm/resnet18.a1_in1k")["weight"].tolist() == [1, 1]
    with pytest.raises(InputError, match="hf://timm/other: cannot download"):
        read_checkpoint("hf://timm/other")


def test_a_deeper_models_checkpoint_is_refused(tmp_path):
    deeper = read_config("demo_sepose")
    deeper.model.backbone.depth = 34
    torch.save(load_model(deeper).state_dict(), tmp_path / "deeper.pth")
    with pytest.raises(InputError, match=r"layers more, such as backbone\.layer1\.2"):
        load_model("demo_sepose", tmp_path / "deeper.pth")
