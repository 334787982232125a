import pytest
import torch
from mmpose.models import HeatmapHead, ResNet

from sepose.models import APSResNet, APSUNetHead, BlurResNet
from sepose.nn import BlurPool
from tests.support import enliven, equivariance_gap

THIN = {"stem_channels": 8, "base_channels": 8}


def test_blur_and_halve_by_hand():
    maps = torch.zeros(1, 1, 4, 4)
    maps[..., 1, 2] = 16
    blur_and_halve = BlurPool(1, 2, taps=3, replicate=True)
    assert blur_and_halve(maps)[0, 0].tolist() == [[0, 2], [0, 2]]
    assert blur_and_halve(maps + 1)[0, 0].tolist() == [[1, 3], [1, 3]]


@pytest.mark.parametrize("options", [{"depth": 18}, {"depth": 50}, {"depth": 50, "style": "caffe"}])
def test_blur_pooling_takes_stock_weights_and_steadies_the_features(options):
    def change(network):
        before, after = network(crops)[-1], network(crops.roll((1, 1), (-1, -2)))[-1]
        assert before.shape[-2:] == (2, 3)
        return (after - before).norm() / before.norm()

    stock, blurred = enliven(ResNet(**options, **THIN)), BlurResNet(**options, **THIN)
    blurred.load_state_dict(stock.state_dict())
    blurred.eval()
    crops = torch.randn(2, 3, 64, 96)
    assert change(blurred) < change(stock) / 3


def test_the_aps_unet_is_equivariant_only_at_multiples_of_its_output_stride():
    options = {"in_channels": 64, "out_channels": 3, "deconv_out_channels": (8, 8, 8)}
    encoder = enliven(APSResNet(18, out_indices=(0, 1, 2, 3), **THIN))
    head = enliven(APSUNetHead(skip_channels=(8, 16, 32), **options))
    stock = enliven(torch.nn.Sequential(ResNet(18, **THIN), HeatmapHead(**options)))
    crops = torch.randn(4, 3, 64, 96)

    def unet(crops):
        return head(encoder(crops))

    assert equivariance_gap(unet, crops, (4, 12), (1, 3)) < 1e-3
    assert equivariance_gap(stock, crops, (4, 12), (1, 3)) > 0.1
    assert equivariance_gap(unet, crops, (2, 2), (0, 0)) > 0.1
