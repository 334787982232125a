import numpy as np
import pytest
import torch

from egostan.video.attention import token_attention
from sepose import load_model


@pytest.mark.parametrize(("readout", "first_row"), [("fmt", 0), ("slice", 64)])
def test_the_picture_shows_the_row_of_the_token_at_the_joint(readout, first_row):
    """The attention is replaced by one whose value is 1000 × its row + its column."""
    model = load_model("egostan_thin", device="cpu")
    transformer = type(model.backbone.transformer)(5, 64, (4, 4), readout, width=8, depth=1)
    count = len(transformer.positions)
    numbered = 1000 * torch.arange(count)[:, None] + torch.arange(count)
    transformer.attention = lambda _: numbered[None, None, None].float()
    model.backbone.transformer = transformer
    looks = token_attention(model, {"inputs": torch.zeros(5, 3, 64, 64)}, np.array([0.8, 0.3]))
    assert looks.shape == (5, 4, 4)
    assert looks.ravel().tolist() == numbered[first_row + 4 + 3, -80:].tolist()
