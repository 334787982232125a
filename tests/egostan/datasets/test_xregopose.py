import json
import shutil

import numpy as np
import pytest

from egostan.datasets import CropFrames, GenerateFrameTargets, XREgoPoseDataset
from egostan.datasets import xregopose as reader
from egostan.datasets.xregopose import action_of
from sepose import InputError

CAMERA = "TestSet/figure_000/env_001/cam_down"


@pytest.fixture
def root(xregopose, tmp_path):
    return shutil.copytree(xregopose, tmp_path / "copy")


def image(root, number):
    return root / CAMERA / f"rgba/figure_000.rgba.{number:06d}.png"


def label(root, number):
    return root / CAMERA / f"json/figure_000_{number:06d}.json"


def opened(root, split="TestSet", **options):
    return XREgoPoseDataset(split, data_root=str(root), **options)


def windows(dataset):
    return [dataset.get_data_info(i)["frame_numbers"].tolist() for i in range(len(dataset))]


def test_the_stride_is_skip_plus_one_and_windows_stay_in_their_folder(root):
    assert windows(opened(root, "TrainSet", length=3, skip=3)) == [[1, 5, 9], [2, 6, 10]] * 2


def test_joints_are_chosen_by_name_and_given_in_metres_from_the_neck(root):
    content = json.loads(label(root, 1).read_text())
    content["joints"] = [{"name": "mixamorig:Hips"}, *content["joints"][::-1]]
    content["pts3d_fisheye"] = [list(range(17)), [0] * 17, [0] * 17]
    content["pts2d_fisheye"] = [list(range(17)), [-5] * 17]
    label(root, 1).write_text(json.dumps(content), encoding="utf-8-sig")
    data = opened(root).get_data_info(0)
    assert data["keypoints"][0, :3].tolist() == [[16, -5], [15, -5], [14, -5]]
    assert data["keypoints_3d"][0, :3, 0] == pytest.approx([0.01, 0, -0.01])


def test_a_joint_without_a_label_is_masked_and_a_frame_without_a_root_is_left_out(root):
    for number, joint in ((1, 4), (2, 1)):
        content = json.loads(label(root, number).read_text())
        content["pts2d_fisheye"][0][joint], content["pts3d_fisheye"][2][joint] = None, np.inf
        label(root, number).write_text(json.dumps(content))
    dataset = opened(root)
    data = dataset.get_data_info(0)
    assert windows(dataset)[:2] == [[1], [3]]
    assert np.isfinite(data["keypoints"]).all()
    assert np.flatnonzero(data["keypoints_visible"] == 0).tolist() == [4]
    assert np.flatnonzero(np.isnan(data["keypoints_3d"]).all(-1)).tolist() == [4]


def test_files_pair_by_number_whatever_their_digits_and_case(root):
    clean = opened(root).get_data_info(4)["keypoints"]
    image(root, 5).rename(image(root, 5).with_name("figure_000.rgba.0005.PNG"))
    shutil.copy(label(root, 6), label(root, 6).with_name("figure_000_0006.json"))
    image(root, 7).with_name("._figure_000.rgba.000007.png").write_text("macOS")
    (root / "TestSet").rename(root / "testset")
    dataset = opened(root)
    assert len(dataset) == 10
    assert dataset.get_data_info(4)["img_path"].endswith("0005.PNG")
    assert np.array_equal(dataset.get_data_info(4)["keypoints"], clean)


@pytest.mark.parametrize(
    ("cause", "spoil"),
    [
        ("no image", lambda root: image(root, 4).unlink()),
        ("no label", lambda root: label(root, 4).unlink()),
        ("neither file", lambda root: (image(root, 4).unlink(), label(root, 4).unlink())),
        (
            "an unreadable image",
            lambda root: image(root, 4).write_bytes(image(root, 4).read_bytes()[:900]),
        ),
        ("an unreadable label", lambda root: label(root, 4).write_text('{"action": ')),
        (
            "two different files",
            lambda root: label(root, 4).with_name("x_0004.json").write_text("{}"),
        ),
    ],
)
def test_a_gap_is_counted_and_no_window_spans_it(cause, spoil, root):
    assert len(opened(root)) == 10  # and the index must notice the change
    spoil(root)
    dataset = opened(root, length=2, skip=1)
    assert windows(dataset) == [[1, 3], [5, 7], [6, 8], [7, 9], [8, 10]]
    assert dataset.describe_gaps() == f"Frames left out: 1 with {cause}."


