"""What a CPU can show of other devices."""

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from sepose.loading.configs import read_config
from sepose.ops.devices import bicubic_enlarged
from sepose.ops.gaussian import fit_gaussians
from sepose.ops.polyphase import strongest_phase


class Recording(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.names, self.results = set(), set()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **(kwargs or {}))
        self.names.add(operation.overloadpacket.__name__)
        if isinstance(result, torch.Tensor):
            self.results.add((result.device.type, result.dtype))
        return result


def test_a_deterministic_bicubic_equals_torchs_without_its_backward_kernel():
    maps, runs = torch.randn(2, 3, 5, 7, requires_grad=True), []
    for deterministic in (True, False):
        torch.use_deterministic_algorithms(deterministic)
        try:
            with Recording() as recording, torch.autocast("cpu", torch.bfloat16):
                enlarged = bicubic_enlarged(maps, 2)
            with recording:
                runs.append((enlarged, torch.autograd.grad(enlarged.sin().sum(), maps)))
        finally:
            torch.use_deterministic_algorithms(False)
        assert ("upsample_bicubic2d_backward" in recording.names) != deterministic
    torch.testing.assert_close(*runs)


@pytest.mark.parametrize("lacks_float64", [True, False])
def test_no_float64_is_asked_of_a_device_without_it(lacks_float64, monkeypatch):
    if lacks_float64:  # the meta device stands in for MPS
        monkeypatch.setattr("sepose.ops.devices.WITHOUT_FLOAT64", "meta")
    monkeypatch.setattr(torch.Tensor, "cpu", lambda values: torch.ones_like(values, device="cpu"))
    maps = torch.empty(2, 3, 8, 8, device="meta")
    with Recording() as recording:
        assert strongest_phase(maps, maps[:, 0]).is_meta
        assert fit_gaussians(maps, 1)[0].is_meta
    assert (("meta", torch.float64) in recording.results) != lacks_float64


@pytest.mark.parametrize(("gpu", "workers"), [(True, 4), (False, 0)])
def test_the_small_recipes_load_with_workers_only_beside_a_gpu(gpu, workers, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpu)
    cfg = read_config("paper/lsp/ours")
    assert cfg.train_dataloader.num_workers == cfg.test_dataloader.num_workers == workers
