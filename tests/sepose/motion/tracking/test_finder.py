"""The shipped networks, on the portrait that comes with Matplotlib."""

import json
import socket
import warnings

import cv2
import numpy as np
import pytest
from matplotlib.cbook import get_sample_data

from sepose import InputError, Predictor
from sepose.cli import main
from sepose.deploy import opening
from sepose.deploy.opening import open_detector
from sepose.motion.tracking import boxes
from sepose.motion.tracking.finder import Finder
from sepose.motion.tracking.search import Search
from sepose.motion.tracking.settings import TrackerSettings
from tests.sepose.motion.inference.weights import write_thin_detr
from tests.support import refusal, run

PORTRAIT = cv2.imread(str(get_sample_data("grace_hopper.jpg", asfileobj=False)))
NOSE = np.array([265, 225]) / 600  # of its height
TUNED = TrackerSettings(min_score=0.2, person_score=Finder.person_score)


def picture(size, *portraits):
    """Each portrait is its left, top and height."""
    image = np.full((*size[::-1], 3), 150, np.uint8)
    for left, top, height in portraits:
        small = cv2.resize(PORTRAIT, (height * 512 // 600, height), interpolation=cv2.INTER_AREA)
        image[top : top + height, left : left + small.shape[1]] = small
    return image


ONE, TWO = picture((640, 300), (20, 60, 240)), picture((640, 300), (20, 60, 240), (400, 80, 220))


@pytest.fixture(scope="module")
def finder():
    return open_detector("blaze")


@pytest.fixture
def offline(monkeypatch):
    """The requests for DETR's weights, which all fail."""
    asked = []

    def refuse(source):
        asked.append(source)
        raise InputError(f"{source}: cannot download it")

    monkeypatch.setattr(opening, "local_checkpoint", refuse)
    return asked


@pytest.mark.parametrize(
    ("size", "portrait"),
    [((300, 320), (20, 20, 300)), ((1280, 720), (900, 500, 110)), ((900, 3000), (600, 2300, 170))],
    ids=["whole", "in a tile", "in a fine tile"],
)
def test_a_person_is_found_once_wherever_they_are(finder, size, portrait):
    (found,) = finder(picture(size, portrait))
    assert found[4] >= finder.person_score
    assert boxes.holds(found, np.array([portrait[:2] + NOSE * portrait[2]]))
    assert 0.5 < boxes.side(found) / portrait[2] < 1.6


def test_what_the_pose_network_does_not_confirm_is_dropped(finder):
    def propose(image, square):
        return np.array([[122, 330, 122, 40, 0.7], [500, 200, 500, 100, 0.99]])

    (found,) = Finder(propose, finder._judge, lambda: None, {})(ONE)
    assert found[2] < 300
    assert finder(picture((640, 300))).shape == (0, 5)


def test_somebody_who_is_followed_needs_no_proposal(finder):
    blind = Finder(lambda image, square: np.empty((0, 5)), finder._judge, lambda: None, {})
    assert blind.find(ONE, None, []) == []
    assert len(blind.find(ONE, None, [(np.array([-130.0, 40, 380, 550]), 0.0)])) == 1


def test_the_detector_of_crowds_stays_until_only_one_has_been_in_view_for_a_while(finder):
    calls = []

    def for_crowds(image):
        calls.append(image)
        return [[20, 60, 220, 300, 0.9], [400, 80, 590, 300, 0.9]][: 1 + (image is TWO)]

    search = Search(Finder(finder._propose, finder._judge, lambda: for_crowds, {}), TUNED)
    counts = []
    for time, image in [(0, ONE), (1, TWO), (9, TWO), (10, ONE), (11, ONE), (12, ONE)]:
        assert len(search(image, time, None, [])) == 1 + (image is TWO)
        counts.append(len(calls))
    assert counts == [0, 1, 2, 3, 4, 4]


@pytest.mark.parametrize(("scores", "called"), [([0.9], 0), ([0.9, 0.1], 1), ([0.5], 1), ([], 1)])
@pytest.mark.parametrize("still", [True, False])
def test_a_photo_goes_to_the_detector_of_crowds_unless_it_plainly_has_one_person(
    scores, called, still
):
    calls = []
    small = Finder(None, None, lambda: lambda image: calls.append(image) or [], {})
    small.find = lambda *_: [np.array([20, 60, 220, 300, score]) for score in scores]
    Search(small, TUNED, still)(ONE, 0, None, [])
    assert len(calls) == called * still


def test_one_person_needs_no_network(offline, monkeypatch):
    monkeypatch.delattr(socket, "socket")
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        (frame,) = Predictor().stream([(0, ONE)])
    assert (list(frame.people), offline) == ([0], [])


def test_it_gives_any_model_its_boxes():
    def middles(image, crops):
        return np.array([[[*boxes.centre(crop), 1]] for crop in crops])

    (frame,) = Predictor(middles, joints=["middle"], detector="blaze").stream([(0, TWO)])
    found = sorted(person.keypoints[0].tolist() for person in frame.people.values())
    assert np.abs(np.subtract(found, [[122, 180], [494, 190]])).max() < 30


def test_offline_each_clip_of_several_people_is_followed_with_one_warning(offline):
    predictor = Predictor(detect_every=1)
    for _ in range(2):
        with pytest.warns(UserWarning, match="several people.*cannot download") as said:
            assert [list(f.people) for f in predictor.stream([(0, TWO), (1, TWO)])] == [[0, 1]] * 2
        assert len(said) == 1
    assert len(offline) == 1


def test_asking_for_detr_offline_names_the_ways_round(offline):
    with pytest.raises(InputError, match=r"--detector-checkpoint.*--box.*--detector blaze"):
        open_detector("detr")


def test_a_checkpoint_alone_is_detrs_for_crowds(tmp_path):
    photo, weights, out = tmp_path / "one.png", tmp_path / "detr.safetensors", tmp_path / "out"
    cv2.imwrite(str(photo), ONE)
    flags = (photo, "-o", out, "--runtime", "onnxruntime", "--detector-checkpoint", weights)
    assert "no such checkpoint" in refusal(main, "predict", *flags)
    write_thin_detr(weights)
    assert "own weights" in refusal(main, "predict", *flags, "--detector", "blaze")
    run("predict", *flags)
    record = json.loads((out / "run.json").read_text())
    assert record["detector"] == "auto"
    assert record["detector_checkpoint"].startswith(weights.name)
