import pytest
import torch

from sepose.ops.legs import place_legs
from sepose.ops.windows import centroid

# The knee, ankle, heel and toe of the leg in front and of the one behind, in mid-stride.
FRONT = torch.tensor([[37.0, 42], [43, 52], [42, 54], [47, 53]])
BACK = torch.tensor([[28.0, 43], [20, 50], [18, 51], [22, 55]])


def peaks(points, height):
    cells = torch.arange(64.0)
    squares = (cells - points[:, :1, None]) ** 2 + (cells[:, None] - points[:, 1:, None]) ** 2
    return torch.tensor(height).reshape(-1, 1, 1) * torch.exp(-(squares / 4).clamp(max=12))


def decoded(left, right):
    """Together, and each map alone. Both are (2, 4, 2), for the left leg and the right."""
    chances = torch.stack([left, right], 1)[None]
    rows = (FRONT + BACK)[:, 1] / 2
    both = place_legs(chances, chances**2, rows[None], (0.04, 0.08)), centroid(chances**2)
    return (points[0].transpose(0, 1) for points in both)


def test_legs_stay_apart_when_both_maps_favour_one():
    left, right = peaks(FRONT, 0.6) + peaks(BACK, 0.2), peaks(FRONT, 0.45) + peaks(BACK, 0.3)
    together, alone = decoded(left, right)
    torch.testing.assert_close(together, torch.stack([FRONT, BACK]), atol=0.2, rtol=0)
    assert (alone[1, 1] - BACK[1]).norm() > (alone[1, 1] - FRONT[1]).norm()


def test_a_toe_follows_its_ankle_against_its_own_map():
    sure, misled = [0.7, 0.7, 0.7, 0.3], [0.1, 0.1, 0.1, 0.5]
    left, right = peaks(FRONT, sure) + peaks(BACK, misled), peaks(FRONT, misled) + peaks(BACK, sure)
    together, alone = decoded(left, right)
    torch.testing.assert_close(together, torch.stack([FRONT, BACK]), atol=0.2, rtol=0)
    assert (alone[0, 3] - BACK[3]).norm() < (alone[0, 3] - FRONT[3]).norm()


@pytest.mark.parametrize("gap", [0, 1.5])
@pytest.mark.parametrize(("place", "height"), [(BACK, 0.02), (FRONT - torch.tensor([0, 22]), 0.3)])
def test_legs_side_by_side_are_not_parted_by_a_faint_peak_or_a_hand(gap, place, height):
    beside, faint = FRONT + torch.tensor([gap, 0]), peaks(place, height)
    together, _ = decoded(peaks(FRONT, 0.7) + faint, peaks(beside, 0.7) + faint)
    torch.testing.assert_close(together, torch.stack([FRONT, beside]), atol=0.2, rtol=0)
