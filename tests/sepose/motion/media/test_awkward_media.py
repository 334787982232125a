import struct
import zlib
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from sepose import InputError
from sepose.motion.media.display import HLG, PQ
from sepose.motion.media.encoder import video_writer
from sepose.motion.media.footage import open_footage
from tests.sepose.motion.jobs.clips import encode

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
QUARTERS = np.array([[30, 90], [160, 230]], np.uint8)
PICTURE = cv2.cvtColor(QUARTERS.repeat(16, 0).repeat(32, 1), cv2.COLOR_GRAY2BGR)
LEVELS = (20, 80, 140, 200)


def images(path, **part):
    return [frame.image for frame in open_footage(path, **part).frames]


def gap(image, expected):
    assert image.shape == expected.shape
    return np.abs(image.astype(int) - expected).mean()


def with_matrix(path, image, a, b, c, d, count=1):
    """As ISO 14496-12 has it, a stored (x, y) is shown at (a·x + c·y, b·x + d·y)."""
    data = bytearray(encode(path, [image] * count).read_bytes())
    fixed = [round(value * 65536) for value in (a, b, 0, c, d, 0, 0, 0, 16384)]
    struct.pack_into(">9i", data, data.rindex(b"tkhd") + 44, *fixed)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((-1, 0, 0, 1), np.fliplr),
        ((1, 0, 0, -1), np.flipud),
        ((-1, 0, 0, -1), lambda image: np.rot90(image, 2)),
        ((0, 1, -1, 0), lambda image: np.rot90(image, -1)),
        ((0, -1, 1, 0), np.rot90),
        ((0, 1, 1, 0), lambda image: image.swapaxes(0, 1)),
        ((0, -1, -1, 0), lambda image: np.rot90(image, 2).swapaxes(0, 1)),
        ((0, 0, 0, 0), np.array),
    ],
)
def test_every_display_matrix(matrix, shown, tmp_path):
    (image,) = images(with_matrix(tmp_path / "a.mp4", PICTURE, *matrix))
    assert gap(image, shown(PICTURE)) < 3


def test_a_slanted_display_matrix_turns_about_the_centre(tmp_path):
    cos, sin = np.cos(np.pi / 6), np.sin(np.pi / 6)
    (image,) = images(with_matrix(tmp_path / "a.mp4", PICTURE, cos, sin, -sin, cos))
    assert gap(image, np.array(Image.fromarray(PICTURE).rotate(-30, Image.BILINEAR))) < 4


def joined(folder, *parts):
    """A stream of two frames of each (image, settings)."""
    part = folder / "part.ts"
    data = (encode(part, [image] * 2, max_b_frames=0, **how).read_bytes() for image, how in parts)
    (folder / "a.ts").write_bytes(b"".join(data))
    return folder / "a.ts"


@pytest.mark.parametrize("start", [0, 0.05])
def test_a_stream_that_changes_size_keeps_its_first_scale(start, tmp_path):
    larger = PICTURE.repeat(2, 0).repeat(2, 1)
    path = joined(tmp_path, (PICTURE, {}), (PICTURE[::2, ::2], {}), (larger, {}))
    with pytest.warns(UserWarning, match="change from 64×32 to 32×16"):
        found = images(path, start=start)
    assert len(found) == (4 if start else 6)
    assert max(gap(image, PICTURE) for image in found) < 6


def test_another_shape_is_not_stretched_unless_its_pixels_are(tmp_path):
    square = PICTURE[:, ::2]
    with pytest.warns(UserWarning, match="change from 64×32 to 32×32"):
        found = images(joined(tmp_path, (PICTURE, {}), (square, {})))
    assert gap(found[2], np.pad(square, ((0, 0), (16, 16), (0, 0)))) < 3
    found = images(joined(tmp_path, (PICTURE, {}), (square, {"sample_aspect_ratio": Fraction(2)})))
    assert max(gap(image, PICTURE) for image in found) < 5


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4", "a.flv", "a.nut", "a.ts"])
def test_a_late_clock_counts_from_the_first_frame(name, tmp_path):
    path = encode(tmp_path / name, [PICTURE] * 8, rate=25, times=10 + np.arange(8) / 25)
    times = [frame.time for frame in open_footage(path, start=0.1).frames]
    assert times == pytest.approx(np.arange(3, 8) / 25)


# The signals for 26 nits, white's 203, 1000, and 0.1, 0.2 and 0.6 of BT.709's blue, green and red.
@pytest.mark.parametrize(
    ("curve", "signal", "expected"),
    [
        (HLG, (0.38,) * 3, (108,) * 3),
        (PQ, (0.38,) * 3, (108,) * 3),
        (HLG, (0.75,) * 3, (241,) * 3),
        (PQ, (0.58,) * 3, (241,) * 3),
        (PQ, (0.75,) * 3, (254,) * 3),
        (PQ, (0.372, 0.432, 0.498), (98, 130, 206)),
    ],
)
def test_hdr_is_shown_as_on_an_ordinary_screen(curve, signal, expected, tmp_path):
    flat = np.full((16, 16, 3), np.round(np.multiply(signal, 255)), np.uint8)
    path = encode(tmp_path / "a.mkv", [flat], "ffv1", pixels="bgr0", color_trc=curve)
    np.testing.assert_allclose(images(path)[0][8, 8], expected, atol=4)


