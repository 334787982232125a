import pytest
import torch
from torch import nn

from egostan.models import SpatioTemporalTransformer
from sepose import InputError

MAPS = torch.randn(2, 3, 8, 2, 4, generator=torch.Generator().manual_seed(0))


def without_blocks(readout, **options):
    transformer = SpatioTemporalTransformer(
        3, 8, (4, 2), readout, **{"width": 8, "depth": 0} | options
    )
    nn.init.zeros_(transformer.positions)
    return transformer


@pytest.mark.parametrize("options", [{}, {"patch": 2, "width": 32}], ids=str)
def test_slice_keeps_the_last_frame_and_avg_averages_frames(options):
    assert torch.equal(without_blocks("slice", **options)(MAPS), MAPS[:, -1])
    assert torch.allclose(without_blocks("avg", **options)(MAPS), MAPS.mean(1))


def test_fmt_keeps_its_own_tokens_with_no_shortcut_from_the_frames():
    transformer = without_blocks("fmt")
    assert torch.equal(transformer(MAPS)[1].flatten(1).T, transformer.feature_map_tokens)


def test_the_shortcut_adds_the_last_frame_to_those_tokens():
    transformer = without_blocks("fmt", shortcut=True)
    assert transformer.state_dict().keys() == without_blocks("fmt").state_dict().keys()
    expected = transformer.feature_map_tokens.T.view(8, 2, 4) + MAPS[:, -1]
    assert torch.equal(transformer(MAPS), expected)


def test_fmt_attends_to_every_frame_and_knows_their_order():
    transformer = SpatioTemporalTransformer(3, 8, (4, 2), width=16, depth=1).eval()
    maps = MAPS.clone().requires_grad_()
    (gradient,) = torch.autograd.grad(transformer(maps)[0].sum(), maps)
    assert (gradient[0].abs().sum(1) > 0).all()
    assert not gradient[1].any()
    assert not torch.allclose(transformer(MAPS), transformer(MAPS.flip(1)), atol=1e-4)


def test_a_block_matches_torchs_pre_norm_layer():
    (block,) = SpatioTemporalTransformer(
        1, 8, (1, 1), width=16, depth=1, heads=2, head_width=8, mlp_width=24
    ).blocks
    stock = nn.TransformerEncoderLayer(
        16, 2, 24, activation="gelu", batch_first=True, norm_first=True
    )
    stock.self_attn.in_proj_weight, stock.self_attn.out_proj = block.qkv.weight, block.output[0]
    stock.linear1, stock.linear2 = block.mlp[1], block.mlp[4]
    tokens = torch.randn(2, 5, 16)
    assert torch.allclose(block.eval()(tokens), stock.eval()(tokens), atol=1e-5)


def test_maps_of_another_size_are_refused():
    with pytest.raises(InputError, match="map_size"):
        without_blocks("fmt")(MAPS.transpose(-1, -2))


def test_the_attention_is_that_of_torchs_layer_in_every_block():
    transformer = SpatioTemporalTransformer(3, 8, (4, 2), "slice", 1, 8, 2, 2, 4).eval()
    tokens = MAPS.permute(0, 1, 3, 4, 2).flatten(1, 3) + transformer.positions
    found = transformer.attention(MAPS)
    stock = nn.MultiheadAttention(8, 2, bias=False, batch_first=True)
    for depth, block in enumerate(transformer.blocks):
        stock.in_proj_weight = block.qkv.weight
        _, expected = stock(*[block.norm(tokens)] * 3, average_attn_weights=False)
        assert torch.allclose(found[:, depth], expected, atol=1e-6)
        tokens = block(tokens)
    # The last block works out only the tokens that are kept.
    assert torch.allclose(transformer(MAPS).flatten(2).mT, tokens[:, -8:], atol=1e-5)
