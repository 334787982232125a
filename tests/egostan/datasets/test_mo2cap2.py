import shutil

import h5py
import numpy as np
import pytest
from scipy.io import savemat
from torch.utils.data import DataLoader

from egostan.datasets import Mo2Cap2Dataset, Mo2Cap2TestDataset
from sepose import InputError
from tests.forking import SERVER


def test_a_still_is_read_as_stored(mo2cap2):
    with h5py.File(mo2cap2 / "training_data/mo2cap2_chunk_0003.hdf5") as chunk:
        red, pixels, pose = chunk["Images"][1, 0], chunk["Annot2D"][1], chunk["Annot3D"][1]
    dataset = Mo2Cap2Dataset(chunks=(-2, None), data_root=str(mo2cap2))
    data = dataset[1]
    assert len(dataset) == 8
    assert np.array_equal(data["img"][0][..., 2], red)
    assert np.allclose(data["keypoints"][0], pixels - (32, 0), atol=1e-4)
    assert np.allclose(data["keypoints_3d"][0], (pose - pose[0]) / 1000, atol=1e-6)
    other = Mo2Cap2Dataset((-2, None), "bgr", x_offset=33, data_root=str(mo2cap2))[1]
    assert np.array_equal(other["img"][0][..., 0], red)
    assert np.allclose(other["keypoints"], data["keypoints"] - (1, 0), atol=1e-4)


@pytest.mark.parametrize(
    ("start", "workers"), [("fork", 2), (SERVER, 1)], ids=["inherited", "pickled"]
)
def test_workers_read_what_the_main_process_does(start, workers, mo2cap2):
    dataset = Mo2Cap2Dataset(data_root=str(mo2cap2))
    expected = [dataset[index]["img"][0] for index in range(len(dataset))]
    loader = DataLoader(
        dataset, batch_size=None, num_workers=workers, multiprocessing_context=start
    )
    assert np.array_equal([data["img"][0].numpy() for data in loader], expected)


def test_a_truncated_chunk_is_named(mo2cap2, tmp_path):
    chunk = shutil.copytree(mo2cap2, tmp_path / "copy") / "training_data/mo2cap2_chunk_0002.hdf5"
    chunk.write_bytes(chunk.read_bytes()[:9000])
    with pytest.raises(InputError, match=r"0002\.hdf5: not a whole Mo2Cap2 chunk"):
        Mo2Cap2Dataset(data_root=str(tmp_path / "copy"))


@pytest.mark.parametrize(
    ("name", "first", "actions"),
    [
        (
            "olek_outdoor",
            158,
            {817: "walking", 818: "crouching", 2840: "crawling", 2841: None, 2901: None},
        ),
        (
            "weipeng_studio",
            387,
            {1534: "boxing", 1535: "sitting", 3018: "crouching", 3288: "waving"},
        ),
    ],
)
def test_test_frames_find_their_row_and_action(name, first, actions, mo2cap2, tmp_path):
    folder = tmp_path / "test_data" / name
    folder.mkdir(parents=True)
    source = next((mo2cap2 / name).iterdir())
    for number in actions:
        shutil.copy(source, folder / f"{source.stem[:-4]}{number:04d}{source.suffix}")
    poses = np.zeros((3000, 15, 3))
    poses[:, 1, 0] = np.arange(3000)
    savemat(folder.parent / f"{name}_gt.mat", {"pose_gt": poses})
    dataset = Mo2Cap2TestDataset(name, data_root=str(tmp_path))
    frames = [dataset.get_data_info(index) for index in range(len(dataset))]
    assert {first + round(1000 * f["keypoints_3d"][0, 1, 0]): f["action"] for f in frames} == {
        number: action for number, action in actions.items() if action
    }
