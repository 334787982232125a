"""Textured blocks stand for people, so that the detector and the pose model can be exact."""

import cv2
import numpy as np
import pytest

from sepose.tracking.tracker import BoxFollower, Tracker

SIZE = np.array([40, 100])
PLACES = np.random.default_rng(0).uniform(0.15, 0.85, (14, 2))
RED, BLUE = (40, 40, 200), (200, 60, 40)


class Scene:
    def __init__(self):
        self.random, self.detections, self.corners = np.random.default_rng(0), 0, []
        self.backdrop = self._texture((200, 480), (110, 130, 110))
        self.clothes = {colour: self._texture(SIZE[::-1], colour) for colour in (RED, BLUE)}

    def _texture(self, shape, colour):
        noise = cv2.GaussianBlur(self.random.normal(0, 70, shape), (0, 0), 1.5)
        return np.clip(noise[..., None] + colour, 0, 255).astype(np.uint8)

    def draw(self, people):
        """(x, colour) pairs, the nearest last. One who is mostly behind another is not seen."""
        image = self.backdrop.copy()
        for x, colour in people:
            image[50:150, x : x + 40] = self.clothes[colour]
        xs = [x for x, _ in people]
        shown = [x for i, x in enumerate(xs) if all(abs(x - front) > 20 for front in xs[i + 1 :])]
        self.corners = [np.array([x, 50.0]) for x in shown]
        return image

    def detect(self, image):
        self.detections += 1
        return [[*(np.r_[c, c + SIZE] + self.random.normal(0, 1, 4)), 0.99] for c in self.corners]

    def pose(self, image, boxes, turns, expected):
        poses = []
        for box in boxes:
            near = [c for c in self.corners if abs(c[0] - box[0]) < 40]
            corner = min(near, key=lambda c: abs(c[0] - box[0]), default=box[:2])
            poses.append(
                np.column_stack([corner + PLACES * SIZE, np.full(14, 0.9 if near else 0.3)])
            )
        return poses

    def run(self, frames, hold=True):
        """For each frame, every visible person's box."""
        tracker = Tracker(self.pose, 14, 0.2, self.detect, 0.9, 15, hold)
        return [
            {track.person: track.box for track in tracker(self.draw(people), number / 30)}
            for number, people in enumerate(frames)
        ]


def test_a_still_persons_box_is_held_and_seldom_detected():
    scene, still = Scene(), [[(100, RED)]] * 46
    assert np.ptp([frame[0] for frame in scene.run(still)], axis=0).max() == 0
    assert scene.detections == 4
    assert np.ptp([frame[0] for frame in Scene().run(still, hold=False)], axis=0).max() > 1


def test_a_moving_persons_box_keeps_its_place_on_them():
    boxes = [frame[0] for frame in Scene().run([[(20 + 7 * n, RED)] for n in range(50)])]
    assert np.ptp(np.array(boxes)[:, 0] - 7 * np.arange(50)) < 2


@pytest.mark.parametrize("colours", [(RED, BLUE), (RED, RED)])
@pytest.mark.parametrize("speed", [2, 3, 5])
def test_identities_last_through_a_crossing(colours, speed):
    steps = range(0, 240, speed)
    frames = Scene().run([[(100 + n, colours[0]), (340 - n, colours[1])] for n in steps])
    left = min(frames[0], key=lambda person: frames[0][person][0])
    assert {person for frame in frames for person in frame} == {0, 1}
    assert frames[-1][left][0] == pytest.approx(100 + steps[-1], abs=12)


@pytest.mark.parametrize(("gap", "returner", "number"), [(15, RED, 0), (60, RED, 1), (15, BLUE, 1)])
def test_a_gap_has_nobody_and_only_a_short_one_keeps_the_identity(gap, returner, number):
    frames = Scene().run([[(100, RED)]] * 7 + [[]] * gap + [[(130, returner)]] * 3)
    assert list(map(list, frames)) == [[0]] * 7 + [[]] * gap + [[number]] * 3


def test_somebody_who_enters_gets_the_next_number():
    frames = Scene().run([[(100, RED)]] * 5 + [[(100, RED), (300, BLUE)]] * 15)
    assert {person: round(box[0], -1) for person, box in frames[-1].items()} == {0: 100, 1: 300}


@pytest.mark.parametrize(
    ("colour", "detections", "people"), [(RED, 99, {0}), (BLUE, 1, {0}), (BLUE, 99, {0, 1})]
)
def test_a_box_inside_somebodys_is_new_only_if_it_lasts_and_looks_different(
    colour, detections, people
):
    scene = Scene()
    scene.clothes[RED][:35] = scene.clothes[colour][:35]

    def detect(image):
        part = [[100, 50, 140, 85, 0.99]] if 0 < scene.detections <= detections else []
        return scene.detect(image) + part

    def pose(image, boxes, turns, expected):
        return [np.c_[box[:2] + PLACES * (box[2:] - box[:2]), np.ones(14)] for box in boxes]

    tracker = Tracker(pose, 14, 0.2, detect, 0.9, 15, True)
    frames = [tracker(scene.draw([(100, RED)]), number / 30) for number in range(40)]
    assert {track.person for frame in frames for track in frame} == people


def test_a_box_is_followed_with_no_detector_and_is_empty_once_they_go():
    scene = Scene()
    follow = BoxFollower(scene.pose, 14, 0.2, np.array([20.0, 50, 60, 150]))
    for number in range(50):
        (track,) = follow(scene.draw([(20 + 7 * number, RED)]), number / 30)
    assert track.box[[0, 2]].mean() == pytest.approx(40 + 7 * 49, abs=5)
    assert follow(scene.draw([]), 50 / 30) == []
    assert follow(scene.draw([(363, RED)]), 51 / 30) == [track]
