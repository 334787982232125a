"""Writing a video that plays in a browser."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import numpy as np

from sepose.files import replacing


@contextmanager
def video_writer(path: Path, fps: float) -> Iterator[Callable[[np.ndarray], None]]:
    """Yield a function that appends a BGR frame to an H.264 file, sized by the first frame."""
    import av

    with replacing(path) as partial, av.open(str(partial.resolve()), "w") as container:
        rate = Fraction(fps).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, options={"preset": "veryfast"})
        stream.pix_fmt = "yuv420p"

        def append(image: np.ndarray) -> None:
            if not stream.codec_context.is_open:  # 4:2:0 colour needs even sides
                stream.height, stream.width = (side + side % 2 for side in image.shape[:2])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="bgr24")))

        yield append
        container.mux(stream.encode())
