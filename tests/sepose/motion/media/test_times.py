import numpy as np
import pytest

from sepose.motion.media.clock import doubt_of_rates, doubt_of_speeds
from sepose.motion.media.footage import capture_rate, glimpses, open_footage
from sepose.motion.media.images import write_image
from sepose.motion.predictor import in_real_time
from sepose.motion.skeleton import ATHLETE
from sepose.motion.track import Table
from tests.sepose.motion.analysis.people import stepping
from tests.sepose.motion.jobs.clips import encode
from tests.sepose.motion.media.test_awkward_media import PICTURE, gap, with_matrix

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def counting(count):
    """Frames whose brightness is their number."""
    return [np.full((32, 32, 3), number, np.uint8) for number in range(count)]


def real_times(path, capture_fps, **part):
    footage = open_footage(path, capture_fps=capture_fps, **part)
    return [frame.time for frame in in_real_time(footage.frames, footage.fps, capture_fps)]


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.avi", "mpeg4"), ("a.h264", "libx264")],
)
def test_glimpses_are_the_frames_that_reading_through_gives(name, codec, tmp_path):
    path = encode(tmp_path / name, counting(250), codec, rate=25, gop_size=25)
    frames = list(open_footage(path).frames)
    seen = [g for pair in glimpses(path, [0, 0.41, 4.4, 9, 9.9], 0.12) for g in pair]
    expected = [frames[number] for number in (0, 3, 11, 14, 110, 113, 225, 228)]
    assert [g.time for g in seen] == pytest.approx([frame.time for frame in expected])
    assert all((g.image == frame.image).all() for g, frame in zip(seen, expected, strict=True))


def test_glimpses_are_upright(tmp_path):
    path = with_matrix(tmp_path / "a.mp4", PICTURE, 0, 1, -1, 0, count=4)
    ((_, after),) = glimpses(path, [0], 0.1)
    assert gap(after.image, np.rot90(PICTURE, -1)) < 3


@pytest.mark.parametrize(
    ("numbers", "frames"),
    [
        ([1, 2, 3, 4, 6, 7, 8, 9, 11], [0, 1, 2, 3, 5, 6, 7, 8, 10]),
        ([7, 9, 10, 12, 13, 15], [0, 2, 3, 5, 6, 8]),
        ([0, 5, 10, 20, 25], [0, 1, 2, 4, 5]),
        ([10**20 + ms for ms in (0, 33, 67, 100, 167)], [0, 1, 2, 3, 5]),
    ],
)
def test_a_sequence_is_timed_by_its_numbers(numbers, frames, tmp_path):
    for number, image in zip(numbers, counting(9), strict=False):
        write_image(tmp_path / f"f{number}.png", image)
    with pytest.warns(UserWarning, match="frames are missing"):
        found = list(open_footage(tmp_path, 10, start=0.05).frames)
        ((before, after),) = glimpses(tmp_path, [0], 0.15, 10)
    assert [frame.time * 10 for frame in found] == pytest.approx(frames[1:], abs=0.02)
    assert [frame.number for frame in found] == [frame.image.max() for frame in found]
    assert (before.time, after.time * 10) == pytest.approx((0, 2), abs=0.02)


def test_slow_motion_with_parts_at_normal_speed_is_in_real_time(tmp_path):
    steps = np.r_[[1 / 200] * 40, [1 / 25] * 60, [1 / 200] * 30]
    played, kept = np.r_[0, steps.cumsum()], np.delete(np.arange(131), [20, 70])
    path = encode(tmp_path / "a.mp4", counting(129), rate=200, times=played[kept])
    assert real_times(path, 200) == pytest.approx(kept / 200)
    assert real_times(path, 200, start=1) == pytest.approx(kept[59:] / 200)
    ((before, after),) = glimpses(path, [0.25], 0.05, capture_fps=200)
    frames = list(open_footage(path).frames)
    np.testing.assert_equal([before.image, after.image], [frames[49].image, frames[59].image])
    assert "give --capture-fps" in doubt_of_rates(played, None)


def test_slow_motion_whose_quick_part_may_have_lost_frames_is_doubted(tmp_path):
    played = np.r_[[1 / 50] * 30, [1 / 25] * 30].cumsum()
    path = encode(tmp_path / "a.mp4", counting(60), rate=50, times=played)
    with pytest.warns(UserWarning, match="25 frames a second and others at 50"):
        open_footage(path, capture_fps=200)
    assert np.diff(real_times(path, 200, start=0.7)) == pytest.approx(1 / 200)
    assert doubt_of_rates(played, None) is None  # as when a phone slows down in dim light


@pytest.mark.parametrize(("tag", "rate"), [("240.000000", 240), ("30.000000", None), ("?", None)])
def test_androids_tag_gives_the_rate_of_slow_motion(tag, rate, tmp_path):
    how = {"layout": {"movflags": "use_metadata_tags"}, "tags": {"com.android.capture.fps": tag}}
    assert capture_rate(encode(tmp_path / "a.mp4", counting(8), **how)) == rate


@pytest.mark.parametrize(("quick", "doubted"), [(0, False), (30, True)])
def test_an_even_rate_does_not_hide_a_start_at_normal_speed(quick, doubted):
    filmed = np.r_[[1 / 30] * quick, [1 / 240] * 400].cumsum()
    points = stepping(filmed) + np.random.default_rng(0).normal(0, 1, (len(filmed), 23, 2))
    rows = np.arange(len(filmed))
    table = Table(ATHLETE, rows, rows / 240, rows, 0 * rows, np.insert(points, 2, 1, -1))
    assert bool(doubt_of_speeds(table, 8)) == doubted
