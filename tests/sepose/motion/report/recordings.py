"""Results whose video shows each frame's number, so that a test can tell which is on the screen."""

import cv2
import numpy as np

from sepose.motion.jobs.workshop import Workshop
from sepose.motion.media.encoder import video_writer
from sepose.motion.results.source import describe_source
from tests.sepose.motion.analysis.people import save, stepping
from tests.support import run

WIDTH, HEIGHT, BITS = 320, 240, 10
DESKTOP = {"viewport": {"width": 1100, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
NAME = "<img src=x onerror=alert(1)>é"


def walker(times, stride=1.0, offset=0):
    points = stepping(times, stride, (0.6 * stride,) * 2, treadmill=True)
    return points / 2 + [offset, -10]


def record(folder, times, *people, **facts):
    """Refined, drawn and analysed."""
    wall = np.random.default_rng(0).integers(60, 200, (15, 20, 1), np.uint8).repeat(3, 2)
    wall = cv2.resize(wall, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST)
    folder.parent.mkdir(exist_ok=True)
    with video_writer(video := folder.with_name(f"{folder.name}.mp4"), 30) as append:
        for number in range(len(times)):
            bits = 255 * (number >> np.arange(BITS) & 1)
            wall[-16:] = bits.repeat(WIDTH // BITS)[:, None]
            append(wall)
    save(folder, times, *people, **describe_source(video), size=[WIDTH, HEIGHT], fps=30, **facts)
    (workshop := Workshop(folder)).refine(video=False)
    workshop.draw(overlay=True)
    run("analyse", folder)
    return folder


def assert_on_screen(page, *frames, video="#film"):
    """It must come to rest on one of them. A busy browser paints some time after it has sought."""
    for _ in range(20):
        if (shown := _frame_on_screen(page, video)) in frames:
            return
    raise AssertionError(f"frame {shown} is on the screen, and not one of {frames}")


def _frame_on_screen(page, video):
    """Read from the pixels that the browser has drawn."""
    page.wait_for_function(
        "video => video.paused && !video.seeking && video.readyState > 1",
        arg=page.query_selector(video),
    )
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    picture = cv2.imdecode(np.frombuffer(page.locator(video).screenshot(), np.uint8), 0)
    height, width = picture.shape
    fit = min(width / WIDTH, height / HEIGHT)
    x = width / 2 + fit * WIDTH * ((np.arange(BITS) + 0.5) / BITS - 0.5)
    bits = picture[round(height / 2 + fit * (HEIGHT / 2 - 6)), x.astype(int)] > 127
    return int(bits @ 2 ** np.arange(BITS))


def frame_in_readout(page):
    return int(page.inner_text("#now b").rpartition(" ")[2])


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
