import numpy as np

from sepose.motion.results.overlay import COLOURS, draw_people
from sepose.motion.skeleton import Skeleton

JOINTS, LINKS = ["left_hip", "left_knee", "right_hip", "right_knee"], [(0, 1), (2, 3), (0, 2)]


def test_each_side_has_its_colour_and_each_frame_its_number():
    pose = np.array([[600, 300, 1], [600, 500, 1], [200, 300, 1], [200, 500, 1.0]])
    image = np.zeros((800, 800, 3), np.uint8)
    first, second = (
        draw_people(image, {0: pose}, Skeleton.of(JOINTS, LINKS), number) for number in (7, 8)
    )
    middles = [tuple(first[y, x]) for x, y in ((600, 400), (200, 400), (400, 300))]
    assert middles == [COLOURS["left"], COLOURS["right"], COLOURS[None]]
    assert len(set(middles)) == 3
    assert 0 < np.nonzero(first != second)[0].max() < 50
    assert not image.any()
