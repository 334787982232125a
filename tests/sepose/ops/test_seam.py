import numpy as np
import pytest
import torch

from sepose.datasets import LSPDataset
from sepose.ops.circular import plausible_copies
from tests.support import real_data


@pytest.mark.parametrize(
    ("joint", "others", "expected"),
    [
        ((1, 50), [(80, 50), (70, 60)], (97, 50)),
        ((95, 50), [(15, 50), (20, 60)], (-1, 50)),
        ((2, 127), [(80, 20), (70, 30)], (98, -1)),
        ((1, 50), [(15, 50), (20, 60)], (1, 50)),
        ((20, 50), [(85, 50), (84, 60)], (20, 50)),  # far from the seam
        ((1, 50), [(95, 50), (94, 60)], (97, 50)),  # every joint is near the seam
    ],
)
def test_a_joint_stranded_at_the_seam_joins_the_others(joint, others, expected):
    keypoints = torch.tensor([[joint, *others]], dtype=torch.float64)
    result = plausible_copies(keypoints, torch.tensor([[0.6, 0.9, 0.8]]), torch.tensor([96.0, 128]))
    assert result[0].tolist() == [list(expected), *map(list, others)]


def test_an_unsure_joint_is_no_guide():
    keypoints = torch.tensor([[(1, 50), (60, 50), (12, 50)]], dtype=torch.float64)
    result = plausible_copies(keypoints, torch.tensor([[0.9, 0.9, 0.1]]), torch.tensor([96.0, 128]))
    assert result[0, 0].tolist() == [97, 50]


@pytest.mark.parametrize("decoded", [125, 125 - 128])
def test_an_ankle_at_the_bottom_does_not_join_the_head(decoded):
    keypoints = torch.tensor([[(64.0, decoded), (64, 22), (64, 70), (64, 96)]])
    result = plausible_copies(keypoints, torch.ones(1, 4), torch.tensor([128.0, 128]))
    assert result[0, :, 1].tolist() == [125, 22, 70, 96]


def test_real_labels_stay_where_they_are_in_a_shifted_crop():
    dataset = LSPDataset(data_root=str(real_data("lspet")), photos=(-500, -1))
    people = [dataset.get_data_info(index) for index in range(len(dataset))]
    joints, labelled, boxes = (
        torch.from_numpy(np.concatenate([person[key] for person in people]))
        for key in ("keypoints", "keypoints_visible", "bbox")
    )
    start, end = boxes[:, None, :2], boxes[:, None, 2:]
    in_crop = 64 + 128 * (joints - (start + end) / 2) / (1.25 * (end - start).amax(-1, True))
    for shift in range(-8, 9):
        result = plausible_copies(in_crop + shift, labelled, torch.tensor([128.0, 128]))
        assert torch.equal(result[labelled > 0], (in_crop + shift)[labelled > 0])
