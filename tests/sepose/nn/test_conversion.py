import copy
import doctest
import pickle

import pytest
import torch
import torchvision
from torch import nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from sepose import InputError
from sepose.nn import (
    APSDown,
    APSUp,
    PolyphaseSampling,
    conversion,
    layers,
    make_circular,
    make_equivariant,
    sampling,
)
from tests.support import enliven, equivariance_gap

MAPS = torch.randn(2, 3, 6, 8, generator=torch.Generator().manual_seed(0))
IMAGES = torch.randn(2, 3, 64, 96, generator=torch.Generator().manual_seed(1))


class Standardised(nn.Conv2d):
    def forward(self, maps):
        return F.conv2d(maps, self.weight / self.weight.std(), None, padding=self.padding)


class Calling(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, maps):
        return self.function(maps)


class UNet(nn.Module):
    """Parallel strides, a skip, padding of its own, and every way to halve and to double."""

    def __init__(self):
        super().__init__()
        self.left, self.right = nn.Conv2d(3, 4, 3, 2), nn.Conv2d(3, 4, 1, 2)
        self.patches, self.up = nn.Conv2d(4, 4, 4, 4), nn.ConvTranspose2d(4, 4, 4, 2, 1)

    def forward(self, images):
        half = self.left(F.pad(images, (0, 1, 0, 1))) + self.right(images)
        coarse = F.max_pool2d(self.patches(half), 3, 2, 1) * F.avg_pool2d(half, half.shape[2:])
        merged = half + F.interpolate(self.up(coarse), size=half.shape[2:], mode="bilinear")
        return F.interpolate(merged, scale_factor=2)


@pytest.mark.parametrize("module", [layers, sampling, conversion])
def test_the_examples_run(module):
    failed, tried = doctest.testmod(module)
    assert tried and not failed


