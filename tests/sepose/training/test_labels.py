import copy
import itertools
import json
import random
import warnings
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from sepose import InputError
from sepose.motion.media.images import check_image, read_image
from sepose.motion.skeleton import Skeleton, twins
from sepose.training.finetuning import people as gathering
from sepose.training.finetuning.people import hold_back
from sepose.training.labels import match_joints, read_labels
from sepose.training.labels.images import size_and_orientation
from sepose.training.labels.joints import can_mirror, places_by_name
from sepose.training.labels.label_file import Example
from sepose.training.labels.picture import draw_labels

JOINTS = ["nose", "left_wrist", "right_wrist", "club"]
POINTS = [
    [[50, 10, 2], [60, 30, 2], [40, 35, 1], [45, 70, 2]],
    [[20, 15, 2], [0, 0, 0], [10, 45, 2], [30, 55, 2]],
]
BOXES = [[40, 10, 20, 60], [10, 15, 20, 40]]
CLEAN = {
    "images": [{"id": n, "file_name": f"{n}.png", "width": 64, "height": 80} for n in (1, 2)],
    "annotations": [
        {
            "id": n,
            "image_id": n,
            "category_id": 1,
            "iscrowd": 0,
            "bbox": box,
            "num_keypoints": 5 - n,
        }
        | {"area": 0.53 * (box[2] * box[3]), "keypoints": np.ravel(points).tolist()}
        for n, points, box in zip((1, 2), POINTS, BOXES, strict=True)
    ],
    "categories": [{"id": 1, "name": "golfer", "keypoints": JOINTS, "skeleton": [[2, 4], [1, 3]]}],
}
TABLE = """\
scorer,,,me,me,me,me,me,me,me,me
bodyparts,,,nose,nose,left_wrist,left_wrist,right_wrist,right_wrist,club,club
coords,,,x,y,x,y,x,y,x,y
labeled-data,clip,1.png,50.0,10.0,60.0,30.0,40.0,35.0,45.0,70.0
labeled-data,clip,2.png,20.0,15.0,,,10.0,45.0,30.0,55.0
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "clip").mkdir()
    for number in (1, 2):
        Image.new("RGB", (64, 80)).save(tmp_path / f"clip/{number}.png")
    return tmp_path / "clip"


def saved(folder, change=None, encoding="utf-8", name="labels.json"):
    document = copy.deepcopy(CLEAN)
    if change:
        change(document)
    (folder / name).write_text(json.dumps(document), encoding)
    return folder / name


def read(path):
    return read_labels(path, path.parent)


def gather(*arguments):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        kind, people = gathering.gather(*arguments)
    return SimpleNamespace(kind=kind, people=people, warnings=[str(w.message) for w in said])


def each(part, **values):
    """A change to every record of `part`. A function gets the old value, and ... removes it."""

    def change(document):
        for record in document[part]:
            for key, value in values.items():
                record[key] = value(record[key]) if callable(value) else value
                if value is ...:
                    del record[key]

    return change


def unlabelled_as(*triple):
    def change(document):
        document["annotations"][1]["keypoints"][3:6] = triple

    return change


def roboflow(document):
    document["categories"].insert(0, {"id": 0, "name": "project", "supercategory": "none"})
    each("images", id=lambda n: n - 1)(document)
    each("annotations", id=lambda n: n - 1, image_id=lambda n: n - 1, num_keypoints=...)(document)


def named_ids(document):
    each("images", id="photo {}".format)(document)
    each("annotations", image_id="photo {}".format, id="a{}".format)(document)


DIALECTS = [
    *(each("annotations", iscrowd=value) for value in ("0", "false", False, None, ...)),
    *(each("annotations", area=value) for value in (0, None, ...)),
    *(each("annotations", bbox=box) for box in ([0] * 4, [], [np.nan] * 4, [0.1] * 4, ...)),
    *(each("annotations", num_keypoints=count) for count in (0, "4", ...)),
    *(each("annotations", id=number) for number in (7, ...)),
    each("annotations", category_id=str, image_id=str),
    each("annotations", category_id=...),
    each("annotations", keypoints=lambda values: [str(value) for value in values]),
    each("annotations", keypoints=lambda values: np.reshape(values, (-1, 3)).tolist()),
    each("annotations", bbox=lambda b: [b[0], b[1], b[0] + b[2], b[1] + b[3]]),
    each("images", width=..., height=0),
    each("images", width=str, id=float),
    each("categories", id=str),
    each("categories", skeleton=[[1, 3], [0, 2]]),
    each("categories", skeleton=[["left_wrist", "club"], ["nose", "right_wrist"]]),
    *(unlabelled_as(x, x, flag) for x in (np.nan, None, -1, 0) for flag in (0, 2)),
    unlabelled_as(500, -30, 0),  # CVAT's "outside"
    roboflow,
    named_ids,
]


def assert_clean(labels):
    assert labels.categories[1].skeleton.links == ((1, 3), (0, 2))
    images = {image["id"]: image for image in labels.document["images"]}
    assert len({person["id"] for person in labels.people} - {0}) == 2
    for found, wanted in zip(labels.people, CLEAN["annotations"], strict=True):
        image = images[found["image_id"]]
        assert (image["file_name"], image["width"]) == (f"{wanted['id']}.png", 64)
        assert type(image["id"]) is type(found["image_id"]) is type(found["id"]) is int
        assert found == wanted | {"id": found["id"], "image_id": found["image_id"]}


def test_a_clean_file_is_left_as_it_is(folder):
    labels = read(saved(folder))
    assert labels.document == CLEAN
    assert not labels.changed
    assert labels.summary().endswith("labels.json: kept 2 of 2 people")


@pytest.mark.parametrize("change", DIALECTS)
def test_each_dialect_gives_the_clean_labels(change, folder):
    assert_clean(read(saved(folder, change)))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_needs_a_copy(encoding, folder):
    assert_clean(labels := read(saved(folder, encoding=encoding)))
    assert labels.changed


def test_the_summary_says_why_people_were_dropped(folder):
    def add(document):
        first = document["annotations"][0]
        document["annotations"] += [
            first | {"iscrowd": "1"},
            first | {"keypoints": []},
            first | {"image_id": 9},
            first | {"category_id": 9},
            first | {"keypoints": [900, 900, 2] * 4},
            first | {"keypoints": [9, 9, 2] + [0] * 9, "bbox": None},
        ]

    labels = read(saved(folder, add))
    assert_clean(labels)
    assert "kept 2 of 8 people; dropped 1 marked as a crowd; dropped 1 with no" in labels.summary()
    assert list(labels.dropped.values()) == [1] * 6


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (each("annotations", keypoints=[0] * 12), "no labelled person; dropped 2 with no"),
        (each("annotations", keypoints=[0.5, 0.2, 2] * 4), "in pixels"),
        (each("annotations", keypoints=[1, np.inf, 2] * 4), "annotation 1 of 2 .*finite"),
        (each("annotations", iscrowd="maybe"), "its iscrowd is 'maybe'"),
        (each("images", id=1), "two of its images have the id 1"),
        (each("images", width=128), "1.png is 64×80, but was labelled at 128×80"),
        (
            each("images", file_name="other/{}".format),
            "other/1.png: no such image. Name its folder",
        ),
        (lambda labels: labels["annotations"][1]["keypoints"].extend([0] * 3), "2.png has 5"),
        (each("categories", keypoints=...), "it names 0 joints"),
        (each("categories", keypoints=["a", "L knee", "left_knee", "b"]), "two joints are named"),
    ],
)
def test_what_cannot_be_read_rightly_is_refused(change, message, folder):
    with pytest.raises(InputError, match=message):
        gather([saved(folder, change)], folder.parent)


@pytest.mark.parametrize("seed", range(10))
def test_joints_in_any_order_are_matched_by_name(seed, folder):
    order = np.random.default_rng(seed).permutation(4)
    labels = read(
        saved(folder, each("categories", keypoints=["Nose", "LWrist", "wrist-r", "CLUB"]))
    )
    match_joints(labels, Skeleton.of([*np.array(JOINTS)[order], "tail"]))
    for person, points in zip(labels.people, POINTS, strict=True):
        assert person["keypoints"] == [*np.array(points)[order].ravel(), 0, 0, 0]


def test_joints_are_never_silently_matched_by_position(folder):
    labels = read(saved(folder))
    match_joints(labels, Skeleton.of([*JOINTS[:3], "bat"]))
    assert "taken by position: club as bat" in labels.warnings[0]
    with pytest.raises(InputError, match="club are not among the config's, and it lacks bat"):
        match_joints(labels, Skeleton.of(["bat", *JOINTS[:3]]))
    labels = read(saved(folder, each("categories", keypoints=...)))
    match_joints(labels, Skeleton.of(JOINTS))
    assert "matched by position" in labels.warnings[0]


@pytest.mark.parametrize(
    "pair",
    [
        *[
            "left-hip right-hip",
            "leftear rightear",
            "L1A R1A",
            "forelegL4 forelegR4",
            "lknee rknee",
        ],
        *["front_left_paw front_right_paw", "LF_paw RF_paw", "Eye(L) Eye(R)"],
    ],
)
def test_sides_are_paired(pair):
    left, right = pair.split()
    assert twins([right, "tail", "upright", left]) == [3, 1, 2, 0]
    assert can_mirror([right, "tail", "upright", left])


def test_nothing_is_mirrored_unless_the_names_show_how():
    assert not can_mirror(["knee1", "knee2"])
    assert not can_mirror(["left_eye", "right_eye", "left_knee"])
    assert places_by_name(["left_knee", "neck"], ["RKNEE", "LKNEE"]) == [1, None]
    assert not can_mirror(["left_ear", "right_ear", "paw1", "paw2"])
    assert can_mirror(["left_ear", "right_ear", "spine1", "spine2"])


def test_an_animals_rear_is_not_its_right_ear():
    assert places_by_name(["right_ear", "nose"], ["nose", "rear"]) == [None, 0]
    assert places_by_name(["right_ear", "left_ear"], ["lear", "rear"]) == [1, 0]


def test_images_of_one_name_are_told_apart_by_their_paths_or_reported(folder):
    def coco_annotator(document):
        for image, place in zip(document["images"], ("", "day2/"), strict=True):
            image.update(file_name="1.png", path=f"/datasets/golf/{place}1.png")

    (folder / "day2").mkdir()
    (folder / "2.png").rename(folder / "day2/1.png")
    found = gather([saved(folder, coco_annotator)], None)
    assert [person.image for person in found.people] == [folder / "1.png", folder / "day2/1.png"]
    assert not found.warnings
    found = gather([saved(folder, each("images", file_name="1.png"))], None)
    assert "more than once, such as 1.png" in found.warnings[0]


def test_two_videos_labels_do_not_silently_share_one_videos_frames(folder):
    (folder / "a.csv").write_text(TABLE)
    (folder / "b.csv").write_text(TABLE.replace("clip", "other"))
    (warning,) = gather([folder / "a.csv", folder / "b.csv"], folder).warnings
    assert f"b.csv: an earlier file labels {folder / '1.png'} too" in warning


@pytest.mark.parametrize("again", ["labeled-data\\clip\\2.png", "./2.png", "D:/lab/Clip/2.PNG"])
def test_an_image_that_is_named_in_two_ways_counts_once(again, folder):
    cells = TABLE.splitlines()[-1].removeprefix("labeled-data,clip,2.png")
    table = TABLE.replace(",,,", ",", 3).replace("labeled-data,clip,", "labeled-data/clip/")
    (path := folder / "a.csv").write_text(f"{table}{again}{cells}\n")
    labels = read(path)
    assert "kept 2 of 3 people; dropped 1 whose image is listed twice" in labels.summary()
    assert not labels.warnings
    path.write_text(f"{table}{again}{cells.replace('20.0', '21.0')}\n")
    with pytest.raises(InputError, match="whose labels differ"):
        read(path)


@pytest.mark.parametrize(
    ("orientation", "stored", "doubtful"),
    [(1, (64, 80), False), (2, (64, 80), True), (3, (64, 80), True), (6, (80, 64), False)],
)
def test_a_turn_that_the_size_cannot_show_is_warned_of(orientation, stored, doubtful, folder):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.new("RGB", stored).save(folder / "2.png", exif=exif)
    assert ["such as 2.png" in warning for warning in read(saved(folder)).warnings] == [
        True
    ] * doubtful


def test_letters_beyond_ascii_need_a_copy_that_any_locale_reads(folder):
    text = saved(folder).read_text().replace("golfer", "步行")
    (folder / "labels.json").write_text(text, "utf-8")
    assert read(folder / "labels.json").changed


def test_an_image_that_training_could_not_read_is_refused(tmp_path):
    for name in ("a.tga", "a.bmp"):
        Image.new("RGB", (8, 8)).save(tmp_path / name)
    check_image(tmp_path / "a.bmp")
    with pytest.raises(InputError, match="cannot read TGA images"):
        check_image(tmp_path / "a.tga")


def test_two_skeletons_need_a_choice(folder):
    def add(document):
        document["categories"].append({"id": 2, "name": "ball", "keypoints": ["middle"]})
        document["annotations"].append({"image_id": 1, "category_id": 2, "keypoints": [5, 6, 2]})

    with pytest.raises(InputError, match="--category: golfer, ball"):
        gather([saved(folder, add)], None)
    (ball,) = gather([saved(folder, add)], None, "ball").people
    assert (ball.points.tolist(), ball.box.tolist()) == ([[5, 6, 2]], [0, 0, 64, 80])


@pytest.mark.parametrize(
    "change",
    [
        str,
        lambda text: text.replace(",,,", ",", 3).replace("labeled-data,clip,", "D:\\lab\\clip\\"),
        lambda text: "\ufeffsep=;\n" + text.replace(",", ";").replace(".0", ",0") + ";;;\n",
        lambda text: text.replace(",", "\t").replace("\n", "\r\n"),
    ],
)
def test_deeplabcuts_table(change, folder):
    (folder / "a.csv").write_bytes(change(TABLE).encode())
    for images in (None, folder.parent):
        found = gather([folder / "a.csv"], images)
        assert list(found.kind.skeleton) == JOINTS
        assert [person.image for person in found.people] == [folder / "1.png", folder / "2.png"]
        assert np.array_equal([p.points[:, :2] for p in found.people], np.array(POINTS)[..., :2])


def test_deeplabcuts_table_of_several_animals(folder, capsys):
    rows = ["scorer" + ",me" * 10, "individuals,a,a,a,a,b,b,b,b,single,single"]
    rows += ["bodyparts" + ",snout,snout,tail,tail" * 2 + ",door,door", "coords" + ",x,y" * 5]
    rows += ["1.png,1,2,3,4,5,6,7,8,9,9", "2.png,,,,,11,12,13,14,9,9", ""]
    (folder / "a.csv").write_text("\n".join(rows))
    found = gather([folder / "a.csv"], None)
    assert [person.points[:, 0].tolist() for person in found.people] == [[1, 3], [5, 7], [11, 13]]
    assert "kept 3 of 3" in capsys.readouterr().out


@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_file_gives_finite_labels_or_a_message(seed, folder):
    lots, refused = random.Random(seed), 0
    junk = ["", "null", "[]", "{}", '"x"', "-1", "1e999", "true", "[1]", "1" * 400, "\0", ";"]
    for _ in range(60):
        name, text = lots.choice([("a.json", json.dumps(CLEAN)), ("a.csv", TABLE)])
        cells = text.split(",")
        place = lots.randrange(len(cells))
        key, colon, _ = cells[place].rpartition(":")
        cells[place] = key + colon + lots.choice(junk)
        (folder / name).write_text(",".join(cells))
        try:
            found = gather([folder / name], None)
        except InputError:
            refused += 1
            continue
        for person in found.people:
            assert person.points.shape == (len(found.kind.skeleton), 3)
            assert np.isfinite(person.points).all() and (person.box[2:] > person.box[:2]).all()
    assert 0 < refused < 60


def test_a_table_that_was_cut_anywhere_in_a_row_is_noticed(folder):
    for length in range(TABLE.rindex("labeled") + 1, len(TABLE)):
        (folder / "a.csv").write_text(TABLE[:length])
        try:
            assert "cut short" in gather([folder / "a.csv"], None).warnings[0]
        except InputError as error:
            assert "line 5" in str(error)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_a_turned_image_has_the_size_that_training_sees(suffix, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (30, 20)).save(path := tmp_path / f"a.{suffix}", exif=exif)
    assert size_and_orientation(path)[0] == read_image(path).shape[1::-1]


@pytest.mark.parametrize("name", ["{copy}/{n}_jpg.rf.{copy}.jpg", "{n} ({copy}).jpg"])
def test_a_photo_and_its_copies_are_held_back_together(name, tmp_path):
    people = []
    for n, copy_name in itertools.product(range(20), "aab"):
        path = tmp_path / name.format(n=n, copy=copy_name)
        path.parent.mkdir(exist_ok=True)
        path.write_text(str(n) + copy_name * (".rf." in name))
        people.append(Example(path, n, None))
    learning, held = hold_back(people, 0.2)
    assert len(held) == 12
    assert not {person.box for person in held} & {person.box for person in learning}
    assert sorted(hold_back(people[::-1], 0.2)[1]) == sorted(held)


def test_the_picture_marks_a_joint_where_it_lies(folder):
    point = Example(folder / "1.png", np.array([0.0, 0, 40, 40]), np.array([[30.0, 15, 2]]))
    draw_labels([point], Skeleton(("club",)), folder / "picture.png")
    picture = read_image(folder / "picture.png")  # 480 pixels show 50, about (20, 20)
    assert picture[240 - 48, 240 + 96].tolist() == [255, 179, 102]
