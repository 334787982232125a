import importlib.machinery
import importlib.util
import sys

import numpy as np
import pytest
import torch
from mmcv import ops
from mmpose.visualization import PoseLocalVisualizer

from sepose import compat

needs_lite = pytest.mark.skipif(
    not isinstance(sys.modules["mmcv._ext"], compat._MissingOps),
    reason="the full mmcv is installed",
)


@pytest.mark.parametrize(("offset", "kept"), [(0, [1, 2, 0]), (1, [1, 2])])
def test_nms(offset, kept):
    # The first two overlap by 1/3, or by 1/2 where a box includes its last pixel.
    boxes = torch.tensor([[0.0, 0, 2, 2], [1, 0, 3, 2], [9, 9, 12, 12]])
    assert ops.nms(boxes, torch.tensor([0.5, 0.9, 0.7]), 0.4, offset)[1].tolist() == kept


@needs_lite
def test_another_op_names_itself_and_the_remedy():
    with pytest.raises(NotImplementedError, match=r"'roi_align_forward' needs the full mmcv"):
        ops.roi_align(torch.zeros(1, 1, 4, 4), torch.zeros(1, 5), 2)


def test_a_full_mmcv_is_left_alone(monkeypatch):
    monkeypatch.delitem(sys.modules, "mmcv._ext")
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda name: importlib.machinery.ModuleSpec(name, None)
    )
    compat.apply()
    assert "mmcv._ext" not in sys.modules


@pytest.mark.filterwarnings("error:Conversion of an array")  # which newer NumPy refuses
def test_mmposes_visualizer_draws_a_joint_on_any_numpy():
    visualizer = PoseLocalVisualizer()
    visualizer.set_image(np.zeros((9, 9, 3), np.uint8))
    visualizer.draw_circles(np.array([4, 4]), radius=np.array([2]), face_colors=(9, 9, 9))
    assert visualizer.get_image()[4, :, 0].tolist() == [0, 0, 9, 9, 9, 9, 9, 0, 0]
