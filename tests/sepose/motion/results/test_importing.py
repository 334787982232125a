"""Other tools' keypoints."""

import json

import numpy as np
import pytest

from sepose import load_results
from sepose.cli import main
from sepose.errors import InputError
from sepose.motion.results.foreign import read_deeplabcut, read_openpose
from sepose.motion.results.importing import as_results
from sepose.motion.results.stored import Results
from sepose.motion.skeleton import plain_name
from tests.support import refusal, run

DEEPLABCUT = """scorer,net,net,net,net,net,net
bodyparts,LKnee,LKnee,LKnee,snout,snout,snout
coords,x,y,likelihood,x,y,likelihood
4,1.5,2.0,0.9,7.0,8.0,0.01
6,3.5,4.0,0.8,,,
"""
# Somebody who is 180 pixels tall, by the height of each part and its distance from the midline.
PARTS = {
    **{"Nose": (168, 0), "Neck": (150, 0), "Head": (180, 0), "MidHip": (94, 0), "Eye": (171, 3)},
    **{"Ear": (169, 8), "Shoulder": (147, 19), "Elbow": (116, 22), "Wrist": (89, 24)},
    **{"Hip": (94, 10), "Knee": (51, 10), "Ankle": (7, 10), "Heel": (1, 9), "BigToe": (0, 11)},
    "SmallToe": (0, 17),
}
FEET = " LBigToe LSmallToe LHeel RBigToe RSmallToe RHeel"
BODY_25 = (
    "Nose Neck RShoulder RElbow RWrist LShoulder LElbow LWrist MidHip RHip RKnee RAnkle LHip LKnee "
    "LAnkle REye LEye REar LEar" + FEET
)
BODY_25B = (
    "Nose LEye REye LEar REar LShoulder RShoulder LElbow RElbow LWrist RWrist LHip RHip LKnee "
    "RKnee LAnkle RAnkle Neck Head" + FEET
)
HUMAN_36M = (
    "MidHip RHip RKnee RAnkle LHip LKnee LAnkle Neck Neck Nose Head LShoulder LElbow LWrist "
    "RShoulder RElbow RWrist"
)


def standing(order, x=300):
    parts = [(PARTS.get(name) or PARTS[name[1:]], name[0] == "L") for name in order.split()]
    return np.array([(x + (out if left else -out), 200 - up, 1.0) for (up, out), left in parts])


def write_frames(folder, *frames):
    folder.mkdir(parents=True, exist_ok=True)
    for number, poses in enumerate(frames):
        people = [{"person_id": [-1], "pose_keypoints_2d": p.ravel().tolist()} for p in poses]
        (folder / f"v_{number:012d}_keypoints.json").write_text(json.dumps({"people": people}))
    return folder


@pytest.mark.parametrize(
    "resave",
    [
        str,
        lambda text: text.replace("\n", ",checked\n").replace(",,,", ",n/a,N/A,None"),
        lambda text: "\ufeff" + text.replace("\n", ",\r\n\r\n"),
        lambda text: "sep=;\n" + text.replace(",", ";").replace(".", ","),
    ],
)
def test_deeplabcuts_table_for_one_animal(resave, tmp_path):
    (tmp_path / "a.csv").write_bytes(resave(DEEPLABCUT).encode())
    table = read_deeplabcut(tmp_path / "a.csv", 10)
    assert (list(table.skeleton), table.frame_of.tolist()) == (["left_knee", "snout"], [0, 2])
    np.testing.assert_allclose(table.times, [0.4, 0.5, 0.6])
    np.testing.assert_allclose(table.poses[..., 0], [[1.5, np.nan], [3.5, np.nan]])


@pytest.mark.parametrize(
    ("text", "fps", "cause"),
    [
        (DEEPLABCUT, None, "--fps"),
        (DEEPLABCUT[:-6], 30, "line 5: cannot read it"),
        (DEEPLABCUT.replace("\n6,", "\n4,"), 30, "a frame twice"),
        (DEEPLABCUT.replace("likelihood", "z"), 30, "needs one x, one y"),
        (DEEPLABCUT.replace("0.9", "0").replace("0.8", "-1"), 30, "every joint in it scores under"),
        ("".join(DEEPLABCUT.splitlines(True)[:3]), 30, "no frames"),
    ],
)
def test_a_bad_deeplabcut_table_is_named(text, fps, cause, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=f"a.csv.*{cause}"):
        as_results(tmp_path / "a.csv", fps)


def test_an_import_follows_its_source_and_rate_unless_it_was_edited(tmp_path):
    (source := tmp_path / "a.csv").write_text(DEEPLABCUT)
    assert as_results(source, 30) == as_results(source, 30) == tmp_path / "a_sepose"
    table = as_results(source, 60) / "keypoints.csv"
    table.write_text(table.read_text().replace("1.500", "9"))
    with pytest.raises(InputError, match="has been changed"):
        as_results(source, 2)
    assert Results.read(as_results(source, 2, overwrite=True)).table.times[0] == 2


def test_openpose_people_keep_their_numbers_when_the_list_is_shuffled(tmp_path):
    hidden = np.c_[np.ones((25, 2)), np.arange(25) != 9]
    frames = [(100, 500), (505, 105), (510,), (515, 115)]
    write_frames(tmp_path, *([standing(BODY_25, x) * hidden for x in places] for places in frames))
    table = read_openpose(tmp_path, 30)
    assert [table.skeleton[k] for k in (9, 13, 21)] == ["right_hip", "left_knee", "left_heel"]
    tracks = table.tracks()
    np.testing.assert_equal(tracks[0].points[:, 0, 0], [100, 105, np.nan, 115])
    np.testing.assert_equal(tracks[1].points[:, 0, 0], [500, 505, 510, 515])
    assert np.isnan(tracks[1].points[:, 9]).all()