def test_damage_inside_an_image_stops_a_test_but_not_a_training(root):
    content = image(root, 1).read_bytes()
    image(root, 1).write_bytes(content[:100] + bytes(200) + content[300:])
    assert opened(root)[0]["frame_numbers"] != [1]
    with pytest.raises(InputError, match=r"000001\.png: the image is damaged"):
        opened(root, test_mode=True)[0]


def test_only_a_changed_folder_is_read_again_and_nothing_is_written_beside_the_data(
    root, monkeypatch
):
    files = set(root.rglob("*"))
    before = opened(root, "TrainSet").get_data_info(12)
    read, real = [], reader.read_label
    monkeypatch.setattr(reader, "read_label", lambda path: read.append(path) or real(path))
    np.testing.assert_equal(opened(root, "TrainSet").get_data_info(12), before)
    assert not read
    changed = next(root.glob("TrainSet/figure_001/*/*/json/*000003.json"))
    changed.write_text(changed.read_text().replace("upper_stretching", "lower_stretching"))
    assert opened(root, "TrainSet").get_data_info(12)["action"] == "LowerStretching"
    assert len(read) == 10
    assert set(root.rglob("*")) == files


@pytest.mark.parametrize("fault", ["truncated", "newer", "pickled", "unwritable"])
def test_an_unusable_index_is_rebuilt(fault, root, tmp_path):
    cache = tmp_path / "index"
    opened(root, cache_dir=cache)
    (file,) = cache.iterdir()
    arrays = dict(np.load(file))
    emptied = {key: value[:0] if "/" in key else value for key, value in arrays.items()}
    if fault == "truncated":
        file.write_bytes(file.read_bytes()[:500])
    elif fault == "newer":
        np.savez(file, **emptied | {"version": reader.INDEX_VERSION + 1})
    elif fault == "pickled":
        np.savez(file, **emptied | {"version": np.array(1, object)})
    else:
        cache = file / "below a file"
    assert len(opened(root, cache_dir=cache)) == 10


def test_what_cannot_be_served_is_named(root):
    with pytest.raises(InputError, match="no 25 in a row"):
        opened(root, length=5, skip=5)
    with pytest.raises(InputError, match="it has no TestSet"):
        opened(root / "TrainSet")


def test_actions():
    clips = ["Counting__1__mixamo_com_2", "Counting_mixamo_com", "walking", "Walking"]
    assert list(map(action_of, clips)) == ["Gesticuling", "UpperStretching", "Walking", "Unknown"]


@pytest.mark.parametrize("zoom", [1, 0.25])
def test_the_crop_and_the_target_worked_by_hand(zoom):
    frame = np.zeros((int(800 * zoom), int(1280 * zoom), 3), np.uint8)
    frame[:, int(180 * zoom) : int(1120 * zoom)] = 255
    data = {
        "img": [frame],
        "keypoints": np.array([[[385.0, 400]]]),
        "keypoints_visible": np.ones((1, 1)),
    }
    data = CropFrames((368, 368), (1280, 800), (180, 1120))(data)
    assert (data["img"][0] == 255).all()
    codec = {"type": "GDPEHeatmap", "input_size": (368, 368), "heatmap_size": (47, 47), "sigma": 3}
    exact = GenerateFrameTargets(codec)(data)["heatmaps"][0]  # centred at (10.25, 23.5)
    assert exact[23, 10] == pytest.approx(np.exp(-(0.25**2 + 0.5**2) / 18))
    assert GenerateFrameTargets(codec, round_centres=True)(data)["heatmaps"].max() == pytest.approx(
        1
    )


def test_the_released_target_is_blank_above_the_map_and_still_counts():
    codec = {"type": "GDPEHeatmap", "input_size": (47, 47), "heatmap_size": (47, 47), "sigma": 3}
    data = {
        "transformed_keypoints": np.array([[[20, -2.0], [20, -0.8], [20, 49]]]),
        "keypoints_visible": np.ones((1, 3)),
    }
    default, released = (
        GenerateFrameTargets(codec, False, flag, flag)(data) for flag in (False, True)
    )
    assert default["heatmaps"][0].max() == pytest.approx(np.exp(-4 / 18))
    assert released["heatmaps"].max((1, 2)) == pytest.approx([0, 1, np.exp(-9 / 18)])
    assert released["keypoint_weights"].all()


def test_a_frame_of_another_shape_is_refused():
    with pytest.raises(InputError, match="clip: a frame of 100×100"):
        CropFrames((64, 64), (1280, 800))({"img": [np.zeros((100, 100, 3))], "img_path": "clip"})