@pytest.mark.parametrize(
    ("stock", "scale"),
    [
        (nn.Conv2d(3, 4, 3, padding=1), 1),
        (nn.Conv2d(3, 4, 3, padding=2, dilation=2), 1),
        (nn.Conv2d(3, 4, 7, stride=2, padding=3), 0.5),
        (nn.Conv2d(3, 4, (4, 3), padding="same", dilation=(1, 2)), 1),
        (nn.Conv2d(3, 4, 3, padding=1, padding_mode="reflect"), 1),
        (Standardised(3, 4, 3, padding=1), 1),
        (nn.Sequential(nn.ZeroPad2d((0, 1, 0, 1)), nn.Conv2d(3, 4, 3, 2)), 0.5),
        (nn.MaxPool2d(3, stride=2, padding=1), 0.5),
        (nn.MaxPool2d(3, stride=2, ceil_mode=True), 0.5),
        (nn.MaxPool2d((3, 2), stride=1, padding=1, dilation=(1, 2)), 1),
        (nn.AvgPool2d(3, 1, 1, count_include_pad=False), 1),
        (nn.ConvTranspose2d(3, 4, 4, stride=2, padding=1), 2),
        (nn.ConvTranspose2d(3, 4, 3, stride=2, padding=1, output_padding=1), 2),
        (nn.ConvTranspose2d(3, 4, 3, stride=2, padding=2, output_padding=1, dilation=2), 2),
        (nn.ConvTranspose2d(3, 4, 9, padding=4), 1),
        (nn.Upsample(scale_factor=2, mode="bicubic"), 2),
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore:Using padding='same'")
def test_a_circular_layer_is_the_stock_layer_on_a_tiled_plane(stock, scale):
    circular = make_circular(copy.deepcopy(stock))
    height, width = int(6 * scale), int(8 * scale)
    middle_tile = stock(MAPS.repeat(1, 1, 3, 3))[..., height : 2 * height, width : 2 * width]
    assert stock(MAPS).shape == circular(MAPS).shape
    assert torch.allclose(circular(MAPS), middle_tile, atol=1e-5)
    assert circular(MAPS).is_contiguous()
    output_shift = (int(2 * scale), int(4 * scale))
    assert equivariance_gap(circular, MAPS, (2, 4), output_shift) < 1e-4
    assert equivariance_gap(stock, MAPS, (2, 4), output_shift) > 0.1


def test_a_circular_layer_takes_one_image_without_a_batch():
    conv = make_circular(nn.Conv2d(3, 4, 3, padding=1))
    torch.testing.assert_close(conv(MAPS[0]), conv(MAPS)[0])


def test_branches_and_skips_share_their_phases():
    stock = enliven(UNet())
    ours = make_equivariant(copy.deepcopy(stock), IMAGES)
    assert ours.state_dict().keys() == stock.state_dict().keys()
    for network in (ours, pickle.loads(pickle.dumps(ours)), copy.deepcopy(ours)):
        assert equivariance_gap(network, IMAGES, (5, 19)) < 1e-4
    assert equivariance_gap(stock, IMAGES, (5, 19)) > 0.1


@pytest.mark.parametrize("wrap", [True, False])
def test_aps_is_the_stock_network_on_images_moved_to_its_phases(wrap):
    stock = enliven(nn.Sequential(nn.Conv2d(3, 4, 3, 2, 1), nn.MaxPool2d(3, 2, 1)))
    with torch.no_grad(), PolyphaseSampling(IMAGES, wrap=wrap) as block:
        maps = stock(IMAGES)
    assert block.offset(maps).any()
    for image, found, offset in zip(IMAGES, maps, block.offset(maps).tolist(), strict=True):
        expected = stock(image.roll([-cells for cells in offset], (-1, -2)))
        torch.testing.assert_close(found[:, 1:-1, 1:-1], expected[:, 1:-1, 1:-1])


def test_without_wrap_a_stride_samples_the_layers_own_dense_output():
    weight = torch.randn(4, 3, 3, 3)
    with PolyphaseSampling(IMAGES, wrap=False) as block:
        maps = F.conv2d(IMAGES, weight, stride=2, padding=1)
    dense = F.conv2d(IMAGES, weight, padding=1)
    for whole, found, (x, y) in zip(dense, maps, block.offset(maps).tolist(), strict=True):
        torch.testing.assert_close(found, whole[:, y::2, x::2])


def test_a_classifier_becomes_invariant():
    stock = enliven(torchvision.models.shufflenet_v2_x0_5(num_classes=5))
    ours = make_equivariant(copy.deepcopy(stock), IMAGES)
    with torch.no_grad():
        changes = [
            (n(IMAGES.roll((1, 3), (-1, -2))) - n(IMAGES)).abs().max() for n in (ours, stock)
        ]
    assert changes[0] < 1e-3 * changes[1]


def test_gradients_follow_the_shift_too():
    def change(network):
        first, second = (
            torch.autograd.grad(network(images).square().mean(), network.left.weight)[0]
            for images in (IMAGES, IMAGES.roll((3, 1), (-1, -2)))
        )
        return (second - first).abs().max() / first.abs().max()

    stock = enliven(UNet())
    assert change(make_equivariant(copy.deepcopy(stock), IMAGES)) < 1e-3 < 0.1 * change(stock)


def test_the_modules_make_an_equivariant_pair():
    def pair(maps):
        return APSUp(nn.Upsample(scale_factor=2))(*APSDown()(maps))

    def fixed(maps):
        return F.interpolate(maps[..., ::2, ::2], scale_factor=2)

    assert equivariance_gap(pair, MAPS, (1, 3)) == 0
    assert equivariance_gap(fixed, MAPS, (1, 3)) > 0.1


@pytest.mark.parametrize(
    ("layer", "reason"),
    [
        (Calling(lambda maps: maps + torch.arange(48)), "depends on where"),
        (Calling(lambda maps: maps[..., ::2, ::2]), "other than a strided"),
        (nn.Flatten(), "depends on where"),
        (nn.AdaptiveAvgPool2d((8, 12)), "other than a strided"),
        (nn.UpsamplingBilinear2d(scale_factor=2), "align_corners"),
        (nn.Conv2d(4, 4, 3, (2, 1), 1), "one stride for both axes"),
        (nn.Conv2d(4, 4, 3, 2), "halved evenly"),
        (nn.MaxPool2d(2, return_indices=True), "indices"),
    ],
    ids=str,
)
def test_what_cannot_be_converted_is_named_and_left_alone(layer, reason):
    network = nn.Sequential(nn.Conv2d(3, 4, 3, 2, 1))
    network.add_module("culprit", layer)
    with pytest.raises(InputError, match=f"layer culprit .{type(layer).__name__}.*{reason}"):
        make_equivariant(network, IMAGES)
    assert type(network) is nn.Sequential and network.training


def test_checkpointing_is_refused_since_its_gradients_would_be_wrong():
    conv = nn.Conv2d(4, 4, 3, 2, 1)
    saving = Calling(lambda maps: checkpoint(conv, maps, use_reentrant=True))
    with pytest.warns(UserWarning, match="requires_grad"):
        network = make_equivariant(nn.Sequential(nn.Conv2d(3, 4, 1), saving), IMAGES)
    with pytest.raises(InputError, match="with_cp"):
        network(IMAGES)
