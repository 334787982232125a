import numpy as np
import pytest

from egostan.ops.fisheye import XREGOPOSE_CAMERA
from egostan.synthetic import headset
from egostan.synthetic.xregopose import FIGURE_JOINTS, LIMB_JOINTS, MOTIONS, MOTIONS_FPS


def film(style, zoom, frames, seed):
    worn = headset.Headset(XREGOPOSE_CAMERA, zoom, ahead_is_up=False, fps=MOTIONS_FPS)
    return worn, list(worn.film(np.random.default_rng(seed), FIGURE_JOINTS, frames, style))


def test_a_hand_is_marked_seen_when_the_picture_shows_its_arm_there(monkeypatch):
    red, blue = np.array([0.0, 0, 255]), np.array([255.0, 0, 0])
    outfit = dict.fromkeys(("shirt", "sleeves", "shorts", "shoes"), blue)
    monkeypatch.setattr(headset, "random_outfit", lambda _: outfit | {"skin": red, "gloves": red})
    marked, shown = [], []
    for seed in range(3):
        worn, shots = film(MOTIONS["walking"], 0.5, 16, seed)
        for image, pose, hidden in shots:
            x, y = worn.project(pose[[4, 7]]).round().astype(int).T
            shown.extend(image[y, x, 2] > image[y, x, 0])
            marked.extend(~hidden[[4, 7]])
    assert 0.2 < np.mean(marked) < 0.9
    assert np.mean(np.equal(marked, shown)) > 0.95


@pytest.mark.parametrize("clip", ["walking", "upper_stretching", "lower_stretching"])
def test_hands_and_legs_hide_for_less_than_a_window(clip):
    clips = [film(MOTIONS[clip], 0.02, 30, seed)[1] for seed in range(3)]
    hidden = np.array([[shot.hidden for shot in shots] for shots in clips])
    assert hidden[..., [4, 7]].mean() > 0.02
    assert hidden[..., [10, 14]].mean() > 0.2
    windows = np.stack([hidden[:, n : n + 18, LIMB_JOINTS] for n in range(0, 13, 3)])
    assert windows.all(0).sum() < 0.25 * windows[-1].sum()
