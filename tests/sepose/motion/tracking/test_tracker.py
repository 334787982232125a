"""Textured blocks stand for people, so that the detector and the pose model can be exact."""

from dataclasses import dataclass

import cv2
import numpy as np
import pytest

from sepose.motion.framing import rotation
from sepose.motion.skeleton import ATHLETE_JOINTS, LSP_JOINTS, Skeleton
from sepose.motion.tracking import boxes
from sepose.motion.tracking.settings import TrackerSettings
from sepose.motion.tracking.tracker import BoxFollower, Tracker

ACROSS = np.array([-9, -8, -7, 7, 8, 9, -17, -15, -11, 11, 15, 17, 0, 0])
DOWN = np.array([47, 25, 2, 2, 25, 47, 2, -13, -30, -30, -13, 2, -34, -48])
PLACES, CORNERS = np.c_[ACROSS, DOWN], np.array([[-20, -50], [20, -50], [20, 50], [-20, 50]])
RED, BLUE = (40, 40, 200), (200, 60, 40)


@dataclass
class Block:
    x: float
    colour: tuple = RED
    y: float = 100
    zoom: float = 1
    turn: float = 0

    def place(self, points):
        return self.zoom * points @ rotation(self.turn).T + [self.x, self.y]


class Scene:
    """Also the pose model. One that frames itself knows only people who are upright in its crop."""

    skeleton, min_score = Skeleton.of(LSP_JOINTS), 0.2

    def __init__(self, framed_by_pose, size=(480, 200), seed=0):
        self.framed_by_pose, self.size = framed_by_pose, size
        self.random, self.detections = np.random.default_rng(seed), 0
        self.backdrop = cv2.resize(self._texture((200, 480), (110, 130, 110)), size)
        self.backdrop[: size[1] // 5, : size[0] // 2] //= 3
        self.clothes = {colour: self._texture((100, 40), colour) for colour in (RED, BLUE)}

    def _texture(self, shape, colour):
        noise = cv2.GaussianBlur(self.random.normal(0, 70, shape), (0, 0), 1.5)
        return np.clip(noise[..., None] + colour, 0, 255).astype(np.uint8)

    def draw(self, people):
        """The nearest last. One who is mostly behind another is not seen."""
        self.image, self.shown = self.backdrop.copy(), []
        for index, block in enumerate(people):
            matrix = np.c_[block.zoom * rotation(block.turn), block.place(CORNERS)[0]]
            clothes, clear = self.clothes[block.colour], cv2.BORDER_TRANSPARENT
            cv2.warpAffine(clothes, matrix, self.size, self.image, borderMode=clear)
            fronts = [front for front in people[index + 1 :] if front.zoom >= block.zoom]
            if all(abs(block.x - front.x) > 20 for front in fronts):
                self.shown.append(block)
        return self.image

    def box_of(self, block):
        return boxes.bounding(block.place(CORNERS)).clip(0, self.size * 2)

    def detect(self, image):
        self.detections += 1
        found = [box for box in map(self.box_of, self.shown) if boxes.size(box).min() > 8]
        return [[*(box + self.random.normal(0, 1, 4)), 0.99] for box in found]

    def __call__(self, image, crops, turns, expected):
        return np.array([self._pose(crop, turn) for crop, turn in zip(crops, turns, strict=True)])

    def _pose(self, crop, turn):
        square = boxes.around(boxes.centre(crop), boxes.side(crop))

        def fit(block):
            box = self.box_of(block)
            return boxes.overlap(square, boxes.around(boxes.centre(box), boxes.side(box)))

        block = max(self.shown, key=fit, default=None)
        if block is None or fit(block) < 0.3:
            return np.c_[PLACES + boxes.centre(crop), np.full(14, 0.1)]
        askew = self.framed_by_pose and abs((block.turn - turn + 180) % 360 - 180) > 60
        return np.c_[block.place(PLACES), np.full(14, 0.1 if askew else 0.9)]

    def tracker(self, detect=None, **settings):
        return Tracker(self, TrackerSettings(self.min_score, **settings), detect or self.detect)

    def run(self, frames, **settings):
        """For each frame, every visible person's crop."""
        tracker = self.tracker(**settings)
        return [
            {track.person: track.crop.box for track in tracker(self.draw(people), number / 30)}
            for number, people in enumerate(frames)
        ]


class FewJoints(Scene):
    def __init__(self, places):
        super().__init__(False)
        self.places, self.skeleton = places, Skeleton.of(LSP_JOINTS[place] for place in places)

    def _pose(self, crop, turn):
        return super()._pose(crop, turn)[self.places]


@pytest.fixture(params=[False, True], ids=["boxes", "self-framing"])
def scene(request):
    return Scene(request.param)


def numbers(frames):
    return [sorted(frame) for frame in frames]


def test_a_still_persons_crop_is_held_and_seldom_detected(scene):
    still = [[Block(120)]] * 70
    held = scene.run(still, longest_wait=2)
    assert np.ptp([frame[0] for frame in held[1:]], axis=0).max() < 1e-6
    assert scene.detections == 2
    assert np.ptp([frame[0] for frame in scene.run(still, hold=False)], axis=0).max() > 1


def test_a_moving_persons_crop_keeps_its_place_on_them(scene):
    crops = [frame[0] for frame in scene.run([[Block(40 + 7 * n)] for n in range(50)])]
    assert np.ptp(np.array(crops)[2:, 0] - 7 * np.arange(2, 50)) < 2
    assert scene.detections == 1


@pytest.mark.parametrize("other", [BLUE, RED])
@pytest.mark.parametrize("speed", [2, 5])
def test_identities_last_through_a_crossing(scene, other, speed):
    steps = range(0, 180, speed)
    frames = scene.run([[Block(150 + n), Block(330 - n, other)] for n in steps])
    left = min(frames[0], key=lambda person: frames[0][person][0])
    assert {person for frame in frames for person in frame} == {0, 1}
    assert boxes.centre(frames[-1][left])[0] == pytest.approx(150 + steps[-1], abs=12)


def test_two_in_the_same_clothes_who_meet_and_turn_back_are_told_apart_by_their_height(scene):
    steps = [*range(0, 90, 3), *range(90, 0, -3)]
    frames = scene.run([[Block(150 + n), Block(330 - n, zoom=1.2, y=108)] for n in steps])
    first, last = ({n: boxes.centre(box)[0] < 240 for n, box in frames[i].items()} for i in (0, -1))
    assert first == last


def test_somebody_far_smaller_does_not_take_the_number_of_one_who_has_gone(scene):
    frames = [[Block(120, zoom=1.8)]] * 5 + [[]] * 10 + [[Block(120, y=70, zoom=0.55)]] * 18
    assert numbers(scene.run(frames))[-1] == [1]


@pytest.mark.parametrize(("gap", "returner", "number"), [(15, RED, 0), (60, RED, 1), (15, BLUE, 1)])
def test_only_a_short_gap_keeps_the_identity(scene, gap, returner, number):
    frames = numbers(scene.run([[Block(120)]] * 7 + [[]] * gap + [[Block(150, returner)]] * 18))
    assert frames[: 7 + gap] == [[0]] * 7 + [[]] * gap
    assert frames[-1] == [number]


def test_a_newcomer_is_found_at_once(scene):
    frames = scene.run([[Block(120)]] * 9 + [[Block(120), Block(320, BLUE)]])
    found = {person: round(boxes.centre(box)[0], -1) for person, box in frames[-1].items()}
    assert found == {0: 120, 1: 320}


@pytest.mark.parametrize(("side", "detections"), [(4, 1), (14, 2)])
def test_only_a_change_that_could_be_a_person_is_searched(scene, side, detections):
    tracker = scene.tracker()
    for number in range(9):
        image = scene.draw([Block(120)])
        image[150 : 150 + side, 400 : 400 + side] = 255 * (number > 4)
        tracker(image, number / 30)
    assert scene.detections == detections


def test_somebody_who_walks_in_from_the_edge_keeps_one_number(scene):
    frames = numbers(scene.run([[Block(x)] for x in range(-24, 110, 3)]))
    assert frames[0] == []
    assert frames[-25:] == [[0]] * 25


def test_somebody_who_comes_in_head_first_keeps_one_number_as_their_colours_change(scene):
    scene.clothes[RED][30:] = scene.clothes[BLUE][30:]
    frames = numbers(scene.run([[Block(120, y=y)] for y in range(260, 100, -4)]))
    assert frames[-30:] == [[0]] * 30


def test_a_lone_person_keeps_their_number_when_glare_changes_their_colours(scene):
    assert numbers(scene.run([[Block(120)]] * 3 + [[Block(120, BLUE)]] * 3)) == [[0]] * 6


def test_somebody_who_follows_in_anothers_path_is_found_at_once(scene):
    frames = numbers(scene.run([[Block(x), Block(x - 200, BLUE)] for x in range(25, 245, 4)]))
    assert frames[-6:] == [[0, 1]] * 6


def test_a_child_in_front_of_an_adult_is_kept(scene):
    pairs = [[Block(240, zoom=1.8), Block(min(150 + 4 * n, 240), BLUE, 140)] for n in range(40)]
    assert numbers(scene.run(pairs, detect_every=5)) == [[0, 1]] * 40
    assert numbers(scene.run(pairs[-3:])) == [[0, 1]] * 3


def test_a_box_round_a_part_of_somebody_is_nobody_new(scene):
    def detect(image):
        return [*scene.detect(image), [100, 50, 140, 115, 0.99]]

    assert numbers(scene.run([[Block(120)]] * 12, detect=detect, detect_every=3)) == [[0]] * 12


def test_a_small_person_in_a_4k_frame_is_found():
    scene = Scene(True, (3840, 2160))

    def detect(image):
        """As a network would, it misses whoever is tiny once the image is shrunk."""
        x, y, width, height = cv2.boundingRect(
            np.uint8(image[..., 2] > 2 * image[..., 0].astype(int))
        )
        return [[x, y, x + width, y + height, 0.99]] * (height > image.shape[0] / 15)

    assert detect(scene.draw([Block(2900, y=1500)])) == []
    (found,) = scene.run([[Block(2900, y=1500)]], detect=detect)
    assert boxes.centre(found[0]) == pytest.approx([2900, 1500], abs=5)


def test_joints_outside_the_frame_are_missing_whatever_they_score(scene):
    (track,) = scene.tracker()(scene.draw([Block(120, y=180)]), 0)
    assert (track.pose[:, 2] == 0.9).all()
    assert np.isnan(track.seen[:, 0]).tolist() == (DOWN > 20).tolist()


def test_a_cut_gives_a_new_number_even_in_the_same_place_and_clothes(scene):
    tracker, found = scene.tracker(), []
    for number in range(8):
        if number == 5:
            scene.backdrop = 255 - scene.backdrop[::-1]
        (track,) = tracker(scene.draw([Block(120)]), number / 30)
        found.append((track.person, tracker.cut))
    assert found == [(0, False)] * 5 + [(1, True)] + [(1, False)] * 2


def test_a_somersault_is_followed_although_the_detector_loses_it():
    def frames(scene, **settings):
        def detect(image):
            return scene.detect(image) if abs(scene.shown[0].turn - 180) > 120 else []

        flip = [[Block(100 + 8 * n, turn=np.clip(15 * (n - 3), 0, 360))] for n in range(32)]
        return numbers(scene.run(flip, detect=detect, detect_every=4, **settings))

    assert frames(Scene(True)) == [[0]] * 32
    assert [] in frames(Scene(True), hold=False)


def test_somebody_who_is_first_seen_upside_down_is_found():
    scene = Scene(True)
    (track,) = scene.tracker()(scene.draw([Block(120, turn=180)]), 0)
    assert abs(track.crop.turn) == pytest.approx(180)


def test_a_box_is_followed_with_no_detector_and_is_empty_once_they_go(scene):
    follow = BoxFollower(scene, TrackerSettings(0.2), np.array([20.0, 50, 60, 150]))
    for number in range(50):
        (track,) = follow(scene.draw([Block(40 + 7 * number)]), number / 30)
    assert boxes.centre(track.box)[0] == pytest.approx(40 + 7 * 49, abs=5)
    assert follow(scene.draw([]), 50 / 30) == []
    assert follow(scene.draw([Block(383)]), 51 / 30) == [track]


def test_a_box_does_not_pass_to_a_stranger_at_a_cut(scene):
    follow = BoxFollower(scene, TrackerSettings(0.2), np.array([100.0, 50, 140, 150]))
    assert follow(scene.draw([Block(120)]), 0)
    scene.backdrop = 255 - scene.backdrop[::-1]
    after = [(follow(scene.draw([Block(120, BLUE)]), n / 30), follow.cut) for n in (1, 2)]
    assert after == [([], True), ([], False)]


def test_a_black_frame_is_a_gap_and_no_cut(scene):
    tracker, found = scene.tracker(), []
    for number in range(6):
        image = scene.draw([Block(120)] * (number != 3)) * (number != 3)
        found.append([track.person for track in tracker(image, number / 30)])
    assert found == [[0]] * 3 + [[]] + [[0]] * 2


def test_a_newcomer_who_overlaps_somebody_needs_no_surer_box(scene):
    def detect(image):
        return [[*box[:4], 0.7] for box in scene.detect(image)]

    frames = [[Block(120)], [Block(120), Block(150, BLUE)]]
    assert numbers(scene.run(frames, detect=detect, detect_every=1)) == [[0], [0, 1]]


def test_a_sure_joint_at_the_edge_is_seen_and_one_that_is_not_given_is_not(scene, monkeypatch):
    pose = Scene._pose
    holed = np.where(np.arange(14)[:, None] == 13, [np.nan, np.nan, 0], 0)
    monkeypatch.setattr(Scene, "_pose", lambda *arguments: pose(*arguments) + holed)
    scene.min_score = 0.5
    (track,) = scene.tracker()(scene.draw([Block(120, y=150)]), 0)
    assert np.flatnonzero(np.isnan(track.seen[:, 0])).tolist() == [13]


def test_joints_that_are_drawn_just_inside_the_frame_must_be_surer(scene, monkeypatch):
    pose = Scene._pose

    def squeezed(*arguments):
        x, y, score = pose(*arguments).T
        return np.c_[x, y.clip(max=198), np.where((y > 198) | (DOWN < -40), 0.5, score)]

    monkeypatch.setattr(Scene, "_pose", squeezed)
    (track,) = scene.tracker()(scene.draw([Block(120, y=180)]), 0)
    assert np.isnan(track.seen[:, 0]).tolist() == (DOWN > 20).tolist()


def test_a_box_at_the_edge_in_which_no_joint_shows_gets_no_number(scene):
    def detect(image):
        return [*scene.detect(image), [465, 50, 480, 120, 0.9]]

    frames = [[Block(120)], [Block(120), Block(320, BLUE)]]
    assert numbers(scene.run(frames, detect=detect, detect_every=1)) == [[0], [0, 1]]


def test_somebody_who_was_missed_and_keeps_still_is_found_by_the_clock(scene):
    def detect(image):
        found = scene.detect(image)
        return found if scene.detections > 1 else []

    tracker, image = scene.tracker(detect), scene.draw([Block(120)])
    assert [len(tracker(image, time)) for time in range(7)] == [0] * 5 + [1] * 2


@pytest.mark.parametrize("step", [0, 1 / 240, 1, 10])
def test_a_still_person_keeps_their_number_however_long_a_frame_lasts(scene, step):
    tracker, image = scene.tracker(detect_every=1), scene.draw([Block(120)])
    assert [[t.person for t in tracker(image, n * step)] for n in range(4)] == [[0]] * 4


def test_a_stranger_in_the_next_frame_of_a_time_lapse_gets_a_new_number():
    scene = Scene(False)
    tracker, blocks = scene.tracker(), [Block(120), Block(120, BLUE)]
    found = [[t.person for t in tracker(scene.draw([b]), 10 * n)] for n, b in enumerate(blocks)]
    assert found == [[0], [1]]


def test_a_model_of_one_joint_is_followed_at_the_edge():
    assert numbers(FewJoints([12]).run([[Block(120, y=150)]] * 3)) == [[0]] * 3


@pytest.mark.parametrize("places", [[12], [12, 13], [2, 3, 8, 9]], ids=["neck", "head", "trunk"])
def test_a_box_does_not_shrink_onto_a_few_joints(places):
    scene = FewJoints(places)
    follow = BoxFollower(scene, TrackerSettings(0.2), np.array([100.0, 50, 140, 150]))
    for number in range(8):
        (track,) = follow(scene.draw([Block(120 + 2 * number)]), number / 30)
    assert boxes.size(track.box) == pytest.approx([40, 100])
    assert track.seen == pytest.approx(Block(134).place(PLACES)[places])


def test_a_box_is_followed_into_a_frame_of_another_size(scene):
    follow = BoxFollower(scene, TrackerSettings(0.2), np.array([100.0, 50, 140, 150]))
    image = scene.draw([Block(120)])
    hidden = [np.isnan(follow(image[:h], n / 30)[0].seen).any() for n, h in enumerate([140, 200])]
    assert hidden == [True, False]


def test_an_ankle_that_is_not_given_leaves_its_foot_seen(monkeypatch):
    scene, ankle = Scene(False), ATHLETE_JOINTS.index("left_ankle")
    feet = [[6, 49], [-12, 49], [16, 49], [-2, 49]]
    pose = np.c_[np.r_[PLACES, PLACES[[13] * 5], feet] + [120, 100], np.ones(23)]
    pose[ankle], scene.skeleton = np.nan, Skeleton.of(ATHLETE_JOINTS)
    monkeypatch.setattr(scene, "_pose", lambda crop, turn: pose)
    (track,) = scene.tracker()(scene.draw([Block(120)]), 0)
    assert np.flatnonzero(np.isnan(track.seen[:, 0])).tolist() == [ankle]
