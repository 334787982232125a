import numpy as np
import pytest
import torch
import torchvision
from mmpose.models import ResNet
from safetensors.torch import save_file

from sepose import InputError
from sepose.models import APSResNet
from sepose.ops.circular import roll
from sepose.ops.polyphase import phase_offset
from sepose.synthetic.coco import render_photo
from tests.support import enliven, equivariance_gap

THIN = {"stem_channels": 8, "base_channels": 8}


@pytest.mark.parametrize("depth", [18, 34, 50, 101, 152])
def test_keys_and_shapes_are_the_stock_ones(depth):
    def shapes(network):
        return {key: value.shape for key, value in network.state_dict().items()}

    assert shapes(APSResNet(depth, **THIN)) == shapes(ResNet(depth, **THIN))


@pytest.mark.parametrize(
    "options",
    [
        {"depth": 18},
        {"depth": 50},
        {"depth": 50, "style": "caffe", "deep_stem": True, "avg_down": True},
        {"depth": 50, "strides": (1, 2, 2, 1), "dilations": (1, 1, 1, 2)},
    ],
    ids=str,
)
@pytest.mark.parametrize("phase_from", ["input", "output"])
def test_features_put_back_at_their_phases_are_equivariant(options, phase_from):
    def enlarged(features):
        return torch.nn.functional.interpolate(features, (64, 96))

    def ours(crops):
        features, phases = aps(crops)[-1]
        return roll(enlarged(features), phase_offset(phases))

    aps = enliven(APSResNet(**options, **THIN, phase_from=phase_from))
    stock = enliven(ResNet(**options, **THIN))
    crops = torch.randn(2, 3, 64, 96)
    for shift in [(1, 0), (5, 19)]:
        assert equivariance_gap(ours, crops, shift) < 1e-3
        assert equivariance_gap(lambda x: enlarged(stock(x)[-1]), crops, shift) > 0.1


@pytest.mark.parametrize("depth", [18, 50])
def test_phases_from_the_output_keep_each_layers_strongest_grid(depth):
    network = enliven(APSResNet(depth, phase_from="output", **THIN))
    crops = torch.randn(6, 3, 64, 64)
    with torch.no_grad():
        features, phases = network(crops)[-1]
        padded = torch.nn.functional.pad(crops, (3,) * 4, "circular")
        dense = torch.nn.functional.conv2d(padded, network.conv1.weight)
        norms = [dense[..., y::2, x::2].flatten(1).norm(dim=1) for y in (0, 1) for x in (0, 1)]
        assert torch.equal(phases[:, 0, 0] + 2 * phases[:, 0, 1], torch.stack(norms).argmax(0))
        # On the crop moved to those phases, the stock blocks must give the same features.
        stock = ResNet.forward(network, roll(crops, -phase_offset(phases)))[-1]
    torch.testing.assert_close(features, stock, rtol=1e-4, atol=1e-4 * float(stock.std()))


def test_tapered_phases_follow_a_real_shift_where_plain_ones_do_not():
    random = np.random.default_rng(0)
    photos = np.stack([render_photo(random)[0][32:161, 32:161] for _ in range(20)])
    scenes = torch.from_numpy(photos).permute(0, 3, 1, 2) / 64 - 2

    def share_followed(taper):
        network = enliven(APSResNet(18, taper=taper, **THIN))
        with torch.no_grad():
            before, after = (
                phase_offset(network(crops)[-1].phases)
                for crops in (scenes[..., 1:, 1:], scenes[..., :-1, :-1])
            )
        return ((after - before) % 32 == 1).all(1).float().mean()

    assert share_followed(False) < 0.3 < 0.6 < share_followed(True)


def test_each_output_has_its_own_phases():
    outputs = APSResNet(18, out_indices=(0, 3), **THIN)(torch.randn(2, 3, 64, 64))
    assert [tuple(output.phases.shape) for output in outputs] == [(2, 2, 2), (2, 5, 2)]


@pytest.mark.parametrize(("name", "save"), [("w.pth", torch.save), ("w.safetensors", save_file)])
def test_torchvision_weights_load(name, save, tmp_path):
    weights = torchvision.models.resnet18().state_dict()
    save(weights, tmp_path / name)
    network = APSResNet(18, init_cfg={"type": "Pretrained", "checkpoint": str(tmp_path / name)})
    network.init_weights()
    assert all(torch.equal(value, weights[key]) for key, value in network.state_dict().items())


def test_an_input_that_the_stride_does_not_divide_is_refused():
    with pytest.raises(InputError, match=r"100×64 is not a multiple .* 32"):
        APSResNet(18, **THIN)(torch.randn(1, 3, 64, 100))
