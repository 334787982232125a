import pytest
import torch
from mmengine.dataset import pseudo_collate
from mmpose.registry import DATASETS

from sepose import load_model
from tests.egostan.reduced import reduced


@pytest.mark.parametrize("asked", [False, True])
@torch.no_grad()
def test_heatmaps_come_with_a_prediction_when_asked_for(asked, xregopose, tmp_path):
    cfg = reduced("egostan_res101_xregopose", xregopose, tmp_path)
    cfg.model.test_cfg = {"output_heatmaps": asked}
    model = load_model(cfg, device="cpu")
    batch = pseudo_collate([DATASETS.build(cfg.test_dataloader.dataset)[0]])
    (found,) = model.test_step(batch)
    assert ("pred_fields" in found) == asked
    if asked:
        (maps,), _ = model.head(model.backbone(model.data_preprocessor(batch)["inputs"]))
        assert torch.equal(found.pred_fields.heatmaps[1:], maps)
        assert not found.pred_fields.heatmaps[0].any()  # Head has none