def test_an_interlaced_frame_shows_its_first_field(tmp_path):
    moments = np.zeros((8, 48, 96, 3), np.uint8)
    for number, moment in enumerate(moments):
        moment[:, 8 * number : 8 * number + 8] = 200
    woven = moments[::2].copy()
    woven[:, 1::2] = moments[1::2, 1::2]
    with av.open(tmp_path / "a.mts", "w", "mpegts") as container:
        options = {"x264-params": "tff=1", "crf": "5"}
        stream = container.add_stream("libx264", 25, options, width=96, height=48)
        stream.codec_context.flags |= av.codec.context.Flags.interlaced_dct
        graph = av.filter.Graph()
        source = graph.add_buffer(width=96, height=48, format="rgb24", time_base=Fraction(1, 25))
        graph.link_nodes(source, graph.add("setfield", "tff"), graph.add("buffersink")).configure()
        for number, image in enumerate(woven):
            frame = av.VideoFrame.from_ndarray(image)
            frame.pts = number
            graph.push(frame)
            container.mux(stream.encode(graph.pull()))
        container.mux(stream.encode())
    frames = list(open_footage(tmp_path / "a.mts").frames)
    assert [frame.time for frame in frames] == pytest.approx([0, 0.04, 0.08, 0.12])
    assert gap(woven[1], moments[2]) > 15
    assert max(gap(frames[n].image, moments[2 * n]) for n in (1, 2)) < 3


@pytest.mark.parametrize("suffix", [".webp", ".png", ".avif", ".gif"])
def test_an_animation_gives_its_frames_at_their_times(suffix, tmp_path):
    first, *rest = (Image.new("RGB", (16, 16), (level, 0, 0)) for level in LEVELS)
    first.save(
        tmp_path / f"a{suffix}", save_all=True, append_images=rest, duration=[40, 40, 200, 40]
    )
    footage = open_footage(tmp_path / f"a{suffix}", start=0.01)
    frames = list(footage.frames)
    assert [frame.time for frame in frames] == pytest.approx([0.04, 0.08, 0.28])
    assert [int(frame.image[8, 8, 2]) for frame in frames] == pytest.approx(LEVELS[1:], abs=4)
    assert not footage.still


def test_pages_take_a_rate_and_keep_their_depth(tmp_path):
    first, *rest = (Image.fromarray(np.full((4, 4), n * 257, np.uint16)) for n in LEVELS)
    first.save(tmp_path / "a.tif", save_all=True, append_images=rest)
    frames = open_footage(tmp_path / "a.tif", 2).frames
    assert [(f.time, f.image.max()) for f in frames] == [(0, 20), (0.5, 80), (1, 140), (1.5, 200)]
    with pytest.warns(UserWarning, match="taken as 30 frames a second"):
        open_footage(tmp_path / "a.tif")


def test_a_preview_is_not_a_frame(tmp_path):
    photo, preview = Image.fromarray(PICTURE), Image.new("RGB", (8, 4))
    preview.encoderinfo = {"tiffinfo": {254: 1}}
    photo.save(tmp_path / "a.tif", save_all=True, append_images=[preview])
    photo.save(tmp_path / "a.jpg", "MPO", save_all=True, append_images=[preview])
    for name in ("a.tif", "a.jpg"):
        assert open_footage(tmp_path / name).still
        assert gap(*images(tmp_path / name), PICTURE) < 3


@pytest.mark.parametrize("name", ["a.heic", "misnamed.jpg"])
def test_a_phones_photo_is_whole_and_upright(name, tmp_path):
    large, exif = PICTURE.repeat(4, 0).repeat(2, 1), Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(large).save(tmp_path / name, "HEIF", tile_size=64, exif=exif.tobytes())
    assert gap(*images(tmp_path / name), np.rot90(large, -1)) < 3
    with pytest.raises(InputError, match="a photo in tiles"):
        open_footage((tmp_path / name).rename(tmp_path / "unnamed"))


@pytest.mark.parametrize("size", [(11_200, 11_200), (25_000, 25_000), (30_001, 1)])
@pytest.mark.parametrize("name", ["a.png", "a.mov"])
def test_a_size_past_the_limit_is_refused_from_the_header(name, size, tmp_path):
    """The pixels are those of a small picture, so decoding would give another message."""
    path = tmp_path / name
    if name == "a.png":
        Image.fromarray(PICTURE).save(path)
    else:
        encode(path, [PICTURE], "png", pixels="rgb24")
    data = bytearray(path.read_bytes())
    place = data.index(b"IHDR")
    struct.pack_into(">2I", data, place + 4, *size)
    struct.pack_into(">I", data, place + 17, zlib.crc32(data[place : place + 17]))
    if name == "a.mov":
        struct.pack_into(">2H", data, data.rindex(b"png ") + 28, *size)
    path.write_bytes(data)
    with pytest.raises(InputError, match="the limit is 120 megapixels"):
        open_footage(path)


def test_images_that_are_not_one_series_are_reported(tmp_path):
    for name in ("cam1_9_rgb.png", "cam1_10_rgb.png"):
        Image.fromarray(PICTURE).save(tmp_path / name)
    assert open_footage(tmp_path).count == 2
    Image.fromarray(PICTURE).save(tmp_path / "cam2_9_rgb.png")
    with pytest.warns(UserWarning, match="not one numbered series"):
        open_footage(tmp_path)


def test_the_overlay_is_in_bt709_and_says_so(tmp_path):
    with video_writer(tmp_path / "a.mp4", 30) as append:
        append(np.full((16, 16, 3), (0, 255, 0), np.uint8))
    with av.open(tmp_path / "a.mp4") as container:
        frame = next(container.decode())
    assert {frame.colorspace, frame.color_primaries, frame.color_trc, frame.color_range} == {1}
    assert frame.to_ndarray()[0, 0] == pytest.approx(16 + 219 * 0.7152, abs=2)
