import numpy as np
import pytest
from scipy.io import savemat

from sepose import InputError
from sepose.datasets import LSPDataset
from tests.support import real_data


def write_lsp(root, count=3, extended=True, name="im{:05d}.jpg"):
    """Photo n's joint j is at (10n + j, 100 + 2j). Joint 0 is flagged 0, and the others 1."""
    joints = np.ones((count, 14, 3))
    joints[..., 0] = 10 * np.arange(1, count + 1)[:, None] + np.arange(14)
    joints[..., 1] = 100 + 2 * np.arange(14)
    joints[:, 0, 2] = 0
    savemat(root / "joints.mat", {"joints": joints.transpose((1, 2, 0) if extended else (2, 1, 0))})
    (root / "images").mkdir()
    for number in range(1, count + 1):
        (root / "images" / name.format(number)).touch()
    return str(root)


@pytest.mark.parametrize("count", [3, 14])  # where the two layouts' shapes are easiest to confuse
def test_the_extended_set_boxes_only_flagged_joints(count, tmp_path):
    person = LSPDataset(data_root=write_lsp(tmp_path, count)).get_data_info(1)
    assert person["img_path"].endswith("im00002.jpg")
    assert person["keypoints"][0, 5].tolist() == [25, 110]
    assert person["keypoints_visible"].tolist() == [[0] + [1] * 13]
    assert person["bbox"].tolist() == [[21, 102, 33, 126]]


@pytest.mark.parametrize("count", [3, 14])
def test_the_original_set_labels_hidden_joints_too(count, tmp_path):
    root = write_lsp(tmp_path, count, extended=False, name="IM{:04d}.JPG")
    person = LSPDataset(data_root=root).get_data_info(1)
    assert person["img_path"].endswith("IM0002.JPG")
    assert person["keypoints_visible"].all()
    assert person["bbox"].tolist() == [[20, 100, 33, 126]]


def test_photos_select_a_range(tmp_path):
    root = write_lsp(tmp_path, 5)
    for photos, expected in (((1, -3), [1, 2, 3]), ((-2, -1), [4, 5]), ((2, 2), [2])):
        dataset = LSPDataset(data_root=root, photos=photos)
        assert [dataset.get_data_info(i)["id"] for i in range(len(dataset))] == expected
    with pytest.raises(InputError, match="labels 5 photos"):
        LSPDataset(data_root=root, photos=(1, 6))


def test_flips_swap_left_and_right(tmp_path):
    flips = LSPDataset(data_root=write_lsp(tmp_path)).metainfo["flip_indices"]
    assert flips == [5, 4, 3, 2, 1, 0, 11, 10, 9, 8, 7, 6, 12, 13]


def test_bad_files_are_named(tmp_path):
    root = write_lsp(tmp_path)
    (tmp_path / "images/im00002.jpg").unlink()
    with pytest.raises(InputError, match=r"photo 2 .* is missing"):
        LSPDataset(data_root=root)
    savemat(tmp_path / "joints.mat", {"joints": np.ones((16, 3, 3))})
    with pytest.raises(InputError, match=r"joints.mat: 'joints' has shape \(16, 3, 3\)"):
        LSPDataset(data_root=root)
    (tmp_path / "joints.mat").write_text("<html>")
    with pytest.raises(InputError, match=r"joints\.mat: not an LSP"):
        LSPDataset(data_root=root)


def test_the_real_validation_photos():
    assert len(LSPDataset(data_root=str(real_data("lspet")), photos=(-500, -1))) == 500
