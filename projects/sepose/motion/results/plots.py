"""A picture of each person's joints against time."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from sepose.files import replacing
from sepose.motion.results.folder import PLOTS
from sepose.motion.skeleton import side_of, twins
from sepose.motion.track import Table

_MAX_POINTS = 4000  # more than the picture has pixels across
_MAX_JOINTS = 26  # larger skeletons go on to the face and hands


def plot_trajectories(table: Table, folder: Path) -> None:
    """Draw everybody who is in more than one frame. Left joints are dashed."""
    for person, track in tqdm(table.tracks().items(), "Plots", delay=2):
        if len(track.times) < 2:
            continue
        figure, lines = _blank_plot(table.skeleton.joints[:_MAX_JOINTS])
        times, poses = _thinned(track.times, track.points)
        for index, axis in enumerate(figure.axes):
            for place, line in enumerate(lines[index]):
                line.set_data(times, poses[:, place, index])
            axis.relim()
            axis.autoscale_view()
        figure.suptitle(f"Person {person}{'' if table.marks is None else ', refined'}")
        with replacing(folder / PLOTS / f"person_{person}.png") as partial:
            figure.savefig(partial, pil_kwargs={"compress_level": 1})


@lru_cache(1)
def _blank_plot(joints: tuple[str, ...]) -> tuple[Any, list[list]]:
    """A figure, and each of its axes' lines. It is kept, as making it takes as long as drawing."""
    from matplotlib.figure import Figure

    figure = Figure((11, 6.5))
    axes = figure.subplots(2, sharex=True, gridspec_kw={"left": 0.07, "right": 0.84, "top": 0.94})
    parts = [min(pair) for pair in enumerate(twins(joints))]  # twins share a colour
    for axis, name in zip(axes, "xy", strict=True):
        for joint, part in zip(joints, parts, strict=True):
            order = list(dict.fromkeys(parts)).index(part)
            style = f"C{order % 10}{'--' if side_of(joint) == 'left' else '-'}"
            axis.plot([], [], style, lw=1 + order // 10, label=joint.replace("$", r"\$"))
        axis.set_ylabel(f"{name} (pixels)")
    figure.legend(handles=axes[0].lines, loc="upper left", bbox_to_anchor=(0.845, 0.95), fontsize=8)
    axes[1].set_xlabel("time (s)")
    axes[1].invert_yaxis()
    return figure, [list(axis.lines) for axis in axes]


def _thinned(times: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A long track as the least and the most of each short stretch, so that no spike is lost."""
    if len(times) <= _MAX_POINTS:
        return times, points
    starts = np.linspace(0, len(times), _MAX_POINTS // 2, endpoint=False).astype(int)
    bounds = [bound.reduceat(points, starts) for bound in (np.fmin, np.fmax)]
    return times[starts].repeat(2), np.stack(bounds, 1).reshape(-1, *points.shape[1:])
