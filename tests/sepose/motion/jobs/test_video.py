from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from sepose import InputError
from sepose.motion.media.encoder import video_writer
from sepose.motion.media.footage import open_footage
from sepose.motion.media.images import write_image
from sepose.motion.results.trc import trc_writer
from tests.sepose.motion.jobs.clips import encode

LEVELS = range(20, 220, 20)
GREYS = [np.full((48, 64, 3), level, np.uint8) for level in LEVELS]


def test_a_video_of_odd_size_keeps_its_order_and_times(tmp_path):
    with video_writer(tmp_path / "clip.mp4", 30000 / 1001) as append:
        for level in range(0, 200, 40):
            append(np.full((33, 51, 3), level, np.uint8))
    frames = list(open_footage(tmp_path / "clip.mp4").frames)
    assert [frame.time for frame in frames] == pytest.approx(np.arange(5) * 1001 / 30000)
    assert [frame.image.mean() for frame in frames] == pytest.approx(range(0, 200, 40), abs=3)


def test_a_rotated_video_comes_upright_as_in_opencv(tmp_path):
    image = np.zeros((32, 64, 3), np.uint8)
    image[:16, 48:] = 255
    with av.open(tmp_path / "phone.mp4", "w") as container:
        stream = container.add_stream("libx264", 10, width=64, height=32)
        stream.set_display_rotation(90)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(image)) + stream.encode())
    peer = cv2.VideoCapture(str(tmp_path / "phone.mp4"))
    peer.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    (frame,) = open_footage(tmp_path / "phone.mp4").frames
    assert frame.image.shape == (64, 32, 3)
    assert np.abs(frame.image.astype(int) - peer.read()[1]).mean() < 1


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("ntsc.mp4", {"rate": Fraction(30000, 1001)}),
        ("ten bits.mp4", {"codec": "libx265", "pixels": "yuv420p10le"}),
        ("vp9.webm", {"codec": "libvpx-vp9"}),
        ("Séance d'été.MOV", {}),
        ("b frames.avi", {}),
        ("camcorder.ts", {}),
        ("variable.mp4", {"times": [0, 0.03, 0.06, 0.2, 0.21, 0.25, 0.5, 0.53, 0.56, 0.6]}),
    ],
)
@pytest.mark.filterwarnings("error")
def test_real_kinds_of_video_give_their_frames_and_times(name, settings, tmp_path):
    frames = list(open_footage(encode(tmp_path / name, GREYS, **settings)).frames)
    times = settings.get("times", np.arange(10) / float(settings.get("rate", 30)))
    assert [frame.time for frame in frames] == pytest.approx(times, abs=6e-4)
    assert [frame.image.mean() for frame in frames] == pytest.approx(LEVELS, abs=4)


def test_odd_sides_are_kept_and_wide_pixels_made_square(tmp_path):
    odd = encode(tmp_path / "odd.webm", [GREYS[0][:33, :51]], "libvpx-vp9")
    assert next(open_footage(odd).frames).image.shape == (33, 51, 3)
    wide = encode(tmp_path / "wide.mp4", GREYS, sample_aspect_ratio=Fraction(3, 2))
    assert next(open_footage(wide).frames).image.shape == (48, 96, 3)


def test_a_part_keeps_its_frames_numbers_and_times(tmp_path):
    footage = open_footage(encode(tmp_path / "a.mp4", GREYS, rate=10), start=0.3, end=0.6)
    assert [(f.number, round(f.time, 6)) for f in footage.frames] == [(3, 0.3), (4, 0.4), (5, 0.5)]


@pytest.mark.parametrize("claim", [3, 500])
@pytest.mark.filterwarnings("ignore:.*its header says")
def test_a_wrong_frame_count_in_the_header_loses_nothing(claim, tmp_path):
    data = bytearray(encode(tmp_path / "a.avi", GREYS, "mpeg4").read_bytes())
    for tag, offset in ((b"avih", 24), (b"strh", 40)):
        place = data.index(tag) + offset
        data[place : place + 4] = claim.to_bytes(4, "little")
    (tmp_path / "a.avi").write_bytes(data)
    with av.open(tmp_path / "a.avi") as container:
        assert container.streams.video[0].frames == claim
    assert len(list(open_footage(tmp_path / "a.avi").frames)) == 10