def test_an_unknown_openpose_skeleton_is_not_guessed(tmp_path):
    (tmp_path / "v_0.json").write_text(json.dumps({"people": [{"pose_keypoints_2d": [1] * 69}]}))
    with pytest.raises(InputError, match="needed to name the 23 joints"):
        read_openpose(tmp_path, 30)


def test_other_tools_spellings():
    spellings = ["LBigToe", "Left Big Toe", "toe_l", "LEFT_FOOT_INDEX", "l_toes", "leftBigToe"]
    assert set(map(plain_name, spellings)) == {"left_big_toe"}
    assert [plain_name(name) for name in ("Leg", "REye", "R")] == ["leg", "right_eye", "r"]


@pytest.mark.parametrize(
    ("spellings", "plain"),
    [
        ("LKNEE lknee leftknee LEFTKNEE kneeL kneel KneeLeft Lt_Knee L.Knee LKNE", "left_knee"),
        ("RHEEL rheel heelr rightheel RHEE heel-r", "right_heel"),
        ("RTOE rbigtoe RIGHTBIGTOE toeR Right_Hallux", "right_big_toe"),
        ("heel HEEL", "heel"),
        ("rear", "rear"),
    ],
)
def test_a_side_may_be_joined_to_its_part(spellings, plain):
    assert set(map(plain_name, spellings.split())) == {plain}


def test_names_that_may_be_a_lacking_part_are_listed(tmp_path):
    (tmp_path / "a.csv").write_text(DEEPLABCUT.replace("LKnee", "knee"))
    with pytest.warns(UserWarning, match=r"not known: knee, snout. .* needs its side"):
        assert "knee, snout" in load_results(tmp_path / "a.csv", fps=30).warnings[0]


@pytest.mark.parametrize("order", [BODY_25, BODY_25B])
@pytest.mark.parametrize("view", [(1, 1), (0.1, 1), (1, 0.4)])
@pytest.mark.parametrize("lowest", [200, 120])
def test_skeletons_of_one_length_are_told_apart(order, view, lowest, tmp_path):
    pose = standing(order)
    pose[pose[:, 1] > lowest] = 0  # out of the picture
    table = read_openpose(write_frames(tmp_path, [pose * (*view, 1)]), 30)
    assert list(table.skeleton) == [plain_name(n.replace("Mid", "")) for n in order.split()]


def test_a_skeleton_of_a_usual_length_that_is_another_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"name the 17 joints.* not those of COCO$"):
        read_openpose(write_frames(tmp_path, [standing(HUMAN_36M)]), 30)


@pytest.mark.parametrize("lowest", [0, -1])
def test_shares_of_a_frame_are_refused(lowest, tmp_path):
    pose = standing(BODY_25) / (640, 360, 1) * (1 - lowest, 1 - lowest, 1) + (lowest, lowest, 0)
    (tmp_path / "a.csv").write_text(
        DEEPLABCUT.replace("1.5,2.0", ".1,.2").replace("3.5,4.0", ".3,1")
    )
    (tmp_path / "b.csv").write_text(
        "frame,time,person,keypoint,x,y,score\n0,0,0,nose,.4,.2,1\n0,0,0,neck,.4,.3,1\n"
    )
    sources = {
        write_frames(tmp_path / "v", [pose]): 30,
        tmp_path / "a.csv": 30,
        tmp_path / "b.csv": None,
    }
    for source, fps in sources.items():
        with pytest.raises(InputError, match=r"not pixels.* the frame's width"):
            load_results(source, fps=fps)


@pytest.mark.parametrize(
    "text",
    [
        "scorer,n,n,n\nbodyparts,a,a,a\ncoords,x,y,likelihood\n0,5,6,\n1,0,0,\n2,7,8,NaN\n",
        "scorer,n,n\nbodyparts,a,a\ncoords,x,y\n0,5,6\n1,,\n2,7,8\n",
    ],
)
def test_a_position_with_no_likelihood_was_seen(text, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    table = read_deeplabcut(tmp_path / "a.csv", 30)
    assert (table.frame_of.tolist(), table.poses[:, 0].tolist()) == ([0, 2], [[5, 6, 1], [7, 8, 1]])


@pytest.mark.filterwarnings("ignore:.*names are not known")
def test_a_folder_of_other_tools_files_is_a_batch(tmp_path, capsys):
    write_frames(tmp_path / "day 2/c_json", [standing(BODY_25)])
    for name, text in {"a.csv": DEEPLABCUT, "b.CSV": DEEPLABCUT[:-6], "notes.csv": "a,b"}.items():
        (tmp_path / name).write_text(text)
    command = ("convert", tmp_path, "--export", "dlc")
    assert "--fps" in refusal(main, *command)
    for _ in range(2):
        assert "1 of its 3" in refusal(main, *command, "--fps", 10)
        assert "b.CSV" in capsys.readouterr().err
    with pytest.warns(UserWarning, match="skipping 1, such as b.CSV"):
        run(*command)
    made = [path.parent.relative_to(tmp_path) for path in tmp_path.rglob("deeplabcut.csv")]
    assert sorted(path.as_posix() for path in made) == ["a_sepose", "day 2/c_sepose"]
    (tmp_path / "b.CSV").write_text(DEEPLABCUT)
    run(*command, "--fps", 10)
    assert load_results(tmp_path / "b_sepose").table.times.tolist() == [0.4, 0.5, 0.6]
    (tmp_path / "a.tsv").write_text(DEEPLABCUT)
    assert "would replace those of a.csv" in refusal(main, *command, "--fps", 10)
