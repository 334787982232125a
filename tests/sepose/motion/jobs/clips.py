"""Small videos for the tests."""

from fractions import Fraction

import av
import cv2
import numpy as np

from sepose.synthetic.coco import render_photo

PHOTO, JOINTS = render_photo(np.random.default_rng(0))
BOX = (*JOINTS.min(0).round() - 5, *JOINTS.max(0).round() + 5)


def encode(path, images, codec="libx264", rate=30, times=None, pixels="yuv420p", **stream_settings):
    layout = stream_settings.pop("layout", {})
    with av.open(str(path), "w", options=layout) as container:
        container.metadata.update(stream_settings.pop("tags", {}))
        quiet = {"x265-params": "log-level=none"} if codec == "libx265" else {}
        stream = container.add_stream(codec, rate, quiet)
        stream.codec_context.pix_fmt = pixels
        if rotation := stream_settings.pop("rotation", 0):  # which needs PyAV 18
            stream.set_display_rotation(rotation)
        for name, value in stream_settings.items():
            setattr(stream.codec_context, name, value)
        if times is not None:
            stream.codec_context.time_base = Fraction(1, 1000)
        for number, image in enumerate(images):
            if number == 0:
                stream.codec_context.height, stream.codec_context.width = image.shape[:2]
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="bgr24")
            frame.pts = number if times is None else round(times[number] * 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def panned(count, speed=1.5):
    """The rendered figure, sliding to the right."""
    for number in range(count):
        matrix = np.array([[1, 0, speed * number], [0, 1, 0.0]])
        yield cv2.warpAffine(PHOTO, matrix, (256, 192), borderMode=cv2.BORDER_REPLICATE)
