import numpy as np
import pytest
from mmpose.apis import inference_topdown

import sepose
from sepose.loading.configs import read_config
from sepose.models.multi_crop import MAX_CROPS, crop_shifts


@pytest.mark.parametrize("count", range(1, MAX_CROPS + 1))
def test_the_shifts_are_centred_and_distinct_along_each_axis(count):
    shifts = crop_shifts(count, 32)
    assert not shifts.sum(0).any()
    assert len(set(shifts[:, 0])) == len(set(shifts[:, 1])) == count


def test_each_shift_is_undone():
    """The 'network' finds the brightest pixel, so every crop must give the same answer."""
    cfg = read_config("demo_stock")
    cfg.model.update(type="MultiCropPoseEstimator", crops=3)
    cfg.model.test_cfg = {"output_heatmaps": True}
    cfg.model.head.decoder.heatmap_size = (64, 64)
    model = sepose.load_model(cfg)
    seen = []
    model.extract_feat = lambda crops: seen.append(crops) or crops
    model.head.forward = lambda crops: crops[:, :1].expand(-1, 17, -1, -1)
    photo = np.zeros((200, 200, 3), np.uint8)
    photo[89:92, 119:122] = 255
    (result,) = inference_topdown(model, photo, [[48.8, 48.8, 151.2, 151.2]])  # 2 pixels to 1
    assert len({int(crops[0, 0].argmax()) for crops in seen}) == 3
    assert np.allclose(result.pred_instances.keypoints, [120, 90], atol=1e-3)
    assert "pred_fields" not in result
