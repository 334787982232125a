import numpy as np

from sepose.experiments.robustness.boxes import match_people


def person(x1, y1, x2, y2):
    joints = np.linspace((x1, y1), (x2, y2), 4)
    box = np.array([[x1, y1, x2, y2]])
    return {"keypoints": joints[None], "keypoints_visible": np.ones((1, 4)), "bbox": box}


def matched(people, *boxes):
    detections = np.array([[*box, 1] for box in boxes], np.float32).reshape(-1, 5)
    return [None if box is None else box.tolist() for box in match_people(people, detections)]


def test_the_best_fit_wins_over_a_box_that_holds_everyone():
    people = [person(0, 0, 30, 30), person(50, 0, 80, 30)]
    boxes = [0, 0, 99, 99], [49, 0, 82, 31], [0, 0, 32, 32]
    assert matched(people, *boxes) == [boxes[2], boxes[1]]


def test_one_detection_serves_one_person():
    people = [person(0, 0, 30, 30), person(5, 0, 45, 30)]
    assert matched(people, [0, 0, 45, 30]) == [None, [0, 0, 45, 30]]


def test_half_of_the_labelled_joints_must_be_inside():
    someone = person(0, 0, 30, 30)
    assert matched([someone], [0, 0, 11, 11]) == [[0, 0, 11, 11]]
    assert matched([someone], [0, 0, 9, 9]) == [None]
    someone["keypoints_visible"][0, 2:] = 0
    assert matched([someone], [0, 0, 9, 9]) == [[0, 0, 9, 9]]


def test_no_detections():
    assert matched([person(0, 0, 30, 30)]) == [None]


def test_an_endless_box_matches_nobody():
    assert matched([person(0, 0, 30, 30)], [-np.inf, 0, np.inf, 30]) == [None]
