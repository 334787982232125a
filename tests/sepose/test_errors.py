import contextlib

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from scipy.io import savemat

from sepose.datasets.lsp import _read_joints
from sepose.errors import InputError, blaming
from sepose.loading.checkpoints import read_checkpoint
from sepose.motion.media.images import check_image, read_photo


def test_only_the_expected_error_is_called_bad_input():
    with pytest.raises(InputError, match=r"^a.json: unusable \(no entry 'x'\)$"):  # noqa: SIM117
        with blaming("a.json", "unusable", KeyError):
            raise KeyError("x")
    with pytest.raises(ZeroDivisionError), blaming("a.json", "unusable", KeyError):
        raise ZeroDivisionError


def picture(path):
    cv2.imwrite(str(path), np.arange(192, dtype=np.uint8).reshape(8, 8, 3))


def labels(path):
    savemat(path, {"joints": np.ones((3, 14, 2))}, do_compression=True)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "write", "read"),
    [
        ("a.png", picture, check_image),
        ("a.tif", picture, check_image),
        ("a.jpg", picture, read_photo),
        ("a.webp", picture, read_photo),
        ("a.mat", labels, lambda path: _read_joints(str(path))),
        ("a.pth", lambda path: torch.save({"w": torch.ones(2)}, path), read_checkpoint),
        ("a.safetensors", lambda path: save_file({"w": torch.ones(2)}, path), read_checkpoint),
    ],
)
def test_a_damaged_file_is_read_or_refused_in_one_message(tmp_path, name, write, read):
    path, random = tmp_path / name, np.random.default_rng(0)
    write(path)
    read(path)
    whole = np.fromfile(path, np.uint8)
    for _ in range(40):
        damaged = whole[: random.choice([len(whole), random.integers(1, len(whole))])].copy()
        damaged[random.integers(len(damaged))] ^= 0xFF
        damaged.tofile(path)
        with contextlib.suppress(InputError):
            read(path)
    whole[:20].tofile(path)
    with pytest.raises(InputError, match=name):
        read(path)
