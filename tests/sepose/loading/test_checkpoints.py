import functools
import hashlib
import http.server
import os
import threading

import pytest
import torch
from mmengine.logging import HistoryBuffer
from safetensors.torch import save_file

from sepose import InputError, compat, load_model
from sepose.loading.checkpoints import read_checkpoint
from sepose.loading.configs import read_config
from sepose.loading.sources import local_checkpoint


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


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves `tmp_path`, notes each request, and cuts replies short while `cutting`."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def copyfile(self, source, output):
            served.requests += 1
            output.write(source.read()[: -100 if served.cutting else None])

    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(Handler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as served:
        served.requests, served.cutting = 0, False
        served.address = f"http://127.0.0.1:{served.server_port}"
        threading.Thread(target=served.serve_forever, args=[0.01], daemon=True).start()
        yield served
        served.shutdown()


def test_a_download_that_would_run_code_is_refused(server, tmp_path):
    torch.save({"weight": Call(os.getcwd)}, tmp_path / "bad.pth")
    with pytest.raises(InputError, match="refused"):
        read_checkpoint(f"{server.address}/bad.pth")


@pytest.mark.parametrize("kind", ["hashed", "zip", "legacy", "safetensors"])
def test_a_cut_download_is_not_kept_and_a_cut_copy_is_mended(kind, server, tmp_path):
    weights, path = {"weight": torch.ones(500)}, tmp_path / "a.pth"
    torch.save(weights, path, _use_new_zipfile_serialization=kind != "legacy")
    if kind == "safetensors":
        save_file(weights, path := tmp_path / "a.safetensors")
    if kind == "hashed":
        start = hashlib.sha256(path.read_bytes()).hexdigest()[:8]
        path = path.rename(tmp_path / f"a-{start}_20230605.pth")
    url, cache = f"{server.address}/{path.name}", tmp_path / "cache/hub/checkpoints"
    server.cutting = True
    with pytest.raises(InputError, match="cannot download"):
        read_checkpoint(url)
    assert not list(cache.iterdir())
    server.cutting = False
    local_checkpoint(url).write_bytes(path.read_bytes()[:-100])
    for _ in range(2):
        assert read_checkpoint(url)["weight"].sum() == 500
    assert server.requests == 3


def test_two_urls_that_end_alike_give_two_files(server, tmp_path):
    for run in (1, 2):
        (tmp_path / f"run{run}").mkdir()
        torch.save({"weight": torch.tensor(run)}, tmp_path / f"run{run}/best.pth")
    found = [read_checkpoint(f"{server.address}/run{run}/best.pth") for run in (1, 2, 1)]
    assert ([saved["weight"] for saved in found], server.requests) == ([1, 2, 1], 2)


def test_what_mmpose_has_downloaded_is_not_fetched_again(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.delattr("torch.hub.download_url_to_file")
    (tmp_path / "hub/checkpoints").mkdir(parents=True)
    torch.save({"weight": 3}, tmp_path / "hub/checkpoints/res50.pth")
    assert read_checkpoint("https://download.openmmlab.com/mmpose/res50.pth") == {"weight": 3}


def test_a_configs_load_from_gives_its_weights_or_a_warning(checkpoint, tmp_path):
    cfg = read_config("demo_sepose")
    cfg.load_from = str(checkpoint)
    trained = read_checkpoint(checkpoint)["state_dict"]
    torch.testing.assert_close(load_model(cfg, device="cpu").state_dict(), trained)
    for cfg.load_from in (str(tmp_path / "none.pth"), "hf://timm/resnet18.a1_in1k"):
        with pytest.warns(UserWarning, match="the model is untrained"):
            load_model(cfg)


def test_a_deeper_models_checkpoint_is_refused(tmp_path):
    deeper = read_config("demo_sepose")
    deeper.model.backbone.depth = 34
    torch.save(load_model(deeper).state_dict(), tmp_path / "deeper.pth")
    with pytest.raises(InputError, match=r"layers more, such as backbone\.layer1\.2"):
        load_model("demo_sepose", tmp_path / "deeper.pth")
