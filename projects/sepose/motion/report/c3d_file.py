"""Markers and gait events as a C3D file, in the millimetres and the axes that gait labs use."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import c3d
import numpy as np

from sepose.files import replacing

_AXES = 1000 * np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])  # from Y up to Z up
_EVENTS = {"strike": "Foot Strike", "lift_off": "Foot Off"}
_MOST = 255  # markers or events, since the format counts them in a byte
_MOST_MISSING = 100_000  # frames, each of which takes as much room as one that was filmed
_LONGEST_LABEL = 32
_BRIDGE = 0.1  # seconds between frames, across which a marker is interpolated


def write_c3d(
    path: Path,
    times: np.ndarray,
    fps: float,
    markers: Mapping[str, np.ndarray],
    events: Sequence[tuple[float, str, str]],
) -> None:
    """(T, 3) metres with Y up, by name, and each event's time, side and kind."""
    if (times[-1] - times[0]) * fps > len(times) + _MOST_MISSING:
        warnings.warn(
            f"{path.name} is not written, as most of its frames are missing", stacklevel=1
        )
        return
    names = list(markers)[:_MOST]
    first = round(times[0] * fps) if times[-1] * fps < 2**16 - 2 else 0  # as its header allows
    points = _at_one_rate(times, fps, np.stack([markers[name] for name in names], 1) @ _AXES)
    rows = np.zeros((*points.shape[:2], 5), np.float32)
    rows[..., :3] = np.nan_to_num(points)
    rows[..., 3] = -1.0 * np.isnan(points).any(-1)  # a residual below 0 marks a gap
    writer = c3d.Writer(fps, point_units="mm")
    writer.set_point_labels([n.encode("ascii", "replace").decode()[:_LONGEST_LABEL] for n in names])
    writer.set_screen_axis("+X", "+Z")
    writer.set_start_frame(first + 1)
    writer.add_frames([(row, np.zeros((0, 0))) for row in rows])
    if events := [event for event in events if event[2] in _EVENTS][:_MOST]:
        group = writer.get_create("EVENT")
        group.set("USED", "", 2, "<H", len(events))
        moments = np.array(
            [divmod(time - times[0] + first / fps, 60) for time, _, _ in events], np.float32
        )
        layout = {"bytes_per_element": 4, "dimensions": moments.shape[::-1]}
        group.add_param("TIMES", desc="Minutes and seconds", bytes=moments.tobytes(), **layout)
        sides, kinds = zip(*((s.capitalize(), _EVENTS[kind]) for _, s, kind in events), strict=True)
        for parameter, labels in (("CONTEXTS", sides), ("LABELS", kinds)):
            group.add_str(parameter, "", *writer.pack_labels(labels), len(labels))
    with replacing(path) as partial, partial.open("wb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "No analog data")
        writer.write(file)


def _at_one_rate(times: np.ndarray, fps: float, points: np.ndarray) -> np.ndarray:
    """The points at each tick from the first frame, since the format has no times."""
    ticks = times[0] + np.arange(round((times[-1] - times[0]) * fps) + 1) / fps
    places = np.interp(ticks, times, np.arange(len(times)))
    places = np.where(abs(places - places.round()) < 0.1, places.round(), places)
    before, after = np.floor(places).astype(int), np.ceil(places).astype(int)
    share = np.where(times[after] - times[before] > max(_BRIDGE, 1.5 / fps), np.nan, places % 1)
    return points[before] + share[:, None, None] * (points[after] - points[before])