@pytest.mark.parametrize("name", ["cut.mp4", "cut.mkv"])
@pytest.mark.filterwarnings("ignore:.*it is damaged near")
def test_a_cut_tail_keeps_what_decodes_and_warns(name, tmp_path):
    noise = np.random.default_rng(0).integers(0, 255, (60, 48, 64, 3), np.uint8)
    data = encode(tmp_path / name, noise, layout={"movflags": "faststart"}).read_bytes()
    (tmp_path / name).write_bytes(data[: len(data) // 2])
    with pytest.warns(UserWarning, match=rf"{name}: only its first \d+ frames decode"):
        assert 10 < len(list(open_footage(tmp_path / name).frames)) < 40


def test_a_damaged_packet_costs_only_its_own_frame(tmp_path):
    path = encode(tmp_path / "a.mp4", GREYS * 3)
    with av.open(path) as container:
        place = list(container.demux(video=0))[12].pos
    data = path.read_bytes()
    path.write_bytes(data[:place] + b"\xff" * 8 + data[place + 8 :])
    with pytest.warns(UserWarning, match="a.mp4: it is damaged near"):
        times = [frame.time for frame in open_footage(path).frames]
    assert (len(times), times[-1]) == (29, pytest.approx(29 / 30))


def test_dropped_frames_do_not_lower_the_rate(tmp_path):
    times = np.r_[0:5, 8:13] / 25
    assert open_footage(encode(tmp_path / "a.mp4", GREYS, times=times)).fps == pytest.approx(25)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tiff"])
def test_a_photo_comes_upright(suffix, tmp_path):
    exif, photo = Image.Exif(), np.zeros((16, 32, 3), np.uint8)
    exif[0x0112], photo[:, :16, 0] = 6, 200
    Image.fromarray(photo).save(tmp_path / f"a{suffix}", exif=exif)
    (frame,) = open_footage(tmp_path / f"a{suffix}").frames
    assert np.abs(frame.image - np.rot90(photo, -1)[..., ::-1].astype(int)).mean() < 5


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_sixteen_bits_become_eight(suffix, channels, tmp_path):
    deep = np.full((4, 6, channels), 90 * 257, np.uint16)
    deep[..., 3:] = 65535
    write_image(tmp_path / f"a{suffix}", deep)
    (frame,) = open_footage(tmp_path / f"a{suffix}").frames
    np.testing.assert_array_equal(frame.image, np.full((4, 6, 3), 90, np.uint8), strict=True)


def test_floating_point_pixels_are_refused(tmp_path):
    write_image(tmp_path / "a.tiff", np.full((4, 6), 0.5, np.float32))
    with pytest.raises(InputError, match=r"a\.tiff: its pixels are float32"):
        next(open_footage(tmp_path / "a.tiff").frames)


def test_a_folder_is_read_in_the_order_of_its_numbers(tmp_path):
    for name, level in (("f10.PNG", 3), ("f9.png", 2), ("F0001.png", 1), (".hidden.png", 9)):
        write_image(tmp_path / name, np.full((4, 4, 3), level, np.uint8))
    with pytest.warns(UserWarning, match="missing, such as after F0001.png"):
        frames = open_footage(tmp_path, folder_fps=2).frames
    assert [(frame.time, frame.image.max()) for frame in frames] == [(0, 1), (4, 2), (4.5, 3)]
    write_image(tmp_path / "f0009.png", np.zeros((4, 4, 3), np.uint8))
    with pytest.raises(InputError, match="have the same frame number"):
        open_footage(tmp_path)


def test_what_is_not_footage_is_named(tmp_path):
    with pytest.raises(InputError, match="holds no images"):
        open_footage(tmp_path)
    with pytest.raises(InputError, match=r"none\.mp4: no such video"):
        open_footage(tmp_path / "none.mp4")


def test_trc_worked_by_hand(tmp_path):
    with trc_writer(tmp_path / "a.trc", ["Neck", "Head"], 50) as append:
        append(0.0, np.array([[1, 2, 3], [4, 5, 6]]))
    lines = [line.split("\t") for line in (tmp_path / "a.trc").read_text().splitlines()]
    assert lines[2] == ["50", "50", "1", "2", "m", "50", "1", "1"]
    assert lines[3] == ["Frame#", "Time", "Neck", "", "", "Head", "", ""]
    assert lines[4] == ["", "", "X1", "Y1", "Z1", "X2", "Y2", "Z2"]
    assert list(map(float, lines[5])) == [1, 0, 1, 2, 3, 4, 5, 6]


def test_a_title_that_is_not_utf8_does_no_harm(tmp_path):
    data = encode(tmp_path / "a.avi", GREYS, "mpeg4").read_bytes()
    assert data.count(b"Lavf") == 1
    (tmp_path / "a.avi").write_bytes(data.replace(b"Lavf", "café".encode("latin-1")))
    assert len(list(open_footage(tmp_path / "a.avi").frames)) == 10
